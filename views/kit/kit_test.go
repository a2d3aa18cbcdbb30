package kit

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/a-h/templ"

	"sluice/db/fault"
	"sluice/db/record"
)

var noon = time.Date(2026, 9, 21, 12, 0, 0, 0, time.UTC)

func render(t *testing.T, component templ.Component) string {
	t.Helper()
	var page strings.Builder
	frame := Frame{CSRF: "token", Path: "/sources/7", Now: noon}
	if err := component.Render(WithFrame(t.Context(), frame), &page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func wantIn(t *testing.T, page string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(page, part) {
			t.Errorf("no %s in %s", part, page)
		}
	}
}

func wantOut(t *testing.T, page string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(page, part) {
			t.Errorf("%s in %s", part, page)
		}
	}
}

func oneColumn(columnType record.Type, values ...record.Value) templ.Component {
	grid := record.Grid{Columns: []record.Column{{Name: "a", Type: columnType}}}
	for _, value := range values {
		grid.Rows = append(grid.Rows, []record.Value{value})
	}
	return DataGrid("Rows", grid, Sort{})
}

func TestTextStaysText(t *testing.T) {
	const text = `"><blink>`
	for _, component := range []templ.Component{
		Shell(Nav{}, Page{Title: text, Crumbs: []Link{{text, text}}}),
		Button(Action{Label: text, Post: "/", Confirm: Confirm{text, text}}),
		Input(Field{Name: text, Value: text, Error: text, Placeholder: text}),
		TextArea(Field{Value: text}),
		DropZone(Field{}, "/", []Upload{{ID: text, Name: text}}),
		BarChart(text, []Bar{{Label: text}}, Count),
		Log([]LogLine{{Text: text}}),
		Status(text),
		oneColumn(record.String, record.Value{Kind: record.Text, Text: strings.Repeat(text, 20)}),
	} {
		page := render(t, component)
		wantIn(t, page, "&lt;blink&gt;")
		wantOut(t, page, "<blink")
	}
}

func TestShellMarksOnlyTheCurrentItem(t *testing.T) {
	page := render(t, Shell(Nav{Groups: []NavGroup{{Items: []NavItem{{Href: "/"}, {Href: "/source"}, {Href: "/sources", Key: "s"}}}}}, Page{}))
	wantIn(t, page, `data-key="s" aria-current="page"`)
	wantOut(t, page, `data-key="" aria-current`)
}

func TestPostsCarryTheToken(t *testing.T) {
	for _, component := range []templ.Component{Form(Post{Action: "/"}), Button(Action{Post: "/"})} {
		wantIn(t, render(t, component), `name="_csrf" value="token"`)
	}
}

func TestGridKeepsValuesExact(t *testing.T) {
	wantIn(t, render(t, oneColumn(record.String, record.Value{})), `class="null"`)
	wantOut(t, render(t, oneColumn(record.String, record.Value{Kind: record.Text})), "null")
	wantIn(t, render(t, oneColumn(record.JSON, record.Value{Kind: record.Text, Text: `[12345678901234567890,1.10]`})),
		"[\n  12345678901234567890,\n  1.10\n]")
	long := strings.Repeat("é", cellRunes)
	wantIn(t, render(t, oneColumn(record.String, record.Value{Kind: record.Text, Text: long + "z"})), long+"…", long+"z")
}

func TestProgressHasAPercentageOnlyWithATotal(t *testing.T) {
	wantIn(t, render(t, Progress("Load", 999, 1000)), "99%")
	wantOut(t, render(t, Progress("Load", 999, 0)), "%", "value=")
}

func TestErrorsReadAsSentences(t *testing.T) {
	got := ErrorsOf(errors.Join(
		fault.Field("a", "is required"), fault.Field("b", `"soon" is not a date`),
		fault.New(fault.Invalid, "the shop refused"), errors.New("internal"),
	), "in.")
	if want := (Errors{"in.a": "Is required", "in.b": `"soon" is not a date`, "": "The shop refused"}); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFormatters(t *testing.T) {
	for _, c := range [][2]string{
		{Count(9007199254740993), "9,007,199,254,740,993"},
		{Plural(1, "row"), "1 row"},
		{Plural(1200, "row"), "1,200 rows"},
		{Bytes(1_234_000), "1.2 MB"},
		{Duration(-time.Second), "0ms"},
		{Duration(time.Minute - time.Millisecond), "59.9s"},
		{Duration(83 * time.Second), "1m 23s"},
		{Duration(26 * time.Hour), "1d 2h"},
		{relativeTime(noon, noon), "just now"},
		{relativeTime(noon.Add(-90*time.Minute), noon), "1 hour ago"},
		{relativeTime(noon.Add(5*time.Minute), noon), "in 5 minutes"},
		{relativeTime(noon.AddDate(-1, 0, 0), noon), "21 Sep 2025"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestAMessageMarksCodeAndLeavesValuesAlone(t *testing.T) {
	for text, want := range map[string]string{
		"run `a <b>` now":                      "run <code>a &lt;b&gt;</code> now",
		"\"`x` in out.column_options\" is odd": "&#34;`x` in out.column_options&#34; is odd",
		"a lone \" or ` <i>":                   "a lone &#34; or ` &lt;i&gt;",
	} {
		if got := render(t, Message(text)); got != want {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestANameWrapsAfterUnderscoresAndStaysText(t *testing.T) {
	wantIn(t, render(t, Name("net_<b>total")), "net_<wbr>&lt;b&gt;total")
}
