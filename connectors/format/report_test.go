package format

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const stock, stockRead = "item,qty,cost\na,1,2.5\nb,2,4\n", "item|qty|cost / a|1|2.5 / b|2|4"

func TestWhatIsAroundAReportsRowsIsLeftOut(t *testing.T) {
	check(t, []example{
		{name: "joined files", data: stock + stock, want: stockRead + " / a|1|2.5 / b|2|4"},
		{name: "joined files with marks", data: "\uFEFF\"a\",b\n1,2\n\uFEFF\"a\",b\n3,4", want: "a|b / 1|2 / 3|4"},
		{name: "joined words with marks", data: "\uFEFFa,b\nx,y\n\uFEFFa,b\np,q", want: "a|b / x|y / p|q"},
		{name: "two titles above words", data: "Stock,,\nMay,,\na,b,c\nx,y,z", want: "a|b|c / x|y|z"},
		{name: "comments without a space", data: "#Exported: today, noon\n#By: us\na,b\nx,1", want: "a|b / x|1"},
		{name: "joined files with sep lines", data: "sep=;\na;b\n1;2\nsep=;\na;b\n3;4", want: "a|b / 1|2 / 3|4"},
		{name: "joined files in another order", data: "a,b\nx,y\nb,a\np,q", want: "error: line 3 has the header's names in another order"},
		{name: "header kept as data", data: "a,b\nx,y\na,b", want: "a|b / x|y / a|b", settings: Settings{RepeatedHeader: "keep"}},
		{name: "a name in a list of words", data: "word\nx\nword", want: "word / x / word"},
		{name: "pages", data: "Stock\nTo:,May\n\n" + stock + "\nPage 1\nStock\nTo:,June\n\nitem,qty,cost\nc,3,1", want: stockRead + " / c|3|1"},
		{name: "prose below", data: stock + "\nPrices include tax, where due\nAcme", want: stockRead},
		{name: "padded footer", data: stock + ",,\nSource: the till,,\n* provisional,,", want: stockRead},
		{name: "a footer among numbers", data: "id,n\n1,2\n3,4\nSource: the till,", want: "id|n / 1|2 / 3|4"},
		{name: "footer kept", data: stock + "\nSource: the till,,", want: stockRead + " / Source: the till|~|~", settings: Settings{Footer: "keep"}},
		{name: "a name alone is data", data: stock + "\nMary Jane Watson,,", want: stockRead + " / Mary Jane Watson|~|~"},
		{name: "unless told", data: stock + "\nMary Jane Watson,,", want: stockRead, settings: Settings{Footer: "skip"}},
		{name: "so is one like those above", data: "page,hits\nPage 1,5\nPage 2,", want: "page|hits / Page 1|5 / Page 2|~"},
		{name: "and so is one word", data: "level,files\nPublic,5\nConfidential,", want: "level|files / Public|5 / Confidential|~"},
		{name: "a cut-off row is no footer", data: stock + "big na", want: stockRead + " !4", settings: Settings{Footer: "skip"}},
		{name: "comments", data: "# ----\n# Acme, Inc\n# From, to, and by\n# \n# ----\n" + stock + "# note\nc,3,1", want: stockRead + " / c|3|1"},
		{name: "psql", data: " id | name \n----+------\n  1 | a\n  2 | b\n(2 rows)\n", want: "id|name / 1|a / 2|b"},
		{name: "mysql", data: "+----+---+\n| id | n |\n+----+---+\n|  1 | a |\n+----+---+\n1 row in set (0.00 sec)\n", want: "id|n / 1|a"},
		{name: "Markdown", data: "| id | n |\n|---:|:--|\n| 1 | a |\n", want: "id|n / 1|a"},
		{name: "a later table", data: stock + "\nTowns\ntown,people\nx,100", want: stockRead + " !5 !6 !7"},
		{name: "a later table skipped", data: stock + "\n# Towns\ntown,people\nx,100", want: stockRead, settings: Settings{LaterTables: "skip"}},
		{name: "addresses without a header", data: "Ann,ann@example.com\nBo,bo@example.com", want: "c0|c1 / Ann|ann@example.com / Bo|bo@example.com"},
	})
}

func TestNoRowThatMayBeDataIsLeftOut(t *testing.T) {
	for _, data := range []string{
		stock + "Copyright Clearance Center,,", stock + "Note: call the bank,,", stock + "* buy milk,,", stock + "Page 3 Media,,",
		stock + "\nMary Jane Watson", stock + "Total", stock + "\nTotal,,", stock + ",did not attend,", stock + "Note: x, 5, 6",
		stock + "Total,3,6.5\nEni,,\nRepsol,,", stock + "Source: web,,\nDee,,",
		"sku,qty\n1001,3\n1002,4\nto be assigned,", "title,hits\nHome,5\nAbout,4\n\nPage 2,7", "key,value\nName:,Ann\nNotes:,likes tea",
		"task,owner\nNote: a,\nwrite,Bo\n\nNote: b,",
		"a,b\n---,---\nx,1\ny,2", "code,label\n---,\nA,one", "op,alt\n===,==\n<,lt",
		"source,target\ncat,chat\nsource,target", "A,B,C\nA,A,C\nA,B,C\nC,B,A", "word\nword\nTotal\nPage 2\n# x",
		"#Ref: order,qty\n#A: 1,5\n#B: 2,6", "#id,name,qty\n#1,a,2\n#2,b,3\n# 3\n4,c,4", "#tags\n#go\nplain",
		"name,\nAnn,\nBo,\nCy,a note\nDee,", "name\nAnn\nBo\nSmith,John\nDoe,Jane\nLi,Wu\nKo,An",
	} {
		if got := mustRead(t, inMemory("data", []byte(data)), Settings{}); got.skipped > 0 {
			t.Errorf("%q: %v", data, got.notes)
		}
	}
	check(t, []example{
		{name: "a short row among marked ones", data: "# export\nrank,name,qty\n# 1,a,2\n# 2,b\n# 3,c,4", want: "rank|name|qty / # 1|a|2 / # 3|c|4 !4"},
		{name: "a name above a footer", data: stock + "\nDee,,\nSource: the till", want: stockRead + " / Dee|~|~"},
		{name: "a name that is the title", data: "Acme Corp\n\n" + stock + "Acme Corp,,", want: stockRead + " / Acme Corp|~|~"},
	})
}

func TestTotalsAreAskedAboutAndSkippedWhenTold(t *testing.T) {
	long := "item,qty,cost\n" + strings.Repeat("a,1,2.5\n", 5000)
	numbered := "name,id\n"
	for id := range 5000 {
		numbered += fmt.Sprintf("a,%d\n", id)
	}
	for _, c := range []struct {
		data   string
		totals int
	}{
		{stock + "Total (2 items),3,6.5", 1},
		{stock + "Grand total:,9,9", 1},
		{"a;b\nx;1.200,5\ny;3\nGesamtsumme;1.203,5", 1},
		{stock + ",3,6.5", 1},
		{stock + "Total stock,3,6.5", 1},
		{stock + "c,4,1\nKaikki,7,7.5", 1},
		{stock + "All,3,6.5", 1},
		{stock + "Total,3", 1},
		{stock + "Total,3,6.5\nAverage,1.5,3.25", 2},
		{"item,qty\nTotal,3\na,1\nb,2", 1},
		{"area,item,qty\nN,a,1\nN,b,2\nN Total,,3\nS,a,4\nS Total,,4\nGrand Total,,7", 3},
		{long + ",5000,12500", 1},
		{long + ",1,2.5", 0},
		{numbered + "Total Energies,5001", 0},
		{stock + "Total Energies,9,1", 0},
		{stock + ",4,1", 0},
		{"item,qty\na,1\nb,2\nc,3\nd,6", 0},
		{"sex,year,n\nTotal,2025,1\nTotal,2026,2", 0},
		{"day,payee,sum\n2026-01-01,Shell,1\n2026-01-02,Total,5", 0},
	} {
		file := inMemory("data", []byte(c.data))
		asked, skipped := mustRead(t, file, Settings{}), mustRead(t, file, Settings{TotalsRow: "skip"})
		asks := slices.ContainsFunc(asked.notes, func(n Note) bool { return n.Ask && n.Option == "totals_row" })
		if asks != (c.totals > 0) || asked.skipped != 0 || skipped.skipped != int64(c.totals) || len(skipped.rejects) > 0 {
			t.Errorf("%q: notes %v, and %d skipped", c.data[max(0, len(c.data)-80):], asked.notes, skipped.skipped)
		}
	}
}

func TestLinesAboveTheTableCountAsSkipped(t *testing.T) {
	file := inMemory("data", []byte("Stock\nMay\n\n"+stock))
	for _, settings := range []Settings{{}, {SkipLines: new(3)}} {
		if got := mustRead(t, file, settings); got.skipped != 2 {
			t.Errorf("%d skipped with %v", got.skipped, settings.Values())
		}
	}
}

// Wherever a report's pages and the batches end, it gives the rows of the bare table.
func TestAReportReadsAsItsBareTable(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for round := range 40 {
		const header = "item,qty,note\n"
		title := pick("", "Stock\n\n", "Stock,,\nPrinted:,today,\n,,\n", "# Stock, May\n# \n")
		footer := pick("", "(7 rows)\n", "\nGenerated on Monday, by us\n", "\nPage 1,,\n", ",,\nSource: the till,,\n* provisional,,\n")
		bare, report, line := header, "", 0
		for range 1 + random.IntN(3) {
			var rows strings.Builder
			for range []int{2, 150, 4090}[round%3] + random.IntN(8) {
				line++
				fmt.Fprintf(&rows, "%s,%d,%s\n", pick("nail", "item", "Totality"), line, pick("", "qty", `"a, b"`))
			}
			bare, report = bare+rows.String(), report+title+header+rows.String()+pick("", "Total,1,\n")+footer
		}
		want, got := mustRead(t, inMemory("bare", []byte(bare)), Settings{}), mustRead(t, inMemory("report", []byte(report)), Settings{TotalsRow: "skip"})
		if !reflect.DeepEqual(got.rows, want.rows) || len(got.rejects) > 0 || len(want.rows) != line {
			t.Fatalf("%d rows of %d, with title %q and footer %q: %v", len(got.rows), line, title, footer, got.notes)
		}
	}
}
