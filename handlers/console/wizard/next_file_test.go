package wizard_test

import (
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"sluice/db/fault"
	"sluice/views/pages"
	"sluice/web"
)

// saveSource takes the first file through the wizard, with some answers.
func (p *person) saveSource(name, content string, answers fields) {
	p.Helper()
	p.startWithFile(name, content)
	p.press("next", answers)
	p.press("next", nil)
	p.run(nil)
}

func (p *person) uploadNext(name, content string) {
	p.Helper()
	p.page = p.Post("/sources/1/upload", url.Values{"uploads": {p.upload(name, content)}})
}

// answer sends the questions' form as it is shown, with the first answer of each question that has one of some labels, and waits for the load.
func (p *person) answer(labels ...string) {
	p.Helper()
	form := url.Values{}
	gather(p.document(), form)
	chosen := map[string]bool{}
	for node := range p.document().Descendants() {
		var remedy fault.Remedy
		attrs := attributes(node)
		name := attrs["name"] + attributes(node.Parent)["name"]
		if json.Unmarshal([]byte(attrs["value"]), &remedy) == nil && slices.Contains(labels, remedy.Label) && !chosen[name] {
			form.Set(name, attrs["value"])
			chosen[name] = true
		}
	}
	p.page = p.Post("/sources/1/upload", form)
	p.isLoaded()
}

func (p *person) isLoaded() {
	p.Helper()
	if path.Dir(p.page.Path) != "/jobs" {
		p.Fatalf("at %s: %.1500s", p.page.Path, textOf(p.document()))
	}
	p.await(path.Base(p.page.Path))
}

func TestEachUploadStartsFromUTF8AndPutsAllItsQuestionsOnOnePage(t *testing.T) {
	p := arrive(t, web.Config{})
	p.saveSource("cafes.csv", "name,seats\n\x93\xfa\x96\x7b,4\n", fields{"in.parser.charset": "Shift_JIS"})

	p.uploadNext("cafes.csv", "name,seats,day\n\x95\x5c,1,01/02/2026\nb,2,03/04/2026\nTotal,4,\n")
	p.sees("not valid in this charset", "Last time's answer", "row of totals", "How is day written?")
	p.answer("Leave it out", "Day first: 01/02/2026 is 2026-02-01")

	p.uploadNext("cafes.csv", "name,seats,day\nCafé,5,\n")
	p.isLoaded()
	p.finds("uploads", "SELECT name, day FROM cafes ORDER BY seats", "表,2026-02-01\nb,2026-04-03\n日本,\nCafé,")

	p.uploadNext("cafes.csv", "name,seats,day\n\x95\x5c,6,\n")
	p.sees("Last time's answer")
	p.uploadNext("cafes.csv", "name,seats,day\nc,7,04/25/2026\n")
	p.sees("(day first)")
	if strings.Contains(p.page.Body, "Every row is invalid") {
		t.Error("one problem is asked about twice")
	}

	p.uploadNext("cafes.csv", "")
	p.sees("is empty")
	p.uploadNext("cafes.png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR")
	p.sees("is a picture")
}

func TestARenamedColumnIsAskedAbout(t *testing.T) {
	p := arrive(t, web.Config{})
	p.saveSource("people.csv", "id,Email,SSN\n1,a@example.org,123\n", fields{"column.keep.SSN": "false"})
	p.uploadNext("people.csv", "id,E-mail,S.S.N.\n2,b@example.org,456\n")
	p.sees(`"Email" is gone`, `"SSN" is gone`)
	p.answer("Load it into the column email", "Leave it out, as SSN was")
	p.uploadNext("people.csv", "id,E-mail,S.S.N.\n3,c@example.org,789\n")
	p.isLoaded()
	p.finds("uploads", "SELECT id, email FROM people", "1,a@example.org\n2,b@example.org\n3,c@example.org")
	if _, c := p.saved("people"); !c.Out.ColumnOptions["S.S.N."].Drop {
		t.Errorf("saved %s", c.JSON())
	}
}

func TestAnUploadThatOverlapsIsAskedAboutOnce(t *testing.T) {
	p := arrive(t, web.Config{})
	p.saveSource("paid.csv", "day,sum\n1,5\n2,3\n", nil)
	p.uploadNext("paid.csv", "day,sum\n3,8\n2,3\n1,5\n")
	p.sees("already has at least 2 rows")
	p.answer("Skip the rows that the table has")
	p.uploadNext("paid.csv", "day,sum\n4,1\n3,8\n")
	p.isLoaded()
	p.finds("uploads", "SELECT count(*), sum(sum) FROM paid", "4,17")

	p.page = p.Get("/sources/1/upload")
	p.sees("lacks will be appended")
	p.start("edit", "1")
	p.open("placement")
	p.holds(fields{"out.skip_held_rows": "true,false"})
	p.press("save", fields{"out.skip_held_rows": "false"})
	if _, c := p.saved("paid"); c.Out.SkipHeldRows {
		t.Errorf("saved %s", c.JSON())
	}
}

func TestATableShowsTheSignsOfItsAmounts(t *testing.T) {
	p := arrive(t, web.Config{})
	p.saveSource("sales.csv", "paid,share\n£4.50,12%\n", nil)
	for _, page := range []string{"", "/schema"} {
		p.page = p.Get(pages.TablePath("uploads", "sales") + page)
		p.sees("paid double £", "share double 1 = 100%")
	}
}

func workbook(t *testing.T, sheets ...string) string {
	book := excelize.NewFile()
	for _, sheet := range sheets {
		_, _ = book.NewSheet(sheet)
		_ = book.SetSheetRow(sheet, "A1", &[]string{"sheet", "kind"})
		_ = book.SetSheetRow(sheet, "A2", &[]string{sheet, "sales"})
	}
	var out strings.Builder
	if err := book.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestASheetIsChosenFromAList(t *testing.T) {
	p := arrive(t, web.Config{})
	p.startWithFile("weeks.xlsx", workbook(t, "Week 1", "Notes"))
	if !strings.Contains(p.page.Body, `<option value="Notes"`) {
		t.Error("the wizard does not list the sheets")
	}
	p.press("next", nil)
	p.press("next", nil)
	p.run(nil)

	p.uploadNext("weeks.xlsx", workbook(t, "Week 2", "Notes"))
	p.sees(`no sheet "Week 1"`)
	p.answer("Load Week 2")
	p.uploadNext("weeks.xlsx", workbook(t, "Week 2", "Week 3"))
	p.answer("Week 3")
	p.finds("uploads", "SELECT sheet FROM weeks", "Week 1\nWeek 2\nWeek 3")
}

func TestAnAnswerGoesWithItsFile(t *testing.T) {
	p := arrive(t, web.Config{})
	p.startWithFile("a.csv", "day,n\n01/02/2026,1\n")
	p.press("next", fields{"column.type.day": "dmy"})
	p.open("source")
	p.press("next", fields{"in.uploads": p.upload("b.csv", "day,n\n03/04/2026,1\n")})
	p.open("placement")
	p.isAt("settings", "column.type.day")
}

func TestAnEmptyUploadIsNamedAsThat(t *testing.T) {
	p := arrive(t, web.Config{})
	p.startWithFile("a.csv", "")
	p.sees("is empty")
}
