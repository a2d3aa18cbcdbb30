package load

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
)

func TestModes(t *testing.T) {
	s := newShop(t)
	for _, c := range []struct {
		mode       record.Mode
		text, want string
	}{
		{record.Append, "a,c\n2,y", "a:long b:string c:string; 1 x ∅; 2 ∅ y"},
		{record.Replace, "a,c\nz,y", "a:string c:string; z y"},
		{record.Replace, "a,c\n", "a: c:"},
		{record.ReplaceOnNewData, "a,c\nz,y", "a:string c:string; z y"},
		{record.ReplaceOnNewData, "a,c\n", "a:long b:string; 1 x"},
		{record.ReplaceOnNewData, "", "a:long b:string; 1 x"},
		{record.Truncate, "a,c\n2,y", "a:long b:string c:string; 2 ∅ y"},
		{record.Append, "", "a:long b:string; 1 x"},
	} {
		s.fresh()
		s.load(Request{}, "a,b\n1,x")
		s.load(out(Output{Mode: c.mode}), c.text)
		s.holds(c.want)
	}
}

func TestOnlyACleanReadEmptiesATable(t *testing.T) {
	s, replace := newShop(t), out(Output{Mode: record.Replace})
	s.load(Request{}, "a,b\n1,x")
	s.fails(replace, "", "f1.csv is empty")
	replace.Parser.Type = format.CSV
	s.fails(replace, "\n\n", "f1.csv is empty")
	s.load(Request{Output: replace.Output, Files: []format.File{file("none.json", "[]")}})
	s.holds("")
	s.load(Request{}, "a,b\n1,x")
	s.load(Request{Output: replace.Output, Records: true}, "")
	s.holds("")
}

func TestMerge(t *testing.T) {
	s, merge := newShop(t), out(Output{Mode: record.Merge, MergeKeys: []string{"Order ID"}, RepeatedKeys: LastOfRepeats})
	s.load(merge, "Order ID,v,time\n1,a,1700000000\n2,b,1700000000")
	entry := s.load(merge, "order_id,v\n2,c\n3,d\n2,e")
	s.holds("order_id:long v:string; 1 a @1700000000; 2 e @1700000000; 3 d")
	if entry.Counts.Changed != 1 || entry.Counts.Skipped != 1 {
		t.Errorf("entry = %+v", entry)
	}
	s.fails(merge, "order_id,v\n,c", "line 2, column order_id: a merge key cannot be null")
	s.fails(merge, "order_no,v\n1,c", "merge_keys", `did you mean "order_no"`)
	s.fails(merge, "{}", "merge_keys")
	merge.Records = true
	s.load(merge)

	s.fresh()
	s.load(out(Output{Mode: record.Merge, MergeKeys: []string{"k"}}), "k,v\nNA,a\n"+many("1,b\n")+"EU,c")
	s.holds("k:string v:string; NA a; 1 b; EU c")
}

func TestMergingSeveralFilesEmptiesNoColumn(t *testing.T) {
	s, merge := newShop(t), out(Output{Mode: record.Merge, MergeKeys: []string{"id"}})
	s.load(merge, "id,a,b\n1,x,y\n2,x,y")
	s.load(merge, "id,a\n1,p", "A,new,ID\nq,n,2", "")
	s.holds("id:long a:string b:string new:string; 1 p y ∅; 2 q y n")
	merge.Files = []format.File{file("prices.csv", "id,a\n1,r")}
	s.fails(merge, "id,b\n2,s", "prices.csv lacks the column b", "one at a time")
}

func TestAnExportIsNotReadWithTheTablesDecimalComma(t *testing.T) {
	s := newShop(t)
	s.load(Request{}, "n;k\n1,5;a")
	s.fails(Request{}, "n,k,time\n1.234,b,1790000000", `"1.234" may be 1.234 or 1234`, "out.number_format")
	s.load(Request{}, "n,k,time\n1.234,b,1790000000\n1.5,c,1790000000")
	s.load(Request{}, "n;k\n1.234;d")
	s.holds("n:double k:string; 1.5 a; 1.234 b; 1.5 c; 1234.0 d")
}

func TestInvalidRows(t *testing.T) {
	s := newShop(t)
	const ragged = "item,qty\nnail,4\nbolt,zinc,6\nnut"
	s.fails(Request{}, ragged, "f1.csv, line 3")
	err := s.failure
	if remedy := fault.RemediesOf(err)[0]; remedy.Settings[0].Key != "out.stop_on_invalid_record" || s.offers(fault.MakeColumnText) {
		t.Errorf("remedy %v in %v", remedy, err)
	}
	skip := Request{SkipInvalid: true}
	if entry := s.load(skip, ragged); entry.Counts != (record.Counts{Read: 3, Loaded: 1, Rejected: 2}) {
		t.Errorf("counts = %+v", entry.Counts)
	}
	s.fails(skip, "item,qty\nnail,some", "Every row is invalid", `"some" is not a long`)

	// The second pass must not list the reject again.
	s.load(skip, "item,qty,size\nx,some,8.50\n"+many("y,1,8.50\n")+"z,2,XL")
	want := []record.Reject{{File: "f1.csv", Line: 2, Column: "qty", Cause: `"some" is not a long`, Record: `{"item":"x","qty":"some","size":"8.50"}`}}
	if !reflect.DeepEqual(s.rejects, want) || s.passes != 2 {
		t.Errorf("rejects = %v after %d passes", s.rejects, s.passes)
	}
}

func TestTheSameLoadCommitsOnce(t *testing.T) {
	s := newShop(t)
	first, again := s.load(Request{LoadID: "x"}, "a\n1"), s.load(Request{LoadID: "x"}, "a\n1")
	s.holds("a:long; 1")
	if first.ID != again.ID || first.Counts != again.Counts {
		t.Errorf("%+v, then %+v", first, again)
	}
}

func TestAFileIsNotAppendedTwiceUnasked(t *testing.T) {
	s := newShop(t)
	s.load(Request{}, "a\n1", "a\n2", "a\n", "a\n")
	s.fails(Request{}, "a\n2", "job 1", "f2.csv", "out.force: true")
	err := s.failure
	if remedy := fault.RemediesOf(err)[0]; fault.KindOf(err) != fault.Unconfirmed || remedy.Settings[0].Key != "out.force" || !remedy.Once {
		t.Errorf("remedy %v in %v", remedy, err)
	}
	s.fails(Request{Files: files("a\n3")}, "a\n3", "in this load")
	s.load(out(Output{Force: true}), "a\n2")
	s.holds("a:long; 1; 2; 2")
	s.load(out(Output{Mode: record.Replace}), "a\n2")
	s.load(Request{}, "a\n1")
	s.holds("a:long; 2; 1")
}

func TestAnIncrementalFileSourceLoadsEachFileOnce(t *testing.T) {
	s, r := newShop(t), Request{SkipHeld: true}
	s.load(r, "a\n1")
	s.load(r, "a\n1", "a\n2")
	s.logged("Passed over 1 file")
	s.fails(r, "a\n33", "Changed since it was loaded", "f1.csv", "out.skip_changed_files: true")
	r.Output.SkipChangedFiles = true
	s.load(r, "a\n1", "a\n33")
	s.logged("! Changed since it was loaded, and not loaded again")
	s.holds("a:long; 1; 2")
	r.Output.Mode = record.Replace
	for range 2 {
		s.load(r, "a\n1", "a\n2", "a\n4")
		s.holds("a:long; 4")
	}
}

func TestOnlyTheNewRowsOfAGrownFileAreAppended(t *testing.T) {
	s, r := newShop(t), Request{SkipHeld: true, SkipInvalid: true}
	long := "n\n" + strings.Repeat("1\n", 5000)
	for _, c := range []struct {
		first string
		added []string
		rows  int64
	}{
		{"n,s\n1,\"a\nb\"\n\n1,c,d\n1,a\n", []string{"1,a\n", "\n2,\"b\nc\"\n"}, 4},
		{"n\r\n1", []string{"\r\n1", "\r\n2"}, 3},
		{"{\"n\":1}\n", []string{"{\"n\":1}\n", "{\"n\":2}\n"}, 3},
		{long, []string{"1\n", "2\n"}, 5002},
	} {
		s.fresh()
		text := c.first
		entry := s.load(r, text)
		for _, added := range c.added {
			text += added
			if entry = s.load(r, text); entry.Counts.Loaded != 1 || entry.Counts.Rejected != 0 {
				t.Errorf("adding %q counts %+v", added, entry.Counts)
			}
		}
		if entry = s.load(r, text); entry.RowsAfter != c.rows {
			t.Errorf("after %q the table has %d rows", c.added, entry.RowsAfter)
		}
	}
	for first, next := range map[string]string{
		"n\n1": "n\n12\n", "n\n1\n": "n\n1\n2", "n\n1\n2\n": "n\n1\n3\n4\n",
		"{\"items\":[{\"n\":1},{\"n\":2},{\"n\":3}]}\n": "{\"items\":[{\"n\":1},{\"n\":2},{\"n\":3}]}\n{\"items\":[{\"n\":4}]}\n",
	} {
		s.fresh()
		named := func(text string) []format.File { return []format.File{file("f", text)} }
		before := s.load(Request{SkipHeld: true, Files: named(first)})
		if after, err := s.try(Request{SkipHeld: true, Files: named(next)}); !StoppedBy(err, HeldFile) {
			t.Errorf("from %q to %q: %+v, then %+v and %v", first, next, before.Counts, after.Counts, err)
		}
	}
}

// numbers is a file of one column.
func numbers(from, to int) string {
	text := []byte("n\n")
	for n := from; n < to; n++ {
		text = fmt.Appendln(text, n)
	}
	return string(text)
}

func TestFilesThatShareTheirRowsAsk(t *testing.T) {
	s := newShop(t)
	long := "n\n" + strings.Repeat("1\n", 5000)
	for _, texts := range [][]string{
		{"n\n1\n2\n", "n\n7\n", "n\n1\n2\n3\n"},
		{"n\n1\n2\n3\n", "n\n1\n4\n", "n\r\n1\r\n2"},
		{"n\n1\n2\n", "n\r\n1\r\n2\r\n"},
		{"s,n\na,10\nb,25\nTotal,35\n", "s,n\na,10\nb,25\nc,7\nTotal,42\n"},
		{long + "2\n", long},
		{"n\n1\n", "n\n1\n2\n"},
		{"n\n3\n2\n1\n", "n\n5\n4\n3\n2\n1\n"},
		{numbers(0, 100), numbers(94, 200)},
		{numbers(0, 4), numbers(4, 9), numbers(8, 12)},
		{numbers(0, 2*mostSampled), numbers(mostSampled/2, 2*mostSampled+9)},
	} {
		for _, r := range []Request{{}, {SkipHeld: true}, out(Output{Mode: record.Replace})} {
			s.fresh()
			if _, err := s.try(r, texts...); !StoppedBy(err, HeldFile) {
				t.Errorf("%.30q with %+v ends in %v", texts, r.Output, err)
			}
		}
		s.says(s.dryRun(Request{}, texts...).Effect.Refusal, "rows in common")
		s.load(out(Output{Mode: record.Append}), texts...)
	}

	s.fresh()
	s.load(Request{}, "n\n1\n2\n", "n\n1\n3\n4\n", "n\n12\n", "n\n")
	s.holds("n:long; 1; 2; 1; 3; 4; 12")
	later := Request{Files: []format.File{file("another name.csv", "n\n1\n2\n5\n")}}
	if _, err := s.try(later); !StoppedBy(err, HeldFile) {
		t.Errorf("a longer version of a file that the table holds ends in %v", err)
	}
	later.Output.Mode = record.Append
	if _, err := s.try(later); err != nil {
		t.Errorf("a history of snapshots ends in %v", err)
	}
}

func TestRowsThatAreEqualByChanceAreNoLaterExport(t *testing.T) {
	s, random := newShop(t), rand.New(rand.NewPCG(1, 2))
	answers := func() string {
		text := "answer,region\n"
		for range 500 {
			text += fmt.Sprintf("%t,%d\n", random.IntN(2) == 0, random.IntN(4))
		}
		return text
	}
	s.load(Request{}, answers())
	s.load(Request{}, answers(), answers())
	if entry := s.load(Request{}, answers(), answers()); entry.RowsAfter != 2500 {
		t.Errorf("the table has %d rows", entry.RowsAfter)
	}
}

func TestAFileThatHasGrownHidesNoOtherRisk(t *testing.T) {
	s, r := newShop(t), Request{SkipHeld: true}
	s.load(r, numbers(0, 20))
	if _, err := s.try(r, numbers(0, 21), "n\n99\n"+numbers(0, 20)[2:]); !StoppedBy(err, HeldRows) {
		t.Errorf("a later export beside it ends in %v", err)
	}

	s.fresh()
	r.Output = mergeOn("handle").Output
	s.load(r, "handle,title\ncup,Cup\n")
	grown := "handle,title\ncup,Cup\ncup,\n"
	s.says(s.dryRun(r, grown).Effect.Refusal, "in rows that differ")
	s.fails(r, grown, "in rows that differ")
}

func TestALaterExportOfTheSameListAsksWhatToDo(t *testing.T) {
	s := newShop(t)
	// export lists the newest order first, and has the older ones paid.
	export := func(oldest, newest, paid int) string {
		text := []byte("id,paid\n")
		for id := newest; id >= oldest; id-- {
			text = fmt.Appendf(text, "%d,%t\n", id, id <= paid)
		}
		return string(text)
	}
	for _, c := range []struct{ first, later, held string }{
		{export(1, 2, 0), export(1, 3, 0), "2 rows"},
		{export(1, 20, 15), export(1, 30, 25), "15 rows"},
		{export(1, 9000, 0), export(3001, 12000, 0), "6,000 rows"},
		{"id\n1\n2\n", `{"id":3,"new":true}` + "\n" + `{"id":2}` + "\n" + `{"id":1}`, "2 rows"},
		{"s,n\na,10\nb,25\nTotal,35\n", "s,n\na,10\nb,25\nc,7\nTotal,42\n", "2 rows"},
		{numbers(0, 300) + numbers(0, 100)[2:], numbers(900, 999) + numbers(0, 300)[2:] + numbers(0, 100)[2:], "400 rows"},
		{export(1, 20, 0), export(11, 40, 0), "10 rows"},
		{export(1, 3*comparedAtEachEnd, 0), export(3*comparedAtEachEnd-5, 3*comparedAtEachEnd+50, 0), "6 rows"},
		{numbers(0, 3*comparedAtEachEnd), numbers(3*comparedAtEachEnd-6, 3*comparedAtEachEnd+50), "6 rows"},
		{numbers(0, 100), numbers(95, 200), "5 rows"},
		{numbers(0, 4), numbers(3, 7), "1 row"},
		{export(1, 30, 0), export(29, 60, 0), "2 rows"},
		{numbers(0, 100), "n\n200\n7\n201\n", ""},
		{numbers(0, 100), "n\n7\n200\n30\n201\n", ""},
		{numbers(1, 100) + strings.Repeat("0\n", 30), numbers(200, 500) + strings.Repeat("0\n", 30), ""},
		{export(1, 4, 0), export(2, 9, 0), "3 rows"},
		{export(1, 3, 0), "id,city\n1,Oslo\n2,Rome\n3,Lima\n", ""},
		{"n\n" + strings.Repeat("1\n", 20), "n\n2\n" + strings.Repeat("1\n", 9) + strings.Repeat("3\n", 20), ""},
	} {
		s.fresh()
		s.load(Request{}, c.first)
		if c.held == "" {
			s.load(Request{}, c.later)
			continue
		}
		s.says(s.dryRun(Request{}, c.later).Effect.Refusal, c.held)
		s.fails(Request{}, c.later, c.held, "out.mode: append")
		s.load(out(Output{Mode: record.Append}), c.later)
	}
}

func TestALargeExportOverlapsAnywhere(t *testing.T) {
	s := newShop(t)
	export := func(from, to int) string {
		return strings.ReplaceAll(numbers(from, to), "\n", ","+strings.Repeat("x", 100)+"\n")
	}
	s.load(Request{}, export(80_000, 80_000+comparedAtEachEnd))
	for _, later := range []string{export(0, 180_000), export(0, 80_006)} {
		if _, err := s.try(Request{}, later); !StoppedBy(err, HeldRows) {
			t.Errorf("an export of %d bytes ends in %v", len(later), err)
		}
	}
}

func TestExportsThatOverlapCanSkipTheRowsThatTheTableHas(t *testing.T) {
	s := newShop(t)
	for _, r := range []Request{{}, {SkipHeld: true}} {
		s.fresh()
		r.Output.SkipHeldRows = true
		s.load(r, "day,sum\n1,5\n2,3\n")
		s.load(r, "day,sum\n2,3\n2,3\n3,8\n")
		s.load(r, "day,sum\n2,3\n2,3\n3,8\n4,1\n")
		s.load(r, "day,sum\n1,5\n2,3\n")
		s.load(r, "day\n4\n")
		s.holds("day:long sum:long; 1 5; 2 3; 2 3; 3 8; 4 1")
		s.fails(r, "day,sum,who\n4,1,Ann\n5,2,Bo\n", `"who" is new`)
		s.load(r, "day,sum,who\n4,1,\n5,2,Bo\n")
		s.load(r, "day,sum,who\n4,1,\n5,2,Bo\n6,1,Cy\n")
		s.holds("day:long sum:long who:string; 1 5 ∅; 2 3 ∅; 2 3 ∅; 3 8 ∅; 4 1 ∅; 5 2 Bo; 6 1 Cy")
	}
}

func TestExportsThatArriveTogetherLoadAsTheyWouldInTurn(t *testing.T) {
	s, random := newShop(t), rand.New(rand.NewPCG(3, 4))
	for round := range 12 {
		s.fresh()
		r := Request{Output: Output{SkipHeldRows: true}, Parser: format.Settings{FileNameColumn: []string{"", "file"}[round%2]}}
		most, want := map[int]int64{}, int64(0)
		for range 3 {
			texts := make([]string, 1+random.IntN(3))
			for i := range texts {
				texts[i] = "n\n"
				copies := map[int]int64{}
				for range 1 + random.IntN(12) {
					n := random.IntN(9)
					texts[i] += fmt.Sprintln(n)
					if copies[n]++; copies[n] > most[n] {
						most[n], want = copies[n], want+1
					}
				}
			}
			if entry := s.load(r, texts...); entry.RowsAfter != want {
				t.Fatalf("after %q the table has %d rows, want %d", texts, entry.RowsAfter, want)
			}
		}
	}
}

func TestAFileThatHasGrownMergesNoOldRowOverANewer(t *testing.T) {
	s, r := newShop(t), mergeOn("id")
	r.SkipHeld = true
	s.load(r, "id,status\n1,open\n", "id,status\n1,shipped\n")
	s.load(r, "id,status\n1,open\n3,open\n", "id,status\n1,shipped\n")
	s.holds("id:long status:string; 1 shipped; 3 open")
}

func TestASourceAsksBeforeAnotherKindOfFileReplacesItsTable(t *testing.T) {
	s, r := newShop(t), Request{Source: "feed", Output: Output{Mode: record.Replace}}
	s.load(r, "id,n\n1,2\n")
	for _, reply := range []string{"Service temporarily unavailable", `{"error":"quota exceeded"}`} {
		s.fails(r, reply, "none of the columns", "out.force: true")
	}
	s.load(out(r.Output), "city\nOslo\n")
	s.holds("city:string; Oslo")
}

func TestARotatedLogIsNotAppendedAgain(t *testing.T) {
	s := newShop(t)
	offer := func(mode Output, name, text string) {
		s.load(Request{SkipHeld: true, Output: mode, Files: []format.File{file(name, text)}})
	}
	offer(Output{}, "empty.csv", "")
	offer(Output{}, "started.csv", "n\n")
	offer(Output{}, "app.csv", "n\n1\n")
	offer(Output{}, "open.csv", "n\n2")
	for was, text := range map[string]string{"app.csv": "n\n1\n3\n", "open.csv": "n\n2\r\n4"} {
		offer(Output{SkipChangedFiles: true}, "old-"+was, text)
		s.logged("! Changed since it was loaded, and not loaded again", "old-"+was+" (once "+was+")")
	}
	offer(Output{}, "other.csv", "n\n25\n")
	s.holds("n:long; 1; 2; 25")
	offer(Output{Mode: record.Merge, MergeKeys: []string{"n"}}, "old-app.csv", "n\n1\n3\n")
	s.holds("n:long; 1; 2; 25; 3")
}

func TestADryRunForeseesARepeatedReading(t *testing.T) {
	s, r := newShop(t), Request{Records: true, Shape: connectors.Shape{Whole: true}, Files: files(`{"n":1}`), Table: "t"}
	s.load(r)
	table, err := s.db.Table(t.Context(), s.table)
	s.ok(err)
	for _, whole := range []bool{true, false} {
		sample, err := Preview(t.Context(), r, Scope{Database: s.db, Table: &table, Whole: whole})
		s.ok(err)
		if strings.Contains(sample.Effect.Refusal, "already holds") != whole {
			t.Errorf("with Whole %t the refusal is %q", whole, sample.Effect.Refusal)
		}
	}
}

func TestATableKnowsTheVersionsOfItsFiles(t *testing.T) {
	s := newShop(t)
	skipping := Output{SkipChangedFiles: true}
	offer := func(name, version, text string) {
		f := file(name, text)
		f.Version = version
		s.load(Request{SkipHeld: true, Output: skipping, Files: []format.File{f}})
	}
	knows := func(output Output, name, version string, want bool) {
		t.Helper()
		held, err := s.db.Files(t.Context(), s.table)
		s.ok(err)
		if Known(held, output)(name, version) != want {
			t.Errorf("%s at %s is known: %t; the table has %+v", name, version, !want, held)
		}
	}
	forced := Output{Force: true}
	offer("a.csv", "v1", "n\n1")
	knows(forced, "a.csv", "v1", true)
	knows(forced, "a.csv", "v2", false)
	offer("a.csv", "touched", "n\n1")
	knows(forced, "a.csv", "touched", true)
	offer("moved.csv", "touched", "n\n1")
	knows(forced, "moved.csv", "touched", true)
	offer("a.csv", "changed", "n\n2")
	knows(skipping, "a.csv", "changed", true)
	knows(Output{}, "a.csv", "changed", false)
	offer("copy.csv", "copied", "n\n1")
	knows(Output{}, "copy.csv", "copied", true)
	knows(forced, "a.csv", "changed", false)
	s.holds("n:long; 1")

	s.fails(Request{}, "n\n1", "job 1 loaded the same content from a.csv")
	if !s.offers(fault.UndoJob) {
		t.Errorf("no undo among %v", fault.RemediesOf(s.failure))
	}
	s.load(Request{}, "n\n2")
}

func TestAZipLoadsItsFiles(t *testing.T) {
	var packed strings.Builder
	s, archive := newShop(t), zip.NewWriter(&packed)
	for _, n := range []string{"1", "2"} {
		member, err := archive.Create(n + ".csv")
		s.ok(err)
		_, err = io.WriteString(member, "a\n"+n)
		s.ok(err)
	}
	s.ok(archive.Close())
	s.load(Request{Files: []format.File{file("all.zip", packed.String())}})
	s.holds("a:long; 1; 2")
}

type brokenContent struct {
	format.Content
	fail func() error
}

func (c brokenContent) Read(p []byte) (int, error) {
	n, err := c.Content.Read(p)
	if err != nil {
		err = c.fail()
	}
	return n, err
}

func TestAFailedReadLeavesTheTable(t *testing.T) {
	s := newShop(t)
	s.load(Request{}, "a\n1")
	ctx, cancel := context.WithCancel(t.Context())
	for _, fail := range []func() error{
		func() error { return io.ErrUnexpectedEOF },
		func() error { panic("a bug") },
		func() error { cancel(); return io.EOF },
	} {
		whole := file("big.csv", "a\n"+many(strings.Repeat("x", 500)+"\n"))
		broken := whole
		broken.Open = func() (format.Content, error) {
			content, err := whole.Open()
			return brokenContent{content, fail}, err
		}
		request := Request{Files: []format.File{broken}, Table: s.table, LoadID: "broken", Output: Output{Mode: record.Replace}}
		if _, err := Commit(ctx, s.writer, request, s); err == nil {
			t.Error("the load did not fail")
		}
		s.holds("a:long; 1")
	}
}

func TestAnInputThatKeepsChangingIsRefused(t *testing.T) {
	s, opened := newShop(t), 0
	moving := file("moving.jsonl", "{}")
	moving.Open = func() (format.Content, error) {
		opened++
		return file("", many(fmt.Sprintf(`{"a%d":1}`+"\n", opened))+fmt.Sprintf(`{"a%d":"x"}`, opened)).Open()
	}
	if _, err := s.try(Request{Records: true, Files: []format.File{moving}}); fault.KindOf(err) != fault.Conflict {
		t.Errorf("err = %v", err)
	}
}

// run loads the events from one second on, as an incremental source would.
func (s *shop) run(overlap connectors.Overlap, from, remember int64, records ...string) {
	s.Helper()
	position, _ := s.db.Position(s.Context(), s.table, "source")
	overlap.Field, overlap.From, overlap.Remember = "at", record.MarkOf(time.Unix(from, 0)), record.MarkOf(time.Unix(remember, 0))
	s.load(Request{
		Records: true, Overlap: &overlap, Source: "source", CursorVersion: position.Version, Cursor: record.Cursor{"to": fmt.Sprint(remember)},
	}, strings.Join(records, "\n"))
}

func TestKeyedRowsInTheOverlapLoadOnce(t *testing.T) {
	s, keyed := newShop(t), connectors.Overlap{Key: []string{"id"}}
	s.run(keyed, 0, 1, `{"id":"a","at":"1970-01-01T00:00:05Z"}`, `{"id":"never"}`, `{"at":"1970-01-01T00:00:05Z"}`)
	s.run(keyed, 1, 2, `{"at":"1970-01-01T00:00:05Z","id":"a","more":1}`, `{"id":"a"}`, `{"id":"never"}`, `{"id":"c","at":"1970-01-01T00:00:03Z"}`,
		`{"at":"1970-01-01T00:00:05Z"}`, `{"at":"1970-01-01T00:00:06Z"}`)
	s.holds("id:string at:timestamp more:; a 1970-01-01 00:00:05 ∅; never ∅ ∅; ∅ 1970-01-01 00:00:05 ∅; c 1970-01-01 00:00:03 ∅; ∅ 1970-01-01 00:00:06 ∅")
	s.logged("Skipped 4 rows")
}

func TestKeylessRowsArriveExactlyOnce(t *testing.T) {
	const lookback = 5
	s, random := newShop(t), rand.New(rand.NewPCG(7, 8))
	type event struct{ at, kind int64 }
	var events []event
	for now, position := int64(10), int64(10); now < 100; now, position = now+random.Int64N(4), now {
		for range random.IntN(6) {
			events = append(events, event{now - random.Int64N(lookback), random.Int64N(2)})
		}
		var records []string
		for _, i := range random.Perm(len(events)) {
			if e := events[i]; e.at >= position-lookback {
				shape := []string{`{"at":%q,"kind":%d}`, `{"kind":%[2]d,"no":null,"at":%[1]q}`}[random.IntN(2)]
				records = append(records, fmt.Sprintf(shape, time.Unix(e.at, 0).UTC().Format(time.RFC3339), e.kind))
			}
		}
		s.run(connectors.Overlap{}, position-lookback, now-lookback, records...)
		if rows := len(s.grid().Rows); rows != len(events) {
			t.Fatalf("at %d the table has %d rows of %d", now, rows, len(events))
		}
	}
}

func TestOutputCheckNamesEachKey(t *testing.T) {
	err := Output{
		Mode: "upsert", MergeKeys: []string{"id"}, DateOrder: "ymd", NumberFormat: ",", UnixTimestampUnit: "ms", DefaultTimezone: "JST",
		ColumnOptions: map[string]ColumnOption{"a": {Type: "int"}, "b": {Type: record.Long, Format: "dmy"}, "c": {Format: "dmy"}},
	}.Check()
	var keys []string
	for _, problem := range fault.All(err) {
		keys = append(keys, problem.Field)
	}
	want := []string{"mode", "date_order", "number_format", "unix_timestamp_unit", "default_timezone", "merge_keys", "column_options.a.type", "column_options.b.format"}
	if !reflect.DeepEqual(keys, want) {
		t.Errorf("keys = %v", keys)
	}
	if _, ok := errors.AsType[*fault.Error](Output{Mode: record.Merge}.Check()); !ok {
		t.Error("a merge without keys passed")
	}
}

func TestARowThatGainsAFieldIsTheSameRow(t *testing.T) {
	const anonymous, identified = `{"at":"1970-01-01T00:00:05Z"}`, `{"at":"1970-01-01T00:00:05Z","who":"a"}`
	s, overlap := newShop(t), connectors.Overlap{Gained: "who"}
	s.run(overlap, 0, 1, anonymous)
	s.run(overlap, 1, 2, identified)
	s.run(overlap, 2, 3, identified, identified)
	s.run(overlap, 3, 4, identified, identified)
	s.holds("at:timestamp who:string; 1970-01-01 00:00:05 ∅; 1970-01-01 00:00:05 a")
}
