package erase

import (
	"context"
	"encoding/json"
	"slices"

	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/jobs/export/destination"
)

// copiesOfQueries names where queries of the tables put their rows, perhaps without
// an identifier, and where later queries put the rows of those copies.
func (l *leftovers) copiesOfQueries(ctx context.Context) error {
	jobs, err := l.Catalog.JobsThatCopied(ctx)
	if err != nil {
		return err
	}
	// A table's ledger knows what filled it, whatever it was called then.
	filledBy := map[int64][]*storage.Sighting{}
	for i, table := range l.everyTable {
		for _, id := range table.Jobs {
			filledBy[id] = append(filledBy[id], &l.everyTable[i])
		}
	}
	tables, tainted := named(l.sightings, l.request.Places), l.held
	for _, job := range jobs {
		reader, sentTo := l.exportOf(ctx, job)
		if !tainted.readBy(reader) || !l.mayName(reader.Database) {
			continue
		}
		if sentTo != nil {
			l.add("results that were sent to %s", sentTo.URL)
		}
		for _, table := range filledBy[job.ID] {
			known := slices.ContainsFunc(tables, func(t storage.Sighting) bool { return t.Place == table.Place && t.Deleted == table.Deleted })
			if known || tainted.rebuilds(table.Place) {
				continue
			}
			l.add("%s, which a query filled from a table that had the person", nameOf(*table))
			tables = append(tables, *table)
			if tainted, err = l.reachOf(ctx, tables); err != nil {
				return err
			}
		}
	}
	return nil
}

// exportOf returns the query whose result a job sent out, and where to. For any other job it returns that job.
func (l *leftovers) exportOf(ctx context.Context, job catalog.Job) (catalog.Job, *destination.Destination) {
	var sent struct {
		QueryJobID int64                    `json:"query_job_id"`
		To         *destination.Destination `json:"export"`
	}
	_ = json.Unmarshal(job.Spec, &sent) // The catalog has checked that it is JSON.
	if sent.QueryJobID != 0 {
		job, _ = l.Catalog.Job(ctx, sent.QueryJobID) // One that is gone reads nothing.
	}
	return job, sent.To
}
