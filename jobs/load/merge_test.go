package load

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sluice/connectors"
	"sluice/db/record"
	"sluice/db/storage"
)

func mergeOn(keys ...string) Request { return out(Output{Mode: record.Merge, MergeKeys: keys}) }

func (s *shop) dryRun(r Request, texts ...string) Sample {
	s.Helper()
	r.Files, r.Table, r.Start = append(r.Files, files(texts...)...), s.table, loadStart
	scope := Scope{Database: s.db, Whole: true}
	if table, err := s.db.Table(s.Context(), s.table); err == nil {
		scope.Table = &table
	}
	sample, err := Preview(s.Context(), r, scope)
	s.ok(err)
	return sample
}

func TestAKeyThatRepeatsWithinAFileStopsTheLoad(t *testing.T) {
	s, merge := newShop(t), mergeOn("handle", "size")
	products := "handle,size,title\nhat,1,Hat\nhat,1,\n" + many("cap,1,Cap\n") + "hat,1,\ncap,1,\n"
	why := fmt.Sprintf(`f1.csv has the key handle, size = "hat", 1 in rows that differ (lines 2, 3 and %d), and likewise 1 other key`, manyRows+4)
	for range 2 {
		s.fails(merge, products, why, "out.repeated_keys: last")
		s.says(s.dryRun(merge, products).Effect.Refusal, why)
		s.load(merge, "handle,size,title\nhat,1,Old")
	}

	// Equal rows lose nothing, and a later file or record is the newer.
	entry := s.load(merge, "handle,size,title\nhat,1,A\nhat,1,A", "handle,size,title\nhat,1,B")
	s.says(entry.Counts.Summary(), "1 loaded (0 added, 1 changed, 0 unchanged), 0 rejected, 2 skipped (2 followed by a row with the same key)")
	merge.Records = true
	s.load(merge, `{"handle":"hat","size":1,"title":"C"}`+"\n"+`{"handle":"hat","size":1,"title":"D"}`)
	s.holds("handle:string size:long title:string; hat 1 D")
}

func TestADryRunCountsAsTheMergeDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	s := newShop(t)
	var total record.Counts
	for i := range 60 {
		if i%15 == 0 {
			s.fresh()
		}
		merge := mergeOn("id")
		merge.Output.RepeatedKeys, merge.Origin = LastOfRepeats, pick("", "source")
		var text strings.Builder
		for range 1 + random.IntN(6) {
			fmt.Fprintf(&text, `{"id":%d%s%s%s%s}`+"\n", random.IntN(6), pick("", `,"n":1`, `,"n":1`, `,"n":1.5`), pick("", "", "", `,"ok":true`),
				pick("", "", "", `,"tags":["a"]`), pick("", "", "", "", `,"time":1700000000`))
		}
		forecast := s.dryRun(merge, text.String()).Counts
		counts := s.load(merge, text.String()).Counts
		if forecast != counts {
			t.Fatalf("load %d of\n%sforecast %+v\ncounted  %+v", i, &text, forecast, counts)
		}
		total.Changed, total.Unchanged = total.Changed+counts.Changed, total.Unchanged+counts.Unchanged
	}
	if total.Changed == 0 || total.Unchanged == 0 {
		t.Fatalf("the loads came to only %+v", total)
	}
}

func TestAVanishedFieldIsEmptiedAndFlagged(t *testing.T) {
	s, source := newShop(t), mergeOn("id")
	source.Origin, source.Records = "source", true
	source.Shape = connectors.Shape{Fields: []record.Field{{Name: "id"}, {Name: "Note"}}}
	s.load(source, `{"id":1,"Note":"a"}`+"\n"+`{"id":2,"Note":"b"}`+"\n"+`{"id":3,"Note":"c"}`)
	if entry := s.load(source, `{"id":1}`); entry.Vanished != nil {
		t.Errorf("a declared field was taken for vanished: %v", entry.Vanished)
	}
	source.Shape.Fields = source.Shape.Fields[:1]
	s.load(source, `{"id":2}`)
	s.logged("! The source no longer has 1 column: ", "note")
	s.holds("id:long note:string; 1 ∅; 2 ∅; 3 c")
}

func TestDeletionsAreFollowed(t *testing.T) {
	s, source := newShop(t), mergeOn("key")
	source.Records, source.SkipInvalid = true, true
	s.ok(json.Unmarshal([]byte(`[{"type": "rename", "columns": {"id": "key"}}]`), &source.Filters))
	s.load(source, `{"id":1}`+"\n"+`{"id":2}`+"\n"+`{"id":3}`)

	var deleted int64
	source.Judge = func(entry storage.Entry) error {
		deleted = entry.Counts.Deleted
		return nil
	}
	source.Deletes = &Deletes{Fields: []string{"key"}, Listing: files(`{"id":1}`, `{"id":3}`)}
	s.load(source, `{"id":4}`)
	s.holds("key:long; 1; 3; 4")
	if deleted != 1 {
		t.Errorf("%d deletions were judged", deleted)
	}
	source.Deletes.Listing = files(`{"id":1}`, `{"id":4}`)
	s.load(source)
	s.holds("key:long; 1; 4")

	source.Deletes.Listing = files(`{"id":1}`, `{"id":"x"}`)
	s.load(source)
	s.logged("! No row was deleted")
	source.Deletes = &Deletes{}
	s.load(source, `{"id":1}`+"\n"+`{"id":"x"}`)
	s.holds("key:long; 1; 4")
	s.load(source, `{"id":4}`)
	s.holds("key:long; 4")
}
