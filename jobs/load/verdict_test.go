package load

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
)

func numbered(n int) string {
	var text strings.Builder
	text.WriteString("id\n")
	for id := range n {
		fmt.Fprintln(&text, id)
	}
	return text.String()
}

func TestTheDryRunAndTheCommitGiveOneVerdict(t *testing.T) {
	merge, replace := Output{Mode: record.Merge, MergeKeys: []string{"id"}}, Output{Mode: record.Replace}
	for kind, c := range map[RiskKind]struct {
		request Request
		text    string
	}{
		HeldFile:     {Request{}, numbered(20)},
		HeldRows:     {Request{}, fmt.Sprintf("id,time\n3,%d\n4,%[1]d\n5,1700000000\n", loadStart.Unix())},
		AllInvalid:   {Request{SkipInvalid: true}, "id\nx\ny\n"},
		EmptyFile:    {out(replace), ""},
		UnknownField: {out(Output{ColumnOptions: map[string]ColumnOption{"di": {Drop: true}}}), "id\n1\n"},
		RepeatedKey:  {out(merge), "id,v\n1,a\n1,b\n"},
		PartReplaces: {Request{Output: replace, OnlyNew: true}, "id\n21\n"},
		RemovesMost:  {Request{Output: merge, Deletes: &Deletes{}}, numbered(9)},
	} {
		s := newShop(t)
		s.load(Request{}, numbered(20))
		before := s.show()
		effect := s.dryRun(c.request, c.text).Effect
		_, err := s.try(c.request, c.text)
		if !StoppedBy(err, kind) || err.Error() != effect.Refusal+". Nothing was loaded" || len(fault.RemediesOf(err)) != len(effect.Remedies) {
			t.Errorf("%s: the commit said %v, and the dry run %+v", kind, err, effect)
		}
		s.holds(before)
	}
}

func TestAFileThatGrewOrWasCompressedIsNotAppendedAgain(t *testing.T) {
	s := newShop(t)
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	fmt.Fprint(zipped, numbered(3))
	s.ok(zipped.Close())
	s.load(Request{Files: []format.File{file("app.csv", numbered(3))}})

	for _, again := range []format.File{file("app.csv", numbered(5)), file("app.csv.gz", packed.String())} {
		if _, err := s.try(Request{Files: []format.File{again}}); !StoppedBy(err, HeldFile) {
			t.Errorf("%s: %v", again.Name, err)
		}
	}
	s.load(Request{SkipHeld: true, Files: []format.File{file("app.2.csv.gz", packed.String())}})
	s.logged("app.2.csv.gz (as app.csv)")
	s.load(Request{Files: []format.File{file("app.csv", "id\n7\n")}})
	s.holds("id:long; 0; 1; 2; 7")
}

func TestLosingMostRowsIsAskedAboutUnlessSomeoneChoseIt(t *testing.T) {
	follow := Request{Output: Output{Mode: record.Merge, MergeKeys: []string{"id"}}, Deletes: &Deletes{}}
	s := newShop(t)
	s.load(follow, numbered(40))
	s.load(follow, numbered(20))
	s.fails(Request{Output: Output{Mode: record.Replace}, InStep: true}, numbered(2), "no longer has 18 of the 20 rows")
	follow.Output.Force = true
	if entry := s.load(follow, numbered(9)); entry.Counts.Deleted != 11 {
		t.Errorf("the forced load counted %+v", entry.Counts)
	}
	s.load(Request{Output: Output{Mode: record.Replace}, Scheduled: true}, numbered(1))
	s.logged("! There are far fewer rows than before: t went from 9 rows to 1")
}

func TestAReplaceKeepsWhatAPersonChangedOfAColumn(t *testing.T) {
	const text = "Zip,Cust Name,n\n420,Ann,1\n"
	replace := out(Output{Mode: record.Replace})
	for _, fixed := range []bool{false, true} {
		s := newShop(t)
		s.load(replace, text)
		s.ok(s.writer.RenameColumn(t.Context(), "t", "cust_name", "customer"))
		s.ok(s.writer.Retype(t.Context(), "t", "zip", record.String))
		s.ok(s.writer.Configure(t.Context(), "t", storage.TableSettings{FixedSchema: fixed}))
		for _, more := range []string{"7,Bo,2\n", "8,Cy,3\n"} {
			s.load(replace, text+more)
			columns := s.grid().Columns
			if got := fmt.Sprint(record.ColumnNames(columns), columns[0].Type); got != "[zip customer n time]string" {
				t.Errorf("with a fixed schema %t, the columns are %s", fixed, got)
			}
		}
	}
}

func TestTimesThatBecameTextKeepOneSpelling(t *testing.T) {
	s := newShop(t)
	s.load(Request{}, "at,day\n2026-09-21T14:13:20Z,21/09/2026\n")
	s.ok(s.writer.Retype(t.Context(), "t", "at", record.String))
	s.ok(s.writer.Retype(t.Context(), "t", "day", record.String))
	s.load(Request{}, "at,day\n2026-09-22T10:00:00+02:00,01/10/2026\nsoon,N/A\n")
	var got []string
	for _, row := range s.grid().Rows {
		got = append(got, row[0].Text, row[1].Text)
	}
	if want := "2026-09-21 14:13:20|2026-09-21|2026-09-22 08:00:00|2026-10-01|soon|N/A"; strings.Join(got, "|") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
