//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"sluice/cmd/client"
	"sluice/handlers/tdapi"
	"sluice/jobs/bulk"
)

// lane is one client of Sluice, with a table of its own.
type lane interface {
	// step does one thing through the server. Any error is a fault, unless a kill came first.
	step(ctx context.Context) error
	// settle checks the table after a restart.
	settle(seen observation) error
	backedUp(seen observation) error
	forget()
	tally() map[string]int
}

// place is where a lane works.
type place struct {
	*site
	*dice
	db string
}

// fileLane loads files in every mode, undoes loads and runs queries.
type fileLane struct {
	place
	model
	// commands runs the binary, which works without a server too.
	commands bool
}

func (l *fileLane) step(ctx context.Context) error {
	switch roll := l.IntN(10); {
	case roll < 2 && len(l.now.earlier) > 0:
		return l.undo(ctx)
	case roll < 3 && len(l.now.rows) > 0:
		return l.query(ctx)
	case roll < 4:
		// The last row is ragged, so those before it must be taken back.
		err := l.send(ctx, pick(l.dice, "append", "replace"), l.rows(5+l.IntN(9000)).csv()+"1,2,3,4\n")
		if err == nil {
			return errors.New("an invalid file was loaded")
		} else if strings.Contains(err.Error(), "4 fields") {
			return nil
		}
		return err
	}
	mode, input := pick(l.dice, "append", "append", "merge", "merge", "replace", "replace_on_new_data", "truncate"), l.someRows()
	switch old := l.now.rows; {
	case len(old) == 0:
	case mode == "merge":
		for range input {
			input = append(input, row{pick(l.dice, old...).id, 2 + l.IntN(1000)})
		}
	case mode != "append" && l.IntN(4) == 0:
		input = nil
	}
	next := state{rows: l.now.rows.loaded(mode, input), successes: l.now.successes + 1, undone: l.now.undone}
	// Sluice keeps three earlier copies, and one is enough to be sure of.
	next.earlier = append(slices.Clone(l.now.earlier[max(0, len(l.now.earlier)-1):]), earlier{rows: l.now.rows, load: next.successes})
	if mode == "replace_on_new_data" && len(input) == 0 {
		// It changes nothing, so undo passes over it.
		next.earlier = slices.Clone(l.now.earlier)
		if last := len(next.earlier) - 1; last >= 0 {
			next.earlier[last].idle++
		}
	}
	return l.change(next, func() error { return l.send(ctx, mode, input.csv()) })
}

func (l *fileLane) send(ctx context.Context, mode, content string) error {
	name := fmt.Sprintf("%s-%d.csv", l.table, l.Uint64())
	out, flags := client.Params{"mode": mode}, []string{"--mode", mode}
	if mode == "merge" {
		out["merge_keys"], out["repeated_keys"] = "id", "last"
		flags = append(flags, "--merge-keys", "id", "--repeated-keys", "last")
	}
	if !l.commands {
		return l.upload(ctx, name, content, l.db, l.table, out)
	}
	_, err := l.try(ctx, append([]string{"load", l.write(name, content), l.db + "." + l.table}, flags...)...)
	return err
}

func (l *fileLane) undo(ctx context.Context) error {
	last := len(l.now.earlier) - 1
	jobs, err := read(l.catalog(), `SELECT id FROM jobs WHERE table_name = ? AND kind = 'load' AND status = 'success' ORDER BY id`, l.table)
	if err != nil {
		return err
	}
	job := jobs[l.now.earlier[last].load-1]
	undone := l.now.undone + 1 + l.now.earlier[last].idle
	return l.change(state{l.now.earlier[last].rows, l.now.successes, undone, l.now.earlier[:last]}, func() error {
		if !l.commands {
			return l.post(ctx, "/api/jobs/"+job+"/undo", nil)
		}
		_, err := l.try(ctx, "job:undo", job)
		return err
	})
}

func (l *fileLane) query(ctx context.Context) error {
	got, err := l.try(ctx, "query", "-d", l.db, "-w", "-f", "csv", digestSQL+l.table)
	if want := l.now.rows.digest(); err == nil && got != want {
		l.Errorf("a query of %s found %s, want %s", l.table, got, want)
	}
	return err
}

// streamLane sends each chunk until it is acknowledged, and some once more.
type streamLane struct {
	place
	model
	chunk rows
	// want is the table with the chunk, which has its first id for a name.
	want  rows
	heard bool
}

func (l *streamLane) step(ctx context.Context) error {
	if l.chunk == nil || l.heard && l.IntN(5) > 0 {
		l.chunk = l.rows(1 + l.IntN(200))
		l.want, l.heard = l.now.rows.loaded("append", l.chunk), false
	}
	err := l.change(state{rows: l.want}, func() error {
		return l.put(ctx, fmt.Sprintf("/v3/table/import_with_id/%s/%s/%d/msgpack.gz", l.db, l.table, l.chunk[0].id), l.chunk.part())
	})
	l.heard = l.heard || err == nil
	return err
}

// bulkLane takes one session after another through its states. It sends only
// the parts that were not acknowledged.
type bulkLane struct {
	place
	model
	parts []rows
	sent  int
	want  state
	// deleting says that the session may be gone.
	deleting bool
}

func (l *bulkLane) step(ctx context.Context) error {
	const route = "/v3/bulk_import/"
	session, err := client.Get[tdapi.BulkImport](ctx, l.api, route+"show/it")
	switch done := l.now.String() == l.want.String(); {
	case client.HasStatus(err, http.StatusNotFound) && (l.deleting || l.sent == 0):
		l.parts, l.sent, l.deleting = []rows{l.rows(1 + l.IntN(2000)), l.rows(1 + l.IntN(20))}, 0, false
		l.want = state{rows: l.now.rows.loaded("append", slices.Concat(l.parts...)), successes: l.now.successes + 1}
		return l.post(ctx, route+"create/it/"+l.db+"/"+l.table, nil)
	case err != nil:
		return err
	case done != (session.Status == bulk.Committed):
		return fmt.Errorf("the session is %s, and its table has %v of %v", session.Status, l.now, l.want)
	case done:
		l.deleting = true
		return l.post(ctx, route+"delete/it", nil)
	case l.sent < len(l.parts):
		if err = l.put(ctx, fmt.Sprint(route, "upload_part/it/p", l.sent), l.parts[l.sent].part()); err == nil {
			l.sent++
		}
		return err
	case !session.Frozen:
		return l.post(ctx, route+"freeze/it", nil)
	case session.Status == bulk.Uploading && l.IntN(2) == 0:
		return l.complete(ctx, route+"perform/it", nil)
	case session.Status == bulk.Uploading:
		return l.change(l.want, func() error { return l.complete(ctx, route+"perform/it"+tdapi.AndCommit, nil) })
	}
	return l.change(l.want, func() error { return l.complete(ctx, route+"commit/it?details=true", nil) })
}

// importLane runs table:import on valid files, which is one job and all or nothing.
type importLane struct {
	place
	model
}

func (l *importLane) step(ctx context.Context) error {
	input := l.someRows()
	return l.change(state{rows: l.now.rows.loaded("append", input), successes: l.now.successes + 1}, func() error {
		_, err := l.try(ctx, "table:import", l.db, l.table, l.write(l.table+".csv", input.csv()))
		return err
	})
}
