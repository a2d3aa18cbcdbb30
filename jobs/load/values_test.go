package load

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sluice/connectors"
	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load/filter"
)

func TestOneFileIntoANewTable(t *testing.T) {
	s := newShop(t)
	for _, c := range []struct{ text, want, log string }{
		{"locker\n0420\n7\n0", "locker:string; 0420; 7; 0", "has a leading zero"},
		{`{"ref":9100000000000000001,"in":[9100000000000000003,1.50]}`, "ref:long in:json; 9100000000000000001 [9100000000000000003,1.50]", ""},
		{`{"n":"12","at":"2026-09-21T14:13:20Z","no":null}`, "n:string at:timestamp no:; 12 2026-09-21 14:13:20 ∅", ""},
		{"due\n05/06/2027\n19/06/2027", "due:date; 2027-06-05; 2027-06-19", "Column due is read with the day first"},
		{"due\n05/06/2027", "due:string; 05/06/2027", `"05/06/2027" may be 2027-06-05 or 2027-05-06, and no value settles it.` + "\n  Read the day first: set out.date_order: dmy"},
		{"a;b\n1.234;1,5\n2;1.000", "a:string b:double; 1.234 1.5; 2 1000.0", "set out.number_format"},
		{"n,region\n1,NA\nN/A,EU\n\"\",\"\"", "n:long region:string; 1 NA; ∅ EU", "Column n has 1 null marker"},
		{"tag,Tag,tag,tag_2,\np,q,r,s,t", "tag:string tag_3:string tag_4:string tag_2:string c5:string; p q r s t", `"Tag" is tag_3, "tag#2" is tag_4`},
		{" Größe (m) ,名前,_rowid_,Time\na,b,c,d", "größe__m_:string 名前:string _rowid__:string time_:string; a b c d", `so " Größe (m) " is größe__m_`},
		{"a,b\n", "a: b:", ""},
		{"paid\n-$4.50\n$7", "paid:double; -4.5; 7.0", "holds amounts in $"},
		{`{"a":1,"b":"2"}` + "\n" + `{"a":"3","b":"4"}`, "a:string b:string; 1 2; 3 4", `"3" on line 2 is stored as text in the file.` + "\n  Load it as whole numbers: set out.column_options.a.type: long"},
		{`{"a":"1.5"}`, "a:string; 1.5", "is stored as text in the file.\n  Load it as decimal numbers"},
		{`{"a":NaN,"b":[NaN]}` + "\n" + `{"a":1.5,"b":[-Infinity]}`, "a:double b:json; ∅ [null]; 1.5 [-9e999]", "NaN is read as null"},
		{"a,b\n\"1,200\",\"1,001.5\"\n2,3", "a:long b:double; 1200 1001.5; 2 3.0", `"1,200" is 1200, as the rest of the file suggests`},
		{"a,b\n\"1,200\",1\n2,3", "a:string b:long; 1,200 1; 2 3", "set out.number_format"},
		{"kg\tversion\n1,200\t1.5\n2\t3\n", "kg:string version:double; 1,200 1.5; 2 3.0", "set out.number_format"},
		{"kg\tn\n" + strings.Repeat("1,250\t1\n0\t1\n", 5), "kg:string n:long" + strings.Repeat("; 1,250 1; 0 1", 5), "set out.number_format"},
		{"n\tk\n" + strings.Repeat("2,010\t1\n776\t1\n", 5), "n:long k:long" + strings.Repeat("; 2010 1; 776 1", 5), "commas between thousands"},
		{"isbn,n\n=\"0123\",1\n=\"456\",2", "isbn:string n:long; 0123 1; 456 2", "set in.parser.text_guards: keep"},
		{"a\tb\n12.000\t0,25\n5\t3", "a:string b:double; 12.000 0.25; 5 3.0", "set out.number_format"},
		{"d\n1/15/26", "d:string; 1/15/26", "Read it as 2026-01-15: set out.date_order: mdy"},
		{"d\n15.01.26", "d:string; 15.01.26", "Read it as 2026-01-15: set out.date_order: dmy"},
		{"Unit Price,b\n#DIV/0!,x\n5,y", "unit_price:long b:string; ∅ x; 5 y", "1 null marker"},
	} {
		s.fresh()
		s.load(Request{}, c.text)
		s.holds(c.want)
		s.logged(c.log)
	}
}

func TestALateValueSettlesTheWholeColumn(t *testing.T) {
	s := newShop(t)
	for _, c := range []struct {
		early, late, want string
		passes            int
	}{
		{"8.50", "XL", "v:string" + many("; 8.50") + "; XL", 2},
		{"1", "1.5", "v:double" + many("; 1.0") + "; 1.5", 1},
		{"05/06/2027", "06/19/2027", "v:date" + many("; 2027-05-06") + "; 2027-06-19", 2},
		{"NA", "7", "v:long" + many("; ∅") + "; 7", 2},
		{"", "7", "v:long" + many("; ∅") + "; 7", 1},
		{"7", `"1,234,567"`, "v:long" + many("; 7") + "; 1234567", 1},
	} {
		s.fresh()
		drop := out(Output{ColumnOptions: map[string]ColumnOption{"k": {Drop: true}}})
		s.load(drop, "v,k\n"+many(c.early+",k\n")+c.late+",k\n")
		s.holds(c.want)
		if s.passes != c.passes {
			t.Errorf("%s then %s took %d passes", c.early, c.late, s.passes)
		}
	}
}

func TestDifferentTextsStayDifferentWhereverTheyAre(t *testing.T) {
	s := newShop(t)
	for _, c := range []struct {
		values []string
		want   record.Type
	}{
		{[]string{"17.1", "2.5", "17.10"}, record.String},
		{[]string{"17.10", "2.5", "17.1"}, record.String},
		{[]string{"2.5", "17.1", "3", "17.10"}, record.String},
		{[]string{"2.50", "17.1", "3", "17.100"}, record.String},
		{[]string{"17.1", "12", "8.50", "3.25"}, record.Double},
	} {
		s.fresh()
		s.load(Request{}, "v\n"+strings.Join(c.values, "\n"+many("4.75\n")))
		if got := s.grid().Columns[0].Type; got != c.want {
			t.Errorf("%q became a %s", c.values, got)
		}
	}
}

func TestAMergeKeyIsNeverGuessedToBeADouble(t *testing.T) {
	s := newShop(t)
	merge := out(Output{Mode: record.Merge, MergeKeys: []string{"version"}})
	s.load(merge, "Version,n\n17.1,1")
	s.logged("is in a merge key")
	s.load(merge, "Version,n\n17.10,2")
	s.holds("version:string n:long; 17.1 1; 17.10 2")
}

func TestAColumnsCurrencyHoldsForLaterLoads(t *testing.T) {
	s := newShop(t)
	s.load(Request{}, "paid\n$4")
	s.load(Request{}, "paid\n$4.50")
	s.fails(Request{}, "paid\n€3", "is not in $")
	s.holds("paid:double; 4.0; 4.5")
}

func TestEqualFilesInDifferentPartitionsAreDifferentRows(t *testing.T) {
	s := newShop(t)
	on := func(day string) format.File { return file("day="+day+"/part.csv", "n\n1") }
	s.load(Request{Files: []format.File{on("1"), on("2")}})
	s.load(Request{Files: []format.File{on("3")}})
	if _, err := s.try(Request{Files: []format.File{on("2")}}); err == nil {
		t.Error("a partition was loaded twice")
	}
	s.holds("n:long day:long; 1 1; 1 2; 1 3")
}

func TestOneFilesNumberFormatChangesNoValueOfAnother(t *testing.T) {
	s := newShop(t)
	for _, pair := range [][2]string{{"k,kg\nx,1.234", "k;kg\ny;1,5"}, {"k;kg\nx;1,234", "k,kg\ny,8.50"}} {
		s.fails(Request{Files: files(pair[0])}, pair[1], "different formats", "234\" on line 2", "its own number format")
		s.fails(Request{Files: files(pair[1])}, pair[0], "different formats")
	}
	s.load(Request{}, "k;kg\nx;1.234", "k;kg\ny;1,5", "k,kg\nz,7")
	s.holds("k:string kg:double; x 1234.0; y 1.5; z 7.0")
}

func TestAnEarlyMisfitStartsOverAtOnce(t *testing.T) {
	s := newShop(t)
	const rest = 100_000
	parsed := 0
	count := func(b *record.Batch) { parsed += b.Len() }
	s.load(Request{Amend: count}, "day,n\n"+many("05/06/2027,1\n")+strings.Repeat("06/19/2027,1\n", rest))
	if rows := manyRows + rest; s.passes != 2 || parsed > rows*3/2 {
		t.Errorf("%d passes parsed %d rows, of %d", s.passes, parsed, rows)
	}
	s.holds("day:date n:long" + many("; 2027-05-06 1") + strings.Repeat("; 2027-06-19 1", rest))

	// A second misfit, too late for that, still settles its whole column.
	s.fresh()
	s.load(Request{}, "day,n\n"+many("05/06/2027,1\n")+strings.Repeat("06/19/2027,1\n", rest)+"06/20/2027,x")
	s.says(s.show()[:40], "day:date n:string")
}

func TestAppendingKeepsTypesAndFormats(t *testing.T) {
	s := newShop(t)
	s.load(Request{}, "\xEF\xBB\xBF\"sku\",qty,due,note\nk9,2,19/06/2027,")
	s.load(Request{}, "Due,qty,sku,note,new\n01/02/2027,2.5,007,1,true\n2027-03-04,3,8,,false")
	s.holds("sku:string qty:double due:date note:long new:boolean; k9 2.0 2027-06-19 ∅ ∅; 007 2.5 2027-02-01 1 true; 8 3.0 2027-03-04 ∅ false")
	s.fails(Request{}, "sku,due\nx,06/19/2027", "f1.csv, line 2, column due", "out.date_order: mdy")
	s.fails(Request{}, "sku,note\nx,0420", `"0420"`, "out.stop_on_invalid_record: false")
	if !s.offers(fault.MakeColumnText) {
		t.Errorf("no change of type among %v", fault.RemediesOf(s.failure))
	}
}

func TestALongThatADoubleWouldChangeStaysALong(t *testing.T) {
	s := newShop(t)
	s.load(Request{}, "n\n9007199254740993")
	s.fails(Request{}, "n\n1.5", "a long column cannot hold 1.5")
	s.load(Request{SkipInvalid: true}, "n\n1.5\n2")
	s.holds("n:long; 9007199254740993; 2")
}

func TestAnAmbiguousValueInATypedColumnWaitsForTheRest(t *testing.T) {
	s := newShop(t)
	s.load(Request{}, "d\n2027-01-01")
	s.fails(Request{}, "d\n01/02/2027", "may be 2027-02-01 or 2027-01-02")
	s.load(Request{}, "d\n"+many("01/02/2027\n")+"13/02/2027")
	s.holds("d:date; 2027-01-01" + many("; 2027-02-01") + "; 2027-02-13")
}

func TestColumnOptions(t *testing.T) {
	s := newShop(t)
	options := map[string]ColumnOption{
		"zip_code": {Type: record.String}, "N": {Type: record.Long, Name: "Count"}, "secret": {Drop: true},
		"at": {Format: "%d.%m.%y %Hh", Timezone: "Asia/Tokyo"},
	}
	s.load(out(Output{ColumnOptions: options, NumberFormat: record.DecimalPoint}), "Zip Code,N,n,secret,at\n12345,007,\"1,234\",x,21.09.26 09h")
	s.holds("zip_code:string count:long n:long at:timestamp; 12345 7 1234 2026-09-21 00:00:00")
	mistyped := out(Output{ColumnOptions: map[string]ColumnOption{"zip_cod": {Type: record.String}}})
	s.fails(mistyped, "Zip Code,n\n1,2", `no column "zip_cod"`, "it has zip_code, n")
	// Declaring text does not make the table's long column lenient.
	s.fails(out(Output{ColumnOptions: map[string]ColumnOption{"count": {Type: record.String}}}), "count\n007", "would not stay as written")
	mistyped.Source = "saved"
	s.load(mistyped, "n\n2")
	s.logged(`The field "zip_cod" has column options`)
}

func TestAFieldKeepsItsColumn(t *testing.T) {
	s := newShop(t)
	s.load(Request{}, `{"Name":"upper","name":1}`)
	s.load(Request{}, many(`{"NAME":"caps"}`+"\n")+`{"name":2}`+"\n"+`{"Name":"late"}`)
	s.holds("name_2:string name:long name_3:string; upper 1 ∅" + many("; ∅ ∅ caps") + "; ∅ 2 ∅; late ∅ ∅")

	s.fresh()
	s.load(Request{}, "Order ID,a,a\n1,x,y", "A,order_id,A\nz,2,w")
	s.holds("order_id:long a:string a_2:string; 1 x y; 2 z w")

	s.fresh()
	s.load(Request{Records: true}, `{"Id":1}`, `{"id":2}`)
	s.holds("id_2:long id:long; 1 ∅; ∅ 2")
}

func TestAConnectorsShape(t *testing.T) {
	s := newShop(t)
	r := Request{Records: true, Shape: connectors.Shape{TimeField: "at", Fields: []record.Field{
		{Name: "id", Type: record.String}, {Name: "price", Type: record.Double}, {Name: "at", Type: record.Timestamp},
	}}}
	s.load(r)
	s.holds("id:string price:double at:timestamp")
	r.Filters = []filter.Spec{{Type: "remove_columns", Remove: []string{"rare"}}}
	s.load(r, `{"more":true,"at":"1970-01-01T01:00:00+00:30","price":"19.90","id":7}`, "")
	s.holds("id:string price:double at:timestamp more:boolean; 7 19.9 1970-01-01 00:30:00 true @1800")
}

func TestAConnectorsJSONValuesStayAsTheyAre(t *testing.T) {
	s := newShop(t)
	r := Request{Records: true, Shape: connectors.Shape{Fields: []record.Field{{Name: "j", Type: record.JSON}, {Name: "s", Type: record.String}}}}
	r.Output.ColumnOptions = map[string]ColumnOption{"s": {Type: record.JSON}}
	s.load(r, `{"j":"","s":"[1]"}`, `{"j":"{\"a\":1}"}`, `{"j":" N/A"}`, `{"j":{"a":""}}`, `{"j":null}`)
	s.holds(`j:json s:json; "" [1]; "{\"a\":1}" ∅; " N/A" ∅; {"a":""} ∅; ∅ ∅`)
}

func TestFiltersRunBeforeConversion(t *testing.T) {
	s := newShop(t)
	r := Request{SkipInvalid: true, Filters: []filter.Spec{
		{Type: "expand_json", JSONColumnName: "j", ExpandedColumns: []record.Field{{Name: "buyer.zip", Type: record.Long}}},
		{Type: "add_time", ToColumn: &filter.ToColumn{Name: "time"}, FromValue: &filter.FromValue{Value: "60"}},
	}}
	s.load(r, `{"j":{"buyer":{"zip":"42"}}}`+"\n"+`{"j":"{"}`)
	s.holds("buyer_zip:long; 42 @60")
	if len(s.rejects) != 1 || s.rejects[0].File != "f1.jsonl" {
		t.Errorf("rejects = %v", s.rejects)
	}
	s.fails(r, "k\n1", `the expand_json filter names the field "j"`)
}

// Skipped padding rows move the ends of batches, and must move nothing else.
func TestTheTableDoesNotDependOnWhereBatchesEnd(t *testing.T) {
	s, random := newShop(t), rand.New(rand.NewPCG(5, 6))
	names := []string{"a", "A", "a_2", "time", "b"}
	values := []string{"1", "2.5", "1790000001", "1790000001000", "null", `""`, `"NA"`, `"x"`, `"01/02/2024"`, `"13/02/2024"`, `"2024-01-02T03:04:05Z"`, "[]"}
	fullBatch := `,"pad":"` + strings.Repeat("x", 600<<10) + `"`
	for round := range 40 {
		var together, apart strings.Builder
		first := ""
		for row := range 2 + random.IntN(3) {
			object := fmt.Sprintf(`{"row":%d`, row)
			for _, i := range random.Perm(len(names))[:1+random.IntN(3)] {
				object += fmt.Sprintf(",%q:%s", names[i], values[(i*2+random.IntN(2+round%8))%len(values)])
			}
			if row == 0 && round%2 == 1 {
				first = object + `,"pad":""}`
				continue
			}
			together.WriteString(object + `,"pad":""}` + "\n")
			apart.WriteString(object + fullBatch + "}\n")
		}
		r := Request{SkipInvalid: true, InferTime: round%3 == 0, Output: Output{ColumnOptions: map[string]ColumnOption{"pad": {Drop: true}}}}
		result := func(text string) string {
			s.fresh()
			if first != "" {
				s.load(r, first)
			}
			_, err := s.try(r, text)
			return fmt.Sprint(s.show(), len(s.rejects), err != nil)
		}
		if want, got := result(together.String()), result(apart.String()); got != want {
			t.Fatalf("%s\n%sin one batch: %s\nin many:      %s", first, &together, want, got)
		}
	}
}
