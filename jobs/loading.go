package jobs

import (
	"context"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"sluice/db/record"
)

// Reading shows how far a load has come. With Reject and Restart, it lets a Run observe one.
func (r *Run) Reading(rows, bytes, totalBytes int64) {
	r.Progress(humanize.Comma(rows)+" "+english.PluralWord(int(rows), "row", "")+" read", bytes, totalBytes)
}

// Reject keeps invalid rows with the job.
func (r *Run) Reject(rejects []record.Reject) error {
	return r.queue.catalog.AddRejects(context.Background(), r.ID, rejects)
}

// Restart forgets the job's rejects.
func (r *Run) Restart() error { return r.queue.catalog.ClearRejects(context.Background(), r.ID) }
