package wizard_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"sluice/cmd/client"
	"sluice/jobs/load"
	"sluice/web"
)

const orders = "Order ID;Total;Placed\n1;8.5;2026-09-01T10:00:00Z\n2;12;2026-09-02T10:00:00Z\n"

func TestNextAloneLoadsAFile(t *testing.T) {
	p := arrive(t, web.Config{})
	// The second time, every name is taken.
	for _, want := range [][2]string{{"Orders (May)", "orders_may"}, {"Orders (May) 2", "orders_may_2"}} {
		p.startWithFile("Orders (May).csv", orders)
		p.holds(fields{"in.parser.delimiter": ";"})
		p.press("next", nil)
		p.press("next", nil)
		p.holds(fields{"database": "uploads", "table": want[1], "out.mode": "append", "repeat": ""})
		p.run(nil)
		p.finds("uploads", "SELECT count(*), sum(total) FROM "+want[1], "2,20.5")
		if _, c := p.saved(want[0]); c.In.Parser.Delimiter != ";" || c.Out.ColumnOptions != nil {
			t.Errorf("saved %s, want the guessed delimiter and no sampled type", c.JSON())
		}
	}
}

func TestGuessesAndSuggestionsFollowTheFile(t *testing.T) {
	p := arrive(t, web.Config{})
	p.startWithFile("first.csv", orders)
	p.press("next", nil)
	p.press("next", nil)
	p.press("back", fields{"database": "shop"})
	p.open("source")
	p.press("next", fields{"in.uploads": p.upload("second.csv", "a|b\n1|2\n")})
	p.holds(fields{"in.parser.delimiter": "|"})
	p.open("placement")
	p.holds(fields{"database": "shop", "table": "second"})
}

func TestMistakesStayBesideTheirFields(t *testing.T) {
	p := arrive(t, web.Config{})
	p.start("type", "upload")
	p.open("placement")
	p.isAt("source", "in.uploads")

	p.press("next", fields{"in.uploads": p.upload("orders.csv", orders)})
	p.press("next", fields{"column.name.Total": "placed", "column.name.Order+ID": "Order Nr", "column.type.Placed": "date", "column.format.Placed": "ymd"})
	p.isAt("settings", "column.name.Total", "column.name.Order+ID", "column.format.Placed")
	p.press("next", fields{"column.name.Total": "", "column.name.Order+ID": "nr", "column.type.Placed": "", "in.parser.skip_lines": "many"})
	p.isAt("settings", "in.parser.skip_lines")
	p.holds(fields{"in.parser.skip_lines": "many"})
	p.press("next", fields{"in.parser.skip_lines": ""})
	p.press("next", nil)

	var checked fields
	p.must(json.Unmarshal([]byte(p.Post(p.page.Path+"/check", p.filled("", fields{"table": "My Table"})).Body), &checked))
	if len(checked) != 1 || !strings.Contains(checked["table"], "my_table") {
		t.Errorf("leaving the field gave %q", checked)
	}
	p.press("run", fields{"table": "My Table", "out.mode": "merge"})
	p.isAt("placement", "table", "out.merge_keys")
	p.holds(fields{"table": "My Table", "out.mode": "merge"})

	// Another tab takes the name in the meantime.
	other := *p
	other.startWithFile("taken.csv", orders)
	other.open("placement")
	p.open("name")
	p.press("next", fields{"name": "taken"})
	p.open("placement")
	other.press("save", nil)
	p.press("run", fields{"table": "mine", "out.merge_keys": "Order+ID"})
	p.isAt("name", "name")
	p.press("next", fields{"name": "mine"})
	p.open("placement")
	p.run(nil)
	if _, c := p.saved("mine"); !reflect.DeepEqual(c.Out.MergeKeys, []string{"nr"}) {
		t.Errorf("the keys are %q, want the renamed column", c.Out.MergeKeys)
	}
}

func TestWhatTheFileDoesNotSettleMustBeAnswered(t *testing.T) {
	p := arrive(t, web.Config{})
	p.startWithFile("sales.csv", "item,day,due,sold\na,01/02/2026,03/04/2026,1\nb,02/03/2026,05/06/2026,2\nTotal,,,4\n")
	p.sees("01/02/2026 is 2026-02-01", "row of totals")
	p.open("placement")
	p.isAt("settings", "in.parser.totals_row", "column.type.day", "column.type.due")
	p.press("next", fields{"in.parser.totals_row": "skip", "column.type.day": "dmy", "column.type.due": "string"})
	p.press("next", nil)
	p.run(fields{"out.time_column": "day"})
	p.finds("uploads", "SELECT item, day, due, time FROM sales", "a,2026-02-01,03/04/2026,1769904000\nb,2026-03-02,05/06/2026,1772409600")
	want := map[string]load.ColumnOption{"day": {Format: "dmy"}, "due": {Type: "string"}}
	if _, c := p.saved("sales"); !reflect.DeepEqual(c.Out.ColumnOptions, want) {
		t.Errorf("saved %s", c.JSON())
	}
}

func TestDayCountsAreAskedAbout(t *testing.T) {
	p := arrive(t, web.Config{})
	p.startWithFile("sales.csv", "item,order_date,paid_at,due\na,46286,46286.5,46290\n")
	p.sees("46286 is 2026-09-21", "Keep as numbers")
	p.open("placement")
	p.isAt("settings", "column.type.order_date", "column.type.paid_at", "column.type.due")
	p.press("next", fields{"column.type.order_date": "excel", "column.type.paid_at": "excel", "column.type.due": "long"})
	p.press("next", nil)
	p.run(nil)
	p.finds("uploads", "SELECT order_date, paid_at, due FROM sales", "2026-09-21,2026-09-21 12:00:00,46290")
}

func TestAnAnswerMayMoveTheStartOfTheTable(t *testing.T) {
	p := arrive(t, web.Config{})
	p.startWithFile("sales.csv", "Shop,Main\nTill,3\nShift,2\n\nitem,sold\na,1\n")
	p.sees("Start the table on line 5")
	p.press("next", fields{"in.parser.later_tables": "in.parser.skip_lines=4"})
	p.press("next", nil)
	p.run(nil)
	p.finds("uploads", "SELECT item, sold FROM sales", "a,1")
}

func TestWhatTheFileSettlesIsShownAndSaved(t *testing.T) {
	p := arrive(t, web.Config{})
	const header = "day,sold,grams,price,paid\n"
	p.startWithFile("sales.csv", header+"19/02/2026,\"1,200\",\"1,250\",\"1,008.5\",$4\n"+header+"01/03/2026,2,3,N/A,$5\n\nSource: the till\n")
	p.sees("the header again", "set “Footer” to “Load it”", `"1,200" is 1200`, "1 null marker", "holds amounts in $")
	p.holds(fields{"column.spelling.day": "dmy", "column.spelling.grams": "1,234.5"})
	p.press("next", fields{"column.spelling.grams": "1.234,5", "column.type.paid": "double"})
	p.press("next", nil)
	p.run(nil)
	p.finds("uploads", "SELECT day, sold, grams, paid FROM sales", "2026-02-19,1200,1.25,4.0\n2026-03-01,2,3.0,5.0")
	want := map[string]load.ColumnOption{"day": {Format: "dmy"}, "sold": {Format: "1,234.5"}, "grams": {Format: "1.234,5"}, "price": {Format: "1,234.5"}, "paid": {Type: "double"}}
	if _, c := p.saved("sales"); !reflect.DeepEqual(c.Out.ColumnOptions, want) {
		t.Errorf("saved %s", c.JSON())
	}
}

func TestAnUnreadableFileIsMendedInPlace(t *testing.T) {
	p := arrive(t, web.Config{})
	p.startWithFile("cafes.csv", "name,seats\nCaf\xe9,4\n")
	p.sees("line 2", "charset")
	p.press("next", nil)
	p.isAt("settings")
	p.sees("How is the file to be read?")
	p.press("next", fields{"in.parser.mend": "in.parser.charset=Windows-1252"})
	p.press("next", nil)
	p.run(nil)
	p.finds("uploads", "SELECT name FROM cafes", "Café")
}

func TestAPreviewIsOfTheSettingsAsTheyAre(t *testing.T) {
	p := arrive(t, web.Config{})
	p.startWithFile("stock.csv", "sku,size\nlamp,8\nshirt,XL\n")
	p.press("next", fields{"column.type.size": "long"})
	p.press("try", nil)
	p.sees("1 invalid row would stop the load", `"XL" is not a long`, "lamp")
	p.press("next", nil)
	p.press("back", nil)
	p.sees("lamp")

	p.press("back", nil)
	p.press("next", fields{"skip_invalid": "true"})
	p.sees("The settings have changed")
	if strings.Contains(p.page.Body, "lamp") {
		t.Error("the earlier preview is still shown")
	}
	p.press("try", nil)
	p.sees("1 invalid row would be set aside")
	p.press("next", nil)
	p.run(nil)
	p.finds("uploads", "SELECT sku, size FROM stock", "lamp,8")
}

func TestAWideFileIsShownInPages(t *testing.T) {
	p := arrive(t, web.Config{})
	var names []string
	for n := range 1500 {
		names = append(names, fmt.Sprint("f", n))
	}
	p.startWithFile("wide.csv", strings.Join(names, ",")+"\n"+strings.Repeat("1,", 1499)+"2\n")
	p.sees("1,500 columns", "1 to 100 of 1,500")
	p.Post(p.page.Path+"/keep", p.filled("", fields{"column.name.f0": "first"}))
	p.open("settings?find=F1499")
	p.press("next", fields{"column.name.f1499": "f7"})
	p.isAt("settings", "column.name.f1499")
	p.press("next", fields{"column.name.f1499": "last"})
	p.press("try", nil)
	p.press("next", nil)
	p.run(nil)
	p.finds("uploads", "SELECT first, last FROM wide", "1,2")
}

func TestAnExistingTableKeepsItsZone(t *testing.T) {
	p := arrive(t, web.Config{})
	p.startWithFile("orders.csv", orders)
	p.open("placement")
	p.run(fields{"out.default_timezone": "Asia/Tokyo"})
	p.startWithFile("more.csv", orders)
	p.open("placement")
	p.press("back", fields{"table": "orders", "out.mode": "replace", "out.default_timezone": "Europe/Paris"})
	p.open("placement")
	p.sees("Asia/Tokyo", "Fixed when this table was made", "replaces 2 rows")
	p.run(nil)
	if _, c := p.saved("more"); c.Out.DefaultTimezone != "" {
		t.Errorf("saved %s", c.JSON())
	}
}

func TestADoubleClickCreatesAndRunsOnce(t *testing.T) {
	p := arrive(t, web.Config{})
	p.startWithFile("orders.csv", orders)
	p.open("placement")
	form, ends := p.filled("run", nil), make(chan string)
	for range 4 {
		tab := *p.Visitor
		go func() { ends <- tab.Post(p.page.Path, form).Path }()
	}
	first := <-ends
	for range 3 {
		if end := <-ends; end != first || !strings.HasPrefix(end, "/jobs/") {
			t.Errorf("one click led to %s and another to %s", first, end)
		}
	}
	if sources, err := client.Get[[]json.RawMessage](t.Context(), p.api, "/v3/bulk_loads"); len(sources) != 1 {
		t.Errorf("there are %d sources (%v)", len(sources), err)
	}
}

func TestWhatIsNoDraftIsRefused(t *testing.T) {
	p := arrive(t, web.Config{})
	p.start("type", "upload")
	step := p.page.Path
	p.press("cancel", nil)
	if page := p.Get(step); page.Status != http.StatusNotFound {
		t.Errorf("a cancelled draft answers %d", page.Status)
	}
	for _, origin := range []string{"", "type=shopify", "type=none", "edit=7", "clone=x", "authentication=7"} {
		form, _ := url.ParseQuery(origin)
		if page := p.Post("/wizard", form); page.Status/100 != 4 {
			t.Errorf("starting from %q answers %d", origin, page.Status)
		}
	}
}

func TestAFolderIsReadThroughItsAuthentication(t *testing.T) {
	p, folder := arrive(t, web.Config{}), t.TempDir()
	p.must(os.WriteFile(filepath.Join(folder, "orders-01.csv"), []byte(orders+"3;4\n"), 0o600))
	p.Post("/authentications/new?type=file", url.Values{"step": {"done"}, "name": {"Exports"}, "folder": {folder}})
	p.start("authentication", "1")
	p.press("next", nil)
	p.holds(fields{"in.incremental": "true,false"})
	p.press("next", fields{"in.path_prefix": "orders-"})
	p.sees("The sample has 1 invalid row", "line 4")
	p.press("next", fields{"skip_invalid": "true"})
	p.press("next", nil)
	p.holds(fields{"table": "orders", "out.mode": "append"})
	p.run(fields{"database": "shop"})
	p.finds("shop", "SELECT count(*) FROM orders", "2")
}
