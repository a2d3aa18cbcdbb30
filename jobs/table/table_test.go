package table

import (
	"context"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/team/access"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newShop has a table shop.t without columns.
func newShop(t *testing.T, clock clockwork.Clock) *Service {
	store, err := storage.Open(t.TempDir(), t.TempDir(), clock.Now)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	s := &Service{Storage: store, Clock: clock}
	must(t, s.EnsureTable(t.Context(), access.Owner, "shop", "t", ""))
	return s
}

func TestASchemaSentBackChangesNothing(t *testing.T) {
	s, ctx := newShop(t, clockwork.NewFakeClock()), t.Context()
	var own, shown []record.Column
	for stored, as := range shownAs {
		own, shown = append(own, record.Column{Name: string(stored), Type: stored}), append(shown, record.Column{Name: string(stored), Type: as})
	}
	must(t, s.SetColumns(ctx, access.Owner, "shop", "t", own))
	before, err := s.Table(ctx, access.Owner, "shop", "t")
	must(t, err)
	must(t, s.SetColumns(ctx, access.Owner, "shop", "t", shown))
	must(t, s.AddColumns(ctx, access.Owner, "shop", "t", shown))
	after, err := s.Table(ctx, access.Owner, "shop", "t")
	must(t, err)
	if fmt.Sprint(after) != fmt.Sprint(before) || len(after.Columns) != 5 {
		t.Errorf("%v became %v", before, after)
	}
}

func TestRowsExpireEveryHour(t *testing.T) {
	clock := clockwork.NewFakeClock()
	s := newShop(t, clock)
	ctx, stop := context.WithCancel(t.Context())
	must(t, s.change(ctx, access.Owner, "shop", func(writer *storage.Writer) error {
		load, err := writer.Begin(ctx, storage.Plan{Table: "t", Mode: record.Append})
		must(t, err)
		now := clock.Now().Unix()
		times := record.Vector{Cells: []record.Cell{record.IntCell(0), record.IntCell(now - 86_000), record.IntCell(now)}}
		must(t, load.Write(ctx, load.Table().Columns, &record.Batch{Vectors: []record.Vector{times}, Lines: []int64{1, 2, 3}}))
		_, err = load.Commit(ctx, storage.Outcome{Counts: record.Counts{Read: 3, Loaded: 3}})
		return err
	}))
	must(t, s.Configure(ctx, access.Owner, "shop", "t", storage.TableSettings{ExpireDays: 1}))
	stopped := make(chan struct{})
	go func() { s.RunExpiry(ctx); close(stopped) }()
	for _, want := range []int64{2, 1} {
		must(t, clock.BlockUntilContext(ctx, 1))
		if table, err := s.Table(ctx, access.Owner, "shop", "t"); err != nil || table.Rows != want {
			t.Errorf("got %d rows (%v), want %d", table.Rows, err, want)
		}
		clock.Advance(time.Hour)
	}
	stop()
	<-stopped
}

func TestAViewSurvivesItsAddress(t *testing.T) {
	const address = "after=z&column=a&column=b&from=2026-09-21T14%3A00%3A00&op=eq&op=null&order=desc&q=%26&sort=a&value=x%3Dy&value="
	query, err := url.ParseQuery(address)
	must(t, err)
	view, err := ParseView(query)
	must(t, err)
	if ViewQuery(view).Encode() != address {
		t.Errorf("got %s", ViewQuery(view).Encode())
	}
	for _, bad := range []url.Values{{"from": {"soon"}}, {"column": {"a"}}} {
		if _, err := ParseView(bad); err == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
}
