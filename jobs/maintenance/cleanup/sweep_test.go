package cleanup

import (
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/jobs/kind"
	"sluice/jobs/team/access"
)

func TestTheAuditLogIsKeptThreeYearsOrAsLongAsLogs(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, now := t.Context(), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	dir, err := datadir.Open(t.TempDir())
	must(err)
	store, err := catalog.Open(ctx, dir.Catalog())
	must(err)
	defer store.Close()
	for _, years := range []int{10, 4, 3, 0} {
		must(store.AddAuditEntry(ctx, catalog.AuditEntry{At: now.AddDate(-years, 0, 0)}))
	}
	s := &Service{Catalog: store, Kinds: kind.NewRegistry(nil, nil), Dir: dir, Clock: clockwork.NewFakeClockAt(now)}
	for _, c := range []struct{ days, left int }{{5 * 365, 3}, {1, 2}} {
		must(s.SetRetentionDays(ctx, access.Owner, c.days))
		must(s.Sweep(ctx, now))
		entries, err := store.AuditEntries(ctx, catalog.AuditFilter{})
		must(err)
		if len(entries) != c.left {
			t.Errorf("with logs kept %d days, %d entries are left, want %d", c.days, len(entries), c.left)
		}
	}
}
