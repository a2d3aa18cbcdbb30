package jobs

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"sluice/db/record"
	"sluice/db/storage"
)

// Writer takes a database's writer, and holds no worker while another change has it.
func (r *Run) Writer(ctx context.Context, db *storage.Database) (*storage.Writer, error) {
	writer, free := db.TryWriter()
	if free {
		return writer, nil
	}
	err := r.Block(ctx, fmt.Sprintf("Waiting for another change to database '%s'", db.Name()), func() (err error) {
		writer, err = db.Writer(ctx)
		return err
	})
	if err != nil && writer != nil {
		// The job was cancelled while it waited to get a worker back.
		writer.Release()
		return nil, err
	}
	return writer, err
}

// Reading shows how far a load has come. With Reject and Restart, it lets a Run observe one.
func (r *Run) Reading(rows, bytes, totalBytes int64) {
	r.Progress(humanize.Comma(rows)+" rows read", bytes, totalBytes)
}

// Reject keeps invalid rows with the job.
func (r *Run) Reject(rejects []record.Reject) error {
	return r.queue.catalog.AddRejects(context.Background(), r.ID, rejects)
}

// Restart forgets the job's rejects.
func (r *Run) Restart() error { return r.queue.catalog.ClearRejects(context.Background(), r.ID) }
