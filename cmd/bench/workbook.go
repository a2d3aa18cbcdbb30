//go:build unix

package main

import (
	"archive/zip"
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"strings"
	"time"

	"sluice/db/record"
)

const (
	sheetSpace    = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	relationTypes = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
)

var workbookParts = map[string]string{
	"[Content_Types].xml":        `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>`,
	"xl/workbook.xml":            `<workbook ` + sheetSpace + ` xmlns:r="` + relationTypes + `"><sheets><sheet name="t" sheetId="1" r:id="rId1"/></sheets></workbook>`,
	"xl/styles.xml":              `<styleSheet ` + sheetSpace + `><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="22"/></cellXfs></styleSheet>`,
	"_rels/.rels":                relations("officeDocument=xl/workbook.xml"),
	"xl/_rels/workbook.xml.rels": relations("worksheet=worksheets/sheet1.xml", "styles=styles.xml", "sharedStrings=sharedStrings.xml"),
}

// relations takes each as KIND=TARGET.
func relations(all ...string) string {
	text := `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	for i, relation := range all {
		kind, target, _ := strings.Cut(relation, "=")
		text += fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>`, i+1, relationTypes, kind, target)
	}
	return text + "</Relationships>"
}

// fromWorkbook loads the rows of a CSV input from a workbook.
func (b *bench) fromWorkbook() tool {
	return b.sluiceTool("sluice load, xlsx", func(_ string, in input) []string {
		book := in
		book.path += ".xlsx"
		if _, err := os.Stat(book.path); err != nil {
			b.writeWorkbook(in, book.path)
		}
		return loadArguments(book)
	})
}

// writeWorkbook spells up to 26 columns as Excel does, with shared strings and times as numbers of days.
func (b *bench) writeWorkbook(in input, path string) {
	source, err := os.Open(in.path)
	b.must(err)
	defer source.Close()
	file, err := os.Create(path)
	b.must(err)
	archive := zip.NewWriter(file)
	add := func(name string, write func(io.Writer)) {
		part, err := archive.Create(name)
		b.must(err)
		buffered := bufio.NewWriter(part)
		write(buffered)
		b.must(buffered.Flush())
	}
	for name, content := range workbookParts {
		add(name, func(part io.Writer) { fmt.Fprint(part, content) })
	}
	s := &sheet{bench: b, numbers: map[string]int{}}
	add("xl/worksheets/sheet1.xml", func(part io.Writer) { s.write(part, csv.NewReader(source), in.columns) })
	add("xl/sharedStrings.xml", func(part io.Writer) { fmt.Fprintf(part, "<sst %s>%s</sst>", sheetSpace, &s.shared) })
	b.must(errors.Join(archive.Close(), file.Close()))
}

// sheet gathers the shared strings of its cells.
type sheet struct {
	*bench
	shared  strings.Builder
	numbers map[string]int
}

func (s *sheet) write(part io.Writer, rows *csv.Reader, columns []column) {
	fmt.Fprintf(part, "<worksheet %s><sheetData>", sheetSpace)
	for line := 1; ; line++ {
		values, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		s.must(err)
		fmt.Fprintf(part, `<row r="%d" spans="1:%d">`, line, len(values))
		for i, value := range values {
			kind := columns[i].kind
			if line == 1 {
				kind = record.String
			}
			if value != "" {
				attribute, stored := s.cell(kind, value)
				fmt.Fprintf(part, `<c r="%c%d"%s><v>%s</v></c>`, 'A'+i, line, attribute, stored)
			}
		}
		fmt.Fprint(part, "</row>")
	}
	fmt.Fprint(part, "</sheetData></worksheet>")
}

func (s *sheet) cell(kind record.Type, value string) (attribute, stored string) {
	switch kind {
	case record.Date:
		return ` s="1"`, s.days(time.DateOnly, value)
	case record.Timestamp:
		return ` s="2"`, s.days(time.RFC3339, value)
	case record.Boolean:
		return ` t="b"`, map[string]string{"false": "0", "true": "1"}[value]
	case record.String:
		if _, known := s.numbers[value]; !known {
			s.numbers[strings.Clone(value)] = len(s.numbers)
			fmt.Fprintf(&s.shared, "<si><t>%s</t></si>", html.EscapeString(value))
		}
		return ` t="s"`, fmt.Sprint(s.numbers[value])
	}
	return "", value
}

func (s *sheet) days(layout, value string) string {
	const daysBefore1970 = 25569
	moment, err := time.Parse(layout, value)
	s.must(err)
	return fmt.Sprint(daysBefore1970 + float64(moment.Unix())/(24*60*60))
}
