package encode

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"time"
	"unicode/utf16"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"

	"sluice/db/fault"
	"sluice/db/record"
)

// Excel's limits.
const (
	maxSheetRows  = 1 << 20
	maxCellLength = 32767
	maxDigits     = 999_999_999_999_999
)

var errTooManyRows = fault.New(fault.TooLarge, "An Excel sheet holds 1,048,575 rows under its header, and there are more. Filter the rows, or use CSV")

const (
	schemas   = "http://schemas.openxmlformats.org/"
	sheetML   = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
	relation  = schemas + "officeDocument/2006/relationships"
	relations = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	partType  = "application/vnd.openxmlformats-officedocument.spreadsheetml."
)

// The cell styles, in the order that the styles part has them.
const (
	headerStyle = iota + 1
	dateStyle
	timestampStyle
	wholeStyle
)

// parts are a workbook up to its first row. They are written by hand because
// the libraries hold the finished file in memory.
var parts = [][2]string{
	{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + partType + `sheet.main+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + partType + `styles+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + partType + `worksheet+xml"/></Types>`},
	{"_rels/.rels", relations + `<Relationship Id="rId1" Type="` + relation + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook` + sheetML + ` xmlns:r="` + relation + `"><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`},
	{"xl/_rels/workbook.xml.rels", relations + `<Relationship Id="rId1" Type="` + relation + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + relation + `/styles" Target="styles.xml"/></Relationships>`},
	{"xl/styles.xml", `<styleSheet` + sheetML + `>` +
		`<numFmts><numFmt numFmtId="164" formatCode="yyyy\-mm\-dd"/><numFmt numFmtId="165" formatCode="yyyy\-mm\-dd\ hh:mm:ss"/></numFmts>` +
		`<fonts><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf numFmtId="0"/><xf numFmtId="0" fontId="1" applyFont="1"/>` +
		`<xf numFmtId="164" applyNumberFormat="1"/><xf numFmtId="165" applyNumberFormat="1"/><xf numFmtId="1" applyNumberFormat="1"/></cellXfs>` +
		`<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`},
	{"xl/worksheets/sheet1.xml", `<worksheet` + sheetML + `><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>` +
		`<sheetFormatPr defaultColWidth="19" defaultRowHeight="15"/><sheetData>`},
}

func writeWorkbook(out io.Writer, file File) (err error) {
	archive := zip.NewWriter(out)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	s := &sheet{columns: file.Columns}
	for _, part := range parts {
		if s.out, err = archive.Create(part[0]); err != nil {
			return err
		}
		if _, err := io.WriteString(s.out, xml.Header+part[1]); err != nil {
			return err
		}
	}
	if err := s.write(Header(file.Columns)); err != nil {
		return err
	}
	if err := file.Rows(s.write); err != nil {
		return err
	}
	_, err = io.WriteString(s.out, "</sheetData></worksheet>")
	return cmp.Or(err, archive.Close())
}

// sheet writes rows. Text goes in cells that are marked as text, which are never run.
type sheet struct {
	out     io.Writer
	columns []record.Column
	rows    int
	xml     bytes.Buffer
	scratch []byte
}

func (s *sheet) write(b *record.Batch) error {
	for row := range b.Len() {
		s.rows++
		if s.rows > maxSheetRows {
			return errTooManyRows
		}
		fmt.Fprintf(&s.xml, `<row r="%d">`, s.rows)
		for i := range b.Vectors {
			if err := s.cell(b, b.Vectors[i].Cells[row], s.columns[i]); err != nil {
				return err
			}
		}
		s.xml.WriteString("</row>")
	}
	_, err := s.xml.WriteTo(s.out)
	return err
}

func (s *sheet) cell(b *record.Batch, cell record.Cell, column record.Column) error {
	s.scratch = b.AppendText(s.scratch[:0], cell)
	switch {
	case s.rows == 1:
		return s.text(headerStyle, column)
	case cell.Kind == record.Null:
		s.xml.WriteString("<c/>")
	case cell.Kind == record.Bool:
		fmt.Fprintf(&s.xml, `<c t="b"><v>%d</v></c>`, cell.Int())
	case cell.Kind == record.Int && -maxDigits <= cell.Int() && cell.Int() <= maxDigits:
		s.number(wholeStyle)
	case cell.Kind == record.Float && !math.IsInf(cell.Float(), 0):
		s.number(0)
	case column.Type == record.Date && s.asDays(time.DateOnly):
		s.number(dateStyle)
	case column.Type == record.Timestamp && s.asDays(time.DateTime):
		s.number(timestampStyle)
	default:
		return s.text(0, column)
	}
	return nil
}

func (s *sheet) number(style byte) {
	s.open(style, `"><v>`)
	s.xml.Write(s.scratch)
	s.xml.WriteString("</v></c>")
}

func (s *sheet) open(style byte, rest string) {
	s.xml.WriteString(`<c s="`)
	s.xml.WriteByte('0' + style)
	s.xml.WriteString(rest)
}

// asDays respells a time as Excel counts it, unless it has an offset or a
// fraction, or lies before Excel's calendar is right.
func (s *sheet) asDays(layout string) bool {
	const daysBefore1970, march1900 = 25569, 61
	t, err := time.Parse(layout, string(s.scratch))
	days := float64(t.Unix())/86400 + daysBefore1970
	if err != nil || len(s.scratch) != len(layout) || days < march1900 {
		return false
	}
	s.scratch = strconv.AppendFloat(s.scratch[:0], days, 'f', -1, 64)
	return true
}

// unwritable matches what XML cannot hold, and text that looks like the escape for that.
var unwritable = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]|_x[[:xdigit:]]{4}`)

func (s *sheet) text(style byte, column record.Column) error {
	text := s.scratch
	if len(text) > maxCellLength && len(utf16.Encode(bytes.Runes(text))) > maxCellLength {
		return fault.New(fault.TooLarge, "An Excel cell holds 32,767 characters, and column %s has more in row %d. Leave it out with a query, or use CSV",
			column.Name, s.rows-1)
	}
	if bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '_' || r >= 0xfffe }) {
		text = unwritable.ReplaceAllFunc(text, func(found []byte) []byte {
			runes := bytes.Runes(found)
			return fmt.Appendf(nil, "_x%04X_%s", runes[0], string(runes[1:]))
		})
	}
	s.open(style, `" t="inlineStr"><is><t xml:space="preserve">`)
	err := xml.EscapeText(&s.xml, text)
	s.xml.WriteString("</t></is></c>")
	return err
}
