package format

import (
	"reflect"
	"strings"
	"testing"

	"sluice/db/record"
)

func TestDialects(t *testing.T) {
	const plain = "item|qty / nail|4 / nut|5"
	check(t, []example{
		{name: "semicolons", data: "item;qty\nnail;4\nnut;5", want: plain},
		{name: "pipes and CR", data: "item|qty\rnail|4\rnut|5\r", want: plain},
		{name: "tabs and mixed line ends", data: "item\tqty\r\nnail\t4\nnut\t5\r", want: plain},
		{name: "sep line", data: "sep=:\r\nitem:qty\nnail:4\nnut:5", want: plain},
		{name: "long delimiter", data: "item||qty\nnail||4\nnut||5", want: plain, settings: Settings{Delimiter: "||"}},
		{name: "blank rows", data: "\nitem,qty\n\nnail,4\n  \n,\n\"\",\"\"\nnut,5\n,,,\n\n", want: plain},
		{name: "trailing separators", data: "item,qty,\nnail,4,\nnut,5,\n", want: plain},
		{name: "trailing separators in rows", data: "item,qty\nnail,4,\nnut,5,\n", want: plain},
		{name: "trailing separator in header", data: "item,qty,\nnail,4\nnut,5\n", want: plain},
		{name: "spaces", data: "item, qty\nnail, \"4\"\nnut , 5\n", want: plain},
		{name: "comments", data: "item,qty\n#a,\"b\nnail,4\nnut,5\n#", want: plain, settings: Settings{CommentLineMarker: "#"}},
		{name: "end-of-file mark", data: "item,qty\r\nnail,4\r\nnut,5\r\n\x1a", want: plain},
		{name: "aligned", data: "item      qty\nnail        4   \n nut        5\n", want: plain},
		{name: "aligned, with commas", data: "who        paid\nLee, Ann   1,5\nEk, Bo     2,5", want: "who|paid / Lee, Ann|1,5 / Ek, Bo|2,5"},
		{name: "aligned, with a hole", data: "a    b    c\nx    1    2\ny         3", want: "a|b|c / x|1|2 !3", settings: Settings{Delimiter: "spaces"}},
		{name: "wide spaces in one column", data: "note\nStop.  Go.\nRun.  Rest.", want: "note / Stop.  Go. / Run.  Rest."},
		{name: "text guards", data: "a,b,c\n=\"01\",\"=\"\"\"\"\",\"=\"\"a\"\"&\"\"b\"\"\"", want: `a|b|c / 01||="a"&"b"`},
		{name: "text guards kept", data: "a,b\n=\"01\",=1", want: `a|b / ="01"|=1`, settings: Settings{TextGuards: "keep"}},
		{name: "apostrophes as guards", data: "a,b,c\n'02134,'+1555,'=A1\n''=x,'1E5,'-", want: "a|b|c / 02134|+1555|=A1 / '=x|1E5|-"},
		{name: "apostrophes as text", data: "a,b,c\n'tis,'90s,'07\n'57 Chevy,',O'Neil", want: "a|b|c / 'tis|'90s|'07 / '57 Chevy|'|O'Neil"},
		{name: "a picture", data: "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", want: "error: a picture"},
		{name: "a photo", data: "\xff\xd8\xff\xe0\x00\x10JFIF\x00", want: "error: a picture"},
		{name: "not a bitmap", data: "BMI,age\n21,30", want: "BMI|age / 21|30"},
		{name: "paths", data: "a\tb\nC:\\new\t\\N", want: `a|b / C:\new|\N ?backslash_escapes`},
		{name: "a dump", data: "a\tb\n\"x\\ty\\\\\t\\N\np\\\tq\\\nr\t\\\\N", want: "a|b / \"x\ty\\|~ / p\tq\nr|\\N", settings: Settings{BackslashEscapes: "decode"}},
		{name: "a lone space is kept", data: "a,b\nx, y\np,q\nr,s", want: "a|b / x| y / p|q / r|s"},
		{name: "decimal commas", data: "a;b\n1,5;2,5\n3,5;4,5", want: "a|b / 1,5|2,5 / 3,5|4,5"},
		{name: "decimal commas without header", data: "1,5;2,5\n3,5;4,5", want: "c0|c1 / 1,5|2,5 / 3,5|4,5"},
		{name: "commas in names", data: "size, cm;cost, EUR\n1,5;2,5\n3,5;4,5", want: "size, cm|cost, EUR / 1,5|2,5 / 3,5|4,5"},
		{name: "lists in values", data: "id,tags\n1,a;b;c\n2,d;e;f\n3,g;h;i", want: "id|tags / 1|a;b;c / 2|d;e;f / 3|g;h;i"},
		{name: "lists without header", data: "1,x,a|b\n2,y,c|d", want: "c0|c1|c2 / 1|x|a|b / 2|y|c|d"},
		{name: "one column of lists", data: "tags\na;b\nc\nd;e;f\ng", want: "tags / a;b / c / d;e;f / g"},
		{name: "one column with commas", data: "amount\n1,5\n2,5", want: "amount !2 !3 ?skip_lines"},
		{name: "no delimiter", data: "amount\n1,5\n2,5", want: "amount / 1,5 / 2,5", settings: Settings{Delimiter: "none"}},
		{name: "null and empty", data: "a,b,c\n,\"\",x", want: "a|b|c / ~||x"},
		{name: "empty value in one column", data: "a\n\"\"\n\nx", want: "a /  / x"},
		{name: "null_string", data: "a,NA,c\n,\"NA\",NA", want: "a|NA|c / |~|~", settings: Settings{NullString: new("NA")}},
		{name: "backslash before a closing quote", data: "a,b\n\"C:\\dir\\\",x", want: `a|b / C:\dir\|x`},
		{name: "backslash escapes", data: "a,b\n\"x \\\"y\\\", \\\\ \\n\",z", want: `a|b / x "y", \ \n|z`},
		{name: "apostrophes", data: "a,b\n'tis,x\n'90s,y\n'z',w", want: "a|b / 'tis|x / '90s|y / 'z'|w"},
		{name: "single quotes", data: "a,b\n'x, y',z\np,q", want: "a|b / x, y|z / p|q"},
		{name: "inches", data: "a,b\n5\" nail,x\n\"Big\" Jim,y", want: `a|b / 5" nail|x / "Big" Jim|y`},
		{name: "unquoted tabs", data: "a\tb\n\"x\t1\ny\t2", want: `a|b / "x|1 / y|2`},
		{name: "undoubled quotes", data: "a,b\n\"say \"hi\" now\",x\np,q", want: "a|b / p|q !2"},
		{name: "unclosed quote", data: "a,b\n1,2\n\"x,3\n4,5", want: "error: opens on line 3 is never closed"},
		{name: "unclosed quote before another", data: "a,b\n\"x,3\n4,5\n\"y\",6", want: "error: opens on line 2"},
		{name: "saved delimiter is stale", data: "a;b\n1,5;2", want: `error: separated by ";"`, settings: Settings{Delimiter: ","}},
		{name: "brackets are not JSON", data: "[id],[name]\n1,x", want: "[id]|[name] / 1|x"},
		{name: "not Parquet", data: "PAR1,PAR2\nx,y", want: "PAR1|PAR2 / x|y"},
		{name: "empty", data: "", want: "error: is empty"},
		{name: "empty of a known type", data: "", want: "", settings: Settings{Type: CSV}},
		{name: "code fence", data: "```csv\nname\nnail\n```\n", want: "error: Markdown code fence"},
		{name: "web page", data: "<!DOCTYPE html>\n<p>Log in", want: "error: a web page"},
	})
}

func TestWhatIsLoadedAsWrittenButMayMeanMoreIsPointedOut(t *testing.T) {
	for data, want := range map[string]string{
		"a\tb\nx\\ny\t1":                     "backslash_escapes",
		"a\tb\nC:\\new\\data\t1":             "",
		"item qty\nnail 4\nnut 5":            "delimiter",
		"a    b    c\nx    1    2\ny      3": "delimiter",
		"full name\nAnn Lee\nBo Ek":          "",
		"Stock\nMay\nitem,kind\nnail,steel":  "skip_lines",
	} {
		got := ""
		for _, note := range mustRead(t, inMemory("data", []byte(data)), Settings{}).notes {
			if len(note.Remedies) > 0 {
				got += note.Option
			}
		}
		if got != want {
			t.Errorf("%q has notes on %q, want %q", data, got, want)
		}
	}
}

func TestTableShapes(t *testing.T) {
	check(t, []example{
		{name: "all text", data: "tree,leaf\noak,lobed", want: "tree|leaf / oak|lobed"},
		{name: "title", data: "Stock list\n\ntree,leaf\noak,lobed", want: "tree|leaf / oak|lobed"},
		{name: "title without a gap", data: "Stock list\ntree;leaf\noak;lobed", want: "tree|leaf / oak|lobed"},
		{name: "padded title", data: "Stock list,\n,\ntree,leaf\noak,lobed", want: "tree|leaf / oak|lobed"},
		{name: "title with a comma", data: "Stock, by kind\n\na;b;c\nx;y;1", want: "a|b|c / x|y|1"},
		{name: "details", data: "Stock\nFrom:,2026-01-01\nTo:,2026-02-01\n\na,b,c\nx,1,2\ny,3,4", want: "a|b|c / x|1|2 / y|3|4"},
		{name: "comment lines", data: "# Exported: today, noon\n# By: us\na,b\nx,1", want: "a|b / x|1"},
		{name: "group names", data: "Who,,Sums,\na,b,c,d\nx,y,1,2", want: "a|b|c|d / x|y|1|2"},
		{name: "number sign as a name", data: "#,name\n1,x", want: "#|name / 1|x"},
		{name: "index column", data: ",name\na,oak\nb,elm", want: "|name / a|oak / b|elm"},
		{name: "blank name above text", data: "a,,c\nx,y,z\np,q,r", want: "a||c / x|y|z / p|q|r"},
		{name: "blank name above a word for null", data: "a,,c\nx,y,unknown\np,q,1\nr,s,2", want: "a||c / x|y|unknown / p|q|1 / r|s|2"},
		{name: "no header", data: "4,elm\n5,ash", want: "c0|c1 / 4|elm / 5|ash"},
		{name: "no header, with a null", data: "4,NULL\n5,6\n7,8", want: "c0|c1 / 4|NULL / 5|6 / 7|8"},
		{name: "no header, with a word", data: "4,XL\n5,6\n7,8", want: "c0|c1 / 4|XL / 5|6 / 7|8"},
		{name: "years as names", data: "tree,2025,2026\noak,5,6", want: "tree|2025|2026 / oak|5|6"},
		{name: "dates as names", data: "tree,2026-01-31\noak,5", want: "tree|2026-01-31 / oak|5"},
		{name: "header refused", data: "oak,lobed\nelm,oval", want: "c0|c1 / oak|lobed / elm|oval", settings: Settings{Header: new(false)}},
		{name: "lines skipped", data: "\"open\nx,y\na,b\n1,2", want: "a|b / 1|2", settings: Settings{SkipLines: new(2)}},
		{name: "header counted", data: "title\na,b\n1,2", want: "a|b / 1|2", settings: Settings{SkipHeaderLines: new(2)}},
		{name: "titles counted", data: "title\n\na,b\n1,2", want: "a|b / 1|2", settings: Settings{SkipHeaderLines: new(2)}},
		{name: "header only", data: "a,b\n", want: "a|b"},
		{name: "repeated names", data: "tag,Tag,tag,tag_2,\np,q,r,s,t", want: "tag|Tag|tag|tag_2| / p|q|r|s|t"},
		{name: "ragged", data: "item,qty\nnail,4\nbolt,zinc,6\nnut", want: "item|qty / nail|4 !3 !4"},
		{name: "shifted into an empty field", data: "a,b\nx,1\ny,z,\nw,2", want: "a|b / x|1 / w|2 !3"},
		{name: "ragged allowed", data: "a,b\nx,1\ny,2,3\nz", want: "a|b / x|1 / y|2 / z|~", settings: Settings{AllowOptionalColumns: true, AllowExtraColumns: true}},
		{name: "units skipped", data: "a,b\n,kg\nx,1\ny,2", want: "a|b / x|1 / y|2", settings: Settings{SecondHeaderRow: "skip"}},
		{name: "no units to skip", data: "a,b\nw,n/a\nx,1\ny,2", want: "a|b / w|n/a / x|1 / y|2", settings: Settings{SecondHeaderRow: "skip"}},
		{name: "title above one column", data: "Stock\n\nqty\n1\n2", want: "qty / 1 / 2"},
		{name: "titles counted above data", data: "title\n\n1,2\n3,4", want: "c0|c1 / 1|2 / 3|4", settings: Settings{SkipHeaderLines: new(2)}},
		{name: "totals skipped", data: "a,b\nTotal,1\nx,2\nTotal,3\n,\n", want: "a|b / Total|1 / x|2", settings: Settings{TotalsRow: "skip"}},
	})
}

func TestDeclaredColumns(t *testing.T) {
	declared := Settings{Columns: columns("order_id", "qty")}
	counted := Settings{Columns: declared.Columns, SkipHeaderLines: new(1)}
	check(t, []example{
		{name: "reordered", data: "Qty,note,Order ID\n4,x,k9", want: "order_id|qty / k9|4", settings: declared},
		{name: "below a blank line", data: "\norder_id,qty\nk9,4", want: "order_id|qty / k9|4", settings: counted},
		{name: "by position", data: "ref,n\nk9,4", want: "order_id|qty / k9|4", settings: counted},
		{name: "no header", data: "k9,few\nk8,many", want: "order_id|qty / k9|few / k8|many", settings: declared},
		{name: "a title is the skipped line", data: "Stock\nk9,4\nk8,5", want: "order_id|qty / k9|4 / k8|5", settings: counted},
		{name: "moved and renamed", data: "qty,ref\n4,k9", want: `error: no column "order_id"`, settings: counted},
		{name: "too many", data: "a,b,c\n1,2,3", want: "error: do not line up", settings: counted},
		{name: "keys", data: `{"qty":4,"x":1}` + "\n" + `{"order_id":"k9"}`, want: "order_id|qty / ~|4 / k9|~", settings: declared},
		{name: "pointers", data: `{"a":{"b/c":[5,{"d":"x"}]}}`, want: "n|d|gone / 5|x|~", settings: Settings{Columns: []Column{
			{Name: "n", ElementAt: "/a/b~1c/0"}, {Name: "d", ElementAt: "/a/b~1c/1/d"}, {Name: "gone", ElementAt: "/a/z"},
		}}},
	})
	got := mustRead(t, inMemory("data", []byte("a,b\n1,2")), Settings{DefaultTimezone: "Asia/Tokyo", Columns: []Column{
		{Name: "b", Type: record.Timestamp, Format: "%s", Timezone: "UTC"}, {Name: "a"},
	}})
	if want := []record.Field{{Name: "b", Type: record.Timestamp, Format: "%s", Timezone: "UTC"}, {Name: "a", Timezone: "Asia/Tokyo"}}; !reflect.DeepEqual(got.fields, want) {
		t.Errorf("fields = %v", got.fields)
	}
}

func TestCharsets(t *testing.T) {
	check(t, []example{
		{name: "UTF-8 mark", data: "\xEF\xBB\xBF\"sku\",qty\nk9,2", want: "sku|qty / k9|2", settings: Settings{Charset: "Shift_JIS"}},
		{name: "UTF-8 mark before JSON", data: "\xEF\xBB\xBF{\"a\":1}", want: "a / 1"},
		{name: "UTF-16 mark", data: "\xFF\xFEa\x00\n\x00\xe9\x00", want: "a / é"},
		{name: "UTF-16 without a mark", data: "a\x00\n\x00b\x00", want: "error: in.parser.charset: UTF-16LE"},
		{name: "broken UTF-16", data: "\xFF\xFEa\x00\n\x00\x00\xd8b\x00", want: "error: line 2"},
		{name: "Windows-1252", data: "a\n\x80\xe9", want: "a / €é", settings: Settings{Charset: "cp1252"}},
		{name: "Shift_JIS", data: "a|b\n\x83\x7c|\x95\x5c", want: "a|b / ポ|表", settings: Settings{Charset: "Shift_JIS"}},
		{name: "invalid Shift_JIS", data: "a\nb\n\x81 ", want: "error: line 3", settings: Settings{Charset: "Shift_JIS"}},
		{name: "invalid Shift_JIS that spells U+FFFD in UTF-16", data: "a\nb\n\xfd\xff", want: "error: line 3 has bytes", settings: Settings{Charset: "Shift_JIS"}},
		{name: "invalid EUC-JP that spells it in UTF-8", data: "a\n\xef\xbf\xbd\n", want: "error: line 2 has bytes", settings: Settings{Charset: "EUC-JP"}},
		{name: "a replacement character as data", data: "a\n\uFFFD", want: "a / \uFFFD"},
		{name: "invalid UTF-8, late", data: strings.Repeat("é語\r\n", 100_000) + "\xe9x", want: "error: line 100001 "},
		{name: "cut-off UTF-8", data: "a\n\xe8\xaa", want: "error: line 2"},
	})
}

func TestRejectKeepsLineAndText(t *testing.T) {
	got := mustRead(t, inMemory("stock.csv", []byte("a,b\n\"x\r\ny\",1\n\"p\"\"q\",2,3\r\n")), Settings{})
	if r := got.rejects[0]; r.File != "stock.csv" || r.Line != 4 || r.Record != `"p""q",2,3` || !strings.Contains(r.Cause, "3 fields") {
		t.Errorf("reject = %+v", r)
	}
}

func TestUnnamedColumnAppearsWithItsFirstValue(t *testing.T) {
	got := mustRead(t, inMemory("data", []byte("a,b,\n"+strings.Repeat("x,1,\n", 5000)+"y,2,late\n")), Settings{})
	if last := got.rows[5000]; len(last) != 3 || last[2].Text != "late" {
		t.Errorf("last row = %v", last)
	}
}

func TestSavedSettingsSuitTheNextFile(t *testing.T) {
	for first, next := range map[string]string{
		"Stock\n\na,b\nx,1":  "a,b\ny,2",
		"a,b\nx,1":           "Stock\nMay\n\na,b\ny,2",
		"a\tb\n\"x\t1":       "a\tb\n\"y\"\t2",
		`{"data":[{"a":1}]}`: `{"data":[{"a":"y","b":2}]}`,
	} {
		saved := mustRead(t, inMemory("first", []byte(first)), Settings{}).saved
		if got := mustRead(t, inMemory("next", []byte(next)), saved); got.String() != "a|b / y|2" {
			t.Errorf("after %q got %q", first, got)
		}
	}
}
