//go:build linux

package faults

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"sluice/cmd/client"
	batch "sluice/connectors/batch/fake"
	"sluice/connectors/option"
	shopify "sluice/connectors/shopify/fake"
)

// sourceLane adds records to a service and runs the incremental source that
// reads it. Records are numbered from 1, in the column that idColumn names.
type sourceLane struct {
	place
	table, idColumn string
	add             func(id int, at time.Time)
	added           []arrival
	// acknowledged is how many records a successful run has been seen to load.
	acknowledged, runs int
}

// arrival is the time that a record bears, and one by which the service had it.
type arrival struct{ stamp, visible time.Time }

// lateness puts a new record behind the cursor, where only the lookback finds it.
const lateness = 2 * time.Second

func newShopifyLane(p place, table string) *sourceLane {
	store, in := p.newShop(time.Now)
	p.saveSource(p.db, table, "", in, nil)
	return &sourceLane{place: p, table: table, idColumn: "id", add: func(id int, at time.Time) {
		store.Add(shopify.Record{"id": shopify.ID("Product", int64(id)), "createdAt": at})
	}}
}

// A run of Batch takes seconds, so it lives through several kills on its checkpoint.
func newBatchLane(p place, table string) *sourceLane {
	service := batch.New(time.Now)
	service.PerFile, service.Takes = 1000, 0
	p.saveSource(p.db, table, "", batch.Credentials().With(option.Values{
		"type": "batch", "endpoint": p.serve(service), "profile_source": "EVENTS", "incremental": "true",
		"start_date": time.Now().AddDate(0, 0, -2).Format(time.DateOnly),
	}), nil)
	return &sourceLane{place: p, table: table, idColumn: "substr(custom_id, 2)", add: func(id int, at time.Time) {
		service.AddEvents(batch.Event{Identity: batch.Identity{CustomID: fmt.Sprint("u", id)}, At: at, Type: "email_click"})
	}}
}

func newFolderLane(p place, table string) *sourceLane {
	drop := func(id int, _ time.Time) {
		p.write(fmt.Sprintf("drop/%06d.csv", id), fmt.Sprintf("id,note\n%d,new\n", id))
	}
	drop(1, time.Time{})
	p.saveSource(p.db, table, "", option.Values{"type": "file", "path_prefix": p.path("drop") + "/", "incremental": "true"}, nil)
	return &sourceLane{place: p, table: table, idColumn: "id", add: drop, added: []arrival{{}}}
}

func (l *sourceLane) step(ctx context.Context) error {
	for range l.IntN(3) {
		stamp := time.Now().Add(-lateness).Truncate(time.Second)
		l.add(len(l.added)+1, stamp)
		l.added = append(l.added, arrival{stamp, time.Now()})
	}
	_, err := l.runOnce(ctx)
	return err
}

// runOnce reports whether the run began afresh; a retry reads its own old window.
func (l *sourceLane) runOnce(ctx context.Context) (fresh bool, err error) {
	id, err := l.issue(ctx, "/v3/bulk_loads/"+l.table+"/jobs", nil)
	if client.HasStatus(err, http.StatusConflict) {
		// A retry has started by itself.
		id, err = l.value(l.catalog(), `SELECT max(id) FROM jobs WHERE source_id = (SELECT id FROM sources WHERE name = ?)`, l.table), nil
	}
	if err == nil {
		err = l.await(ctx, id)
	}
	if err != nil {
		return false, err
	}
	l.runs++
	attempt, err := read(l.catalog(), `SELECT attempt FROM jobs WHERE id = ?`, id)
	fresh = err == nil && attempt[0] == "1"
	if fresh {
		l.acknowledged = len(l.added)
	}
	return fresh, err
}

// catchUp leaves no record unacknowledged.
func (l *sourceLane) catchUp(ctx context.Context) (err error) {
	for fresh := false; !fresh && err == nil; {
		fresh, err = l.runOnce(ctx)
	}
	return err
}

func (l *sourceLane) settle(seen observation) error {
	if seen.loadedByJobs != len(seen.ids) {
		return fmt.Errorf("it has %d rows, and its successful jobs loaded %d", len(seen.ids), seen.loadedByJobs)
	}
	for id := 1; id <= l.acknowledged; id++ {
		if !seen.has(id) {
			return fmt.Errorf("record %d of %d is lost", id, l.acknowledged)
		}
	}
	return l.backedUp(seen)
}

// backedUp checks what holds at every moment: no row is doubled, and the cursor matches the rows.
func (l *sourceLane) backedUp(seen observation) error {
	found := 0
	for i, at := range l.added {
		switch has := seen.has(i + 1); {
		case has && seen.position.IsZero() && seen.heldFiles != len(seen.ids):
			return fmt.Errorf("it has %d rows, but no cursor and %d files", len(seen.ids), seen.heldFiles)
		case has && !seen.position.IsZero() && at.stamp.After(seen.position):
			return fmt.Errorf("record %d, of %v, is ahead of the cursor %v", i+1, at.stamp, seen.position)
		case has:
			found++
		case at.visible.Before(seen.position):
			return fmt.Errorf("the cursor %v has passed record %d, of %v, which is not loaded", seen.position, i+1, at.stamp)
		}
	}
	if found != len(seen.ids) {
		return fmt.Errorf("it has %d rows for %d records", len(seen.ids), found)
	}
	return nil
}

func (o observation) has(id int) bool { return o.idSet[strconv.Itoa(id)] }

func (l *sourceLane) forget()               {}
func (l *sourceLane) tally() map[string]int { return map[string]int{"acknowledged": l.runs} }
