package load

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/db/storage/browse"
)

var loadStart = time.Unix(1790000000, 0)

// shop is a database with one table, t, and the observer of its last load.
type shop struct {
	testing.TB
	db      *storage.Database
	writer  *storage.Writer
	table   string
	loads   int64
	log     []string
	rejects []record.Reject
	passes  int
	failure error
}

func newShop(t testing.TB) *shop {
	s := &shop{TB: t, table: "t"}
	dir := t.TempDir()
	house, err := storage.Open(filepath.Join(dir, "databases"), filepath.Join(dir, "temp"), func() time.Time { return loadStart })
	s.ok(err)
	s.db, err = house.Ensure(t.Context(), "shop")
	s.ok(err)
	s.writer, err = s.db.Writer(t.Context())
	s.ok(err)
	t.Cleanup(func() {
		s.writer.Release()
		s.ok(house.Close())
	})
	return s
}

func (s *shop) Logf(format string, args ...any)  { s.log = append(s.log, fmt.Sprintf(format, args...)) }
func (s *shop) Log(note fault.Note)              { s.Logf("%s", note.InConfigTerms()) }
func (s *shop) Flag(note fault.Note)             { s.Flagf("%s", note.InConfigTerms()) }
func (s *shop) Flagf(format string, args ...any) { s.Logf("! "+format, args...) }
func (s *shop) Reading(_, _, _ int64)            {}

func (s *shop) Reject(rejects []record.Reject) error {
	s.rejects = append(s.rejects, rejects...)
	return nil
}

func (s *shop) Restart() error {
	s.rejects = nil
	s.passes++
	return nil
}

// fresh moves on to a table that does not exist yet.
func (s *shop) fresh() { s.table = fmt.Sprint("t", s.loads) }

type content struct{ *bytes.Reader }

func (content) Close() error { return nil }

func file(name, text string) format.File {
	data := []byte(text)
	return format.File{Name: name, Size: int64(len(data)), Open: func() (format.Content, error) { return content{bytes.NewReader(data)}, nil }}
}

// files names texts f1, f2 and so on, as JSON Lines if they start with a brace.
func files(texts ...string) (all []format.File) {
	for i, text := range texts {
		ending := "csv"
		if strings.HasPrefix(text, "{") {
			ending = "jsonl"
		}
		all = append(all, file(fmt.Sprintf("f%d.%s", i+1, ending), text))
	}
	return all
}

func (s *shop) try(r Request, texts ...string) (storage.Entry, error) {
	s.loads++
	s.log, s.rejects, s.passes = nil, nil, 1
	r.Files, r.Table, r.Start, r.JobID = append(r.Files, files(texts...)...), s.table, loadStart, s.loads
	if r.LoadID == "" {
		r.LoadID = fmt.Sprint("load", s.loads)
	}
	entry, err := Commit(s.Context(), s.writer, r, s)
	if c := entry.Counts; c.Read != c.Loaded+c.Rejected+c.Skipped {
		s.Errorf("rows are not accounted for: %+v", c)
	}
	return entry, err
}

func (s *shop) load(r Request, texts ...string) storage.Entry {
	s.Helper()
	entry, err := s.try(r, texts...)
	s.ok(err)
	return entry
}

// fails expects a load to fail with some phrases, and to leave the table as it was.
func (s *shop) fails(r Request, text string, phrases ...string) {
	s.Helper()
	before := s.show()
	_, err := s.try(r, text)
	if err == nil {
		s.Fatalf("the load did not fail: %s", s.show())
	}
	s.says(fault.InConfigTerms(err), phrases...)
	s.holds(before)
	s.failure = err
}

// offers reports whether the last failure has a remedy with an action.
func (s *shop) offers(action fault.Action) bool {
	return slices.ContainsFunc(fault.RemediesOf(s.failure), func(r fault.Remedy) bool { return r.Action == action })
}

func (s *shop) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shop) says(text string, phrases ...string) {
	s.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			s.Errorf("%q is not in: %s", phrase, text)
		}
	}
}

func (s *shop) logged(phrases ...string) {
	s.Helper()
	s.says(strings.Join(s.log, "\n"), phrases...)
}

func (s *shop) holds(want string) {
	s.Helper()
	if got := s.show(); got != want {
		s.Errorf("the table holds\n%.600s\nwant\n%.600s", got, want)
	}
}

func (s *shop) grid() (grid record.Grid) {
	for view := (browse.View{Limit: 1000}); ; {
		page, err := s.db.Browse(s.Context(), s.table, view)
		if err != nil {
			return grid
		}
		grid.Columns, grid.Rows = page.Columns, append(grid.Rows, page.Rows...)
		view.After = page.Next
		if page.Next == "" {
			return grid
		}
	}
}

func (s *shop) show() string { return show(s.grid()) }

// show writes a grid as "a:long b:string; 1 x; 2 ∅". It leaves out time, but
// ends a row with @time where that is not the load's start.
func show(grid record.Grid) string {
	var header []string
	for _, column := range grid.Columns {
		if column.Name != record.TimeColumn {
			header = append(header, column.Name+":"+string(column.Type))
		}
	}
	lines := []string{strings.Join(header, " ")}
	at := slices.IndexFunc(grid.Columns, func(c record.Column) bool { return c.Name == record.TimeColumn })
	for _, row := range grid.Rows {
		var texts []string
		for i, value := range row {
			if value.Kind == record.Null {
				value.Text = "∅"
			}
			if i != at {
				texts = append(texts, value.Text)
			}
		}
		if when := row[at].Text; when != fmt.Sprint(loadStart.Unix()) {
			texts = append(texts, "@"+when)
		}
		lines = append(lines, strings.Join(texts, " "))
	}
	return strings.Join(lines, "; ")
}

// manyRows is more than one batch holds.
const manyRows = 4200

func many(text string) string { return strings.Repeat(text, manyRows) }

func out(o Output) Request { return Request{Output: o} }
