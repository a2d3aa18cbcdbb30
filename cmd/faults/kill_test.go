//go:build linux

package faults

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"sluice/db/datadir"
)

var (
	kills = flag.Int("kills", 12, "how many times to kill Sluice")
	seed  = flag.Uint64("seed", 1, "the first seed of the workloads and of the moments of the kills")
)

// killsPerSite keeps tables small, and so each audit quick.
const killsPerSite = 25

func TestKillsLoseNothing(t *testing.T) {
	t.Parallel()
	for done, seed := 0, *seed; done < *kills; done, seed = done+killsPerSite, seed+1 {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			h := newHarness(t, seed)
			for h.kills < min(killsPerSite, *kills-done) {
				h.round()
			}
			h.finish()
		})
	}
}

// harness kills Sluice under a workload, restarts it, and compares it with the lanes' models.
type harness struct {
	*site
	*dice
	tables []watched
	// alone are the lanes that work without a server.
	alone   []lane
	sources []*sourceLane

	// startup is how long the last start took.
	startup time.Duration
	kills   int
	counts  map[string]int
}

// watched is a lane and where its rows go.
type watched struct {
	lane
	db, table, idColumn string
}

func newHarness(t *testing.T, seed uint64) *harness {
	h := &harness{site: newSite(t), dice: newDice(seed, 0), counts: map[string]int{}}
	h.start()
	for _, path := range []string{"database/create/a", "database/create/b", "table/create/a/streamed/log", "table/create/a/imported/log", "table/create/b/bulk/log"} {
		must(t, h.post(t.Context(), "/v3/"+path, nil))
	}
	h.defineDerived()
	in := func(db string) place { return place{h.site, newDice(seed, h.Uint64()), db} }
	h.alone = []lane{&fileLane{in("a"), newModel("first"), true}, &fileLane{in("b"), newModel("second"), true}, &importLane{in("a"), newModel("imported")}}
	h.tables = []watched{
		{h.alone[0], "a", "first", ""},
		{h.alone[1], "b", "second", ""},
		{h.alone[2], "a", "imported", ""},
		{&fileLane{in("a"), newModel("third"), false}, "a", "third", ""},
		{&fileLane{in("b"), newModel("fourth"), false}, "b", "fourth", ""},
		{&streamLane{place: in("a"), model: newModel("streamed")}, "a", "streamed", ""},
		{&bulkLane{place: in("b"), model: newModel("bulk")}, "b", "bulk", ""},
	}
	h.tables = append(h.tables, watched{newCheckedLane(in("a"), "checked"), "a", "checked", ""})
	h.sources = []*sourceLane{newShopifyLane(in("a"), "products"), newBatchLane(in("b"), "events"), newFolderLane(in("b"), "dropped")}
	for _, source := range h.sources {
		h.tables = append(h.tables, watched{source, source.db, source.table, source.idColumn})
	}
	return h
}

// round starts and ends with a server that has been audited.
func (h *harness) round() {
	var steps []func(context.Context) error
	victim, backup := "a server", h.path("backup.tar.gz")
	if h.IntN(5) == 0 {
		victim = "commands without a server"
		h.stop(syscall.SIGTERM)
		for _, lane := range h.alone {
			steps = append(steps, lane.step)
		}
	} else {
		for _, table := range h.tables {
			steps = append(steps, table.step)
		}
		steps = append(steps, h.rebuild)
	}
	if h.IntN(4) == 0 {
		steps = append(steps, func(ctx context.Context) error {
			_, err := h.try(ctx, "backup", "--force", "--with-key", backup)
			return err
		})
	}
	h.killDuring(victim, 1+h.IntN(len(steps)*pick(h.dice, 1, 2, 5)), steps...)
	if h.IntN(10) == 0 {
		h.killDuring("a server that is starting", 0, func(ctx context.Context) error {
			_, err := h.try(ctx, "serve", "--listen", "127.0.0.1:0")
			return err
		})
	}
	h.restartAndAudit()
	if _, err := os.Stat(backup); err == nil {
		h.checkBackup(backup)
		must(h, os.Remove(backup))
	}
	for _, table := range h.tables {
		table.forget()
	}
}

// killDuring repeats each step, lets so many end, and then at a random moment
// kills the server and every command. Counting steps keeps a slow machine from
// being killed before it has done anything.
func (h *harness) killDuring(victim string, after int, steps ...func(context.Context) error) {
	ctx, killCommands := context.WithCancel(h.Context())
	var killed atomic.Bool
	var working sync.WaitGroup
	took := make(chan time.Duration)
	for _, step := range steps {
		working.Go(func() {
			for !killed.Load() {
				began := time.Now()
				if err := step(ctx); err != nil && !killed.Swap(true) {
					h.Errorf("before kill %d: %v", h.kills+1, err)
					killCommands()
					return
				}
				select {
				case took <- time.Since(began):
				default:
				}
			}
		})
	}
	longest := h.startup
	for range after {
		select {
		case step := <-took:
			longest = min(step, h.startup)
		case <-ctx.Done():
		}
	}
	time.Sleep(time.Duration(h.Float64() * float64(longest)))
	killed.Store(true)
	h.stop(syscall.SIGKILL)
	killCommands()
	working.Wait()
	h.kills++
	h.counts["kills of "+victim]++
	if h.Failed() {
		h.FailNow()
	}
}

func (h *harness) restartAndAudit() {
	restart := time.Now()
	h.start()
	h.startup = time.Since(restart)
	if jobs := h.value(h.catalog(), `SELECT id FROM jobs WHERE status IN ('running', 'waiting') AND started_at < ?`, restart.UnixMilli()); jobs != "" {
		h.Fatalf("after kill %d, these jobs still run: %s", h.kills, jobs)
	}
	eventually(h, h.derivedAreFresh)
	seen := make([]observation, len(h.tables))
	h.whileQuiet(func() {
		for i, table := range h.tables {
			seen[i] = h.observe(table.db, table.table, table.idColumn)
		}
	})
	for i, table := range h.tables {
		if err := table.settle(seen[i]); err != nil {
			h.Fatalf("after kill %d, table %s: %v", h.kills, table.table, err)
		}
	}
	// Only the files with a ragged row, or with rows that fail a check, may fail.
	if failures := h.value(h.catalog(), `SELECT id || ': ' || error FROM jobs WHERE status = 'error' AND error NOT LIKE '%4 fields%' AND error NOT LIKE '%The check%of checked failed%'`); failures != "" {
		h.Fatalf("after kill %d, job %s", h.kills, failures)
	}
	h.checkFiles()
	h.checkRowCounts("a")
	h.checkRowCounts("b")
	h.checkRowCounts("c")
	eventually(h, h.strays)
}

// checkBackup restores it elsewhere, kills a second restore over the first, and checks what is left.
func (h *harness) checkBackup(backup string) {
	other := &site{T: h.T, folder: h.folder, data: h.path("restored")}
	defer os.RemoveAll(other.data)
	began := time.Now()
	other.run("restore", backup)
	ctx, cancel := context.WithTimeout(h.Context(), time.Duration(h.Float64()*float64(time.Since(began))))
	defer cancel()
	if _, err := other.try(ctx, "restore", backup); err != nil {
		h.counts["restores cut short"]++
	}
	if _, err := other.try(h.Context(), "db:list"); err != nil && datadir.Dir(other.data).CheckWhole() != nil {
		other.run("restore", backup)
	} else {
		must(h, err)
	}
	other.checkFiles()
	for _, table := range h.tables {
		if err := table.backedUp(other.observe(table.db, table.table, table.idColumn)); err != nil {
			h.Fatalf("in the backup before kill %d, table %s: %v", h.kills, table.table, err)
		}
	}
	h.counts["backups restored"]++
}

// finish lets every source catch up, so that each record must be there.
func (h *harness) finish() {
	for _, source := range h.sources {
		must(h, source.catchUp(h.Context()))
	}
	h.stop(syscall.SIGTERM)
	h.restartAndAudit()
	for _, table := range h.tables {
		for outcome, count := range table.tally() {
			h.counts[outcome] += count
		}
	}
	h.countRebuilds()
	for _, name := range slices.Sorted(maps.Keys(h.counts)) {
		h.Logf("%s: %d", name, h.counts[name])
	}
}
