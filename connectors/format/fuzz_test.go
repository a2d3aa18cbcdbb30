package format

import (
	"archive/zip"
	"bytes"
	"io"
	"testing"

	"sluice/db/fault"
)

// FuzzOpen wants rows or a fault from any bytes, and never a panic.
func FuzzOpen(f *testing.F) {
	for _, seed := range []string{
		"Stock\n\na;b;\n\"x\"\"\";1,5;\nTotal;2", "sep=|\n# a: b\n1|2\r3", "{\"a\":[1,\"\\u00e9\"]}\n{\"a\"", `{"data":[{"a":1},2]}`,
		"# a\n\na,b\n---,---\nx,1\ny,2\nx Total,3\n\nPage 1\na,b\nz,4\n,7\n\nc,d,e\n(2 rows)",
		`{"a":{"0":1,"1":2},"b":{"0":"x","1":[]}}`, `{"a":[1,2],"b":["x",null]}`,
		"\xFF\xFEa\x00", packed(f, map[string]any{"a": []any{1, "x", map[string]any{"b": 1.5}}}),
	} {
		f.Add([]byte(seed), false)
	}
	f.Fuzz(func(t *testing.T, data []byte, declared bool) {
		var settings Settings
		if declared {
			settings.Columns = []Column{{Name: "a"}, {Name: "b", ElementAt: "/a/1"}}
		}
		if _, err := readAll(inMemory("data", data), settings); err != nil && fault.KindOf(err) == fault.Internal {
			t.Error(err)
		}
	})
}

// sheetOf wraps the XML of a sheet's rows in the least that makes a workbook.
func sheetOf(t testing.TB, rows string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range map[string]string{
		"xl/workbook.xml": `<workbook><sheets><sheet name="s" id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Type="worksheet" Target="/xl/s.xml"/>` +
			`<Relationship Type="styles" Target="styles.xml"/><Relationship Type="sharedStrings" Target="shared.xml"/></Relationships>`,
		"xl/styles.xml": `<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>`,
		"xl/shared.xml": `<sst><si><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></si><si/></sst>`,
		"xl/s.xml":      `<worksheet><sheetData>` + rows + `</sheetData></worksheet>`,
	} {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		must(t, err)
		_, _ = io.WriteString(w, content)
	}
	must(t, archive.Close())
	return out.String()
}

func FuzzSheet(f *testing.F) {
	f.Add(`<row r="2"><c r="B2" t="s"><v>0</v></c><c t="inlineStr"><is><t>a_x000D_</t></is></c></row><row><c s="1"><f>1</f><v>1.5</v></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) {
		if _, err := readAll(inMemory("data", []byte(sheetOf(t, rows))), Settings{}); err != nil && fault.KindOf(err) == fault.Internal {
			t.Error(err)
		}
	})
}
