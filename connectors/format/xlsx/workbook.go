// Package xlsx streams the rows of a workbook's sheets, with their cells' true types.
// Excelize gives a cell's type and format only from a sheet that is whole in
// memory, at about 800 MB for a million cells, so this reads the XML itself.
package xlsx

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
)

// maxSharedText bounds the text that a workbook keeps apart from its sheets, which is held in memory.
const maxSharedText = 128 << 20

// Workbook is what the sheets of a file have in common.
type Workbook struct {
	Sheets []Sheet

	archive  *zip.Reader
	from1904 bool
	styles   []style
	// shared has the shared strings end to end, and bounds where each starts and ends.
	shared []byte
	bounds []uint32
}

// Sheet names one worksheet.
type Sheet struct {
	Name   string
	Hidden bool
	part   string
}

// Open reads all but the sheets themselves.
func Open(archive *zip.Reader) (*Workbook, error) {
	var (
		book struct {
			Properties struct {
				From1904 bool `xml:"date1904,attr"`
			} `xml:"workbookPr"`
			Sheets []struct {
				Name  string `xml:"name,attr"`
				State string `xml:"state,attr"`
				Link  string `xml:"id,attr"`
			} `xml:"sheets>sheet"`
		}
		links struct {
			All []struct {
				ID     string `xml:"Id,attr"`
				Type   string `xml:"Type,attr"`
				Target string `xml:"Target,attr"`
			} `xml:"Relationship"`
		}
	)
	w := &Workbook{archive: archive, bounds: []uint32{0}}
	if err := errors.Join(w.decode("xl/workbook.xml", &book), w.decode("xl/_rels/workbook.xml.rels", &links)); err != nil {
		return nil, unreadable(err)
	}
	w.from1904 = book.Properties.From1904
	sheetParts := map[string]string{}
	for _, link := range links.All {
		part, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		var err error
		switch kind := path.Base(link.Type); {
		case kind == "worksheet":
			sheetParts[link.ID] = part
		case kind == "styles" && w.styles == nil:
			err = w.readStyles(part)
		case kind == "sharedStrings" && len(w.bounds) == 1:
			err = w.readShared(part)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, unreadable(err)
		}
	}
	for _, sheet := range book.Sheets {
		if part, ok := sheetParts[sheet.Link]; ok {
			w.Sheets = append(w.Sheets, Sheet{Name: sheet.Name, Hidden: sheet.State != "" && sheet.State != "visible", part: part})
		}
	}
	if len(w.Sheets) == 0 {
		return nil, unreadable(errors.New("it has no worksheet"))
	}
	return w, nil
}

func unreadable(err error) error {
	if fault.KindOf(err) != fault.Internal {
		return err
	}
	return fault.New(fault.Invalid, "the file is damaged or is not an xlsx workbook (%v); save it again as xlsx or CSV", strings.SplitN(err.Error(), "\n", 2)[0])
}

// decode reads one of the workbook's small XML files whole.
func (w *Workbook) decode(name string, into any) error {
	part, err := w.archive.Open(name)
	if err != nil {
		return err
	}
	defer part.Close()
	return xml.NewDecoder(io.LimitReader(part, record.MaxRecordBytes)).Decode(into)
}

func (w *Workbook) readShared(name string) error {
	part, err := w.archive.Open(name)
	if err != nil {
		return err
	}
	defer part.Close()
	tags := newTags(part)
	for {
		err := tags.seek("si")
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			w.shared, _, err = tags.appendValue(w.shared, "si")
		}
		if err != nil {
			return err
		}
		w.bounds = append(w.bounds, uint32(len(w.shared)))
		if len(w.shared)+4*len(w.bounds) > maxSharedText {
			return fault.New(fault.TooLarge, "the workbook holds more than the limit of %d MiB of text; save the sheet as CSV", maxSharedText>>20)
		}
	}
}
