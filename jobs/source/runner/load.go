package runner

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs"
	"sluice/jobs/load"
	"sluice/jobs/team/access"
)

func (s *Service) load(ctx context.Context, run *jobs.Run) error {
	spec, err := SpecOf(run.Work)
	if err != nil {
		return err
	}
	position, err := s.Position(ctx, run.Database, run.Table, spec.Source)
	if err != nil {
		return err
	}
	a, err := s.begin(ctx, run, spec, position.Cursor)
	if err != nil {
		return err
	}
	if err := a.actor.May(access.Write, access.Database(run.Database)); err != nil {
		return err
	}
	if a.checked.Incremental() && spec.Source == "" && !a.checked.Connector.ReadsFiles {
		run.Log(fault.Notef("Each one-off load reads the configured window. A saved source for the same table goes on from where this one stops").
			WithRemedy(fault.Do("Save it as a source", fault.SaveAsSource, fault.Target{Database: run.Database, Table: run.Table})))
		spec.Source = run.LoadID
	}
	fetched, err := s.fetch(ctx, a, 0)
	if err != nil {
		return err
	}
	request, report := a.request(fetched), Report{Window: fetched.Window}
	if spec.Source != "" {
		request.Source, request.CursorVersion, request.Cursor = spec.Source, position.Version, fetched.Cursor
	}
	// A workflow has nobody to ask, and may well append a snapshot on a day when nothing has changed.
	request.Untracked = spec.Task && request.Records
	entry, err := s.Loader.Commit(ctx, load.Place{Database: run.Database}, request, run)
	if err != nil {
		return err
	}
	report.Entry = entry
	// Saving a source that reads all there is has asked already; one that reads a fixed window has not.
	repeats := request.Untracked && request.Shape.Whole ||
		run.SourceID != 0 && request.Records && !request.Shape.Whole && !a.checked.Incremental() && spec.Backfill == nil
	if repeats && entry.Mode == record.Append && !request.Output.Force && entry.RowsBefore > 0 {
		run.Flag(fault.Notef("Each run reads from the start, and this one appended to a table that had rows, so those of earlier runs are there again. "+
			"Replacing, merging or loading incrementally would avoid that").WithRemedy(
			fault.Set("Replace the table on each run", "out.mode", string(record.Replace)), load.AppendEveryRun))
	}
	if !run.ScheduledAt.IsZero() && !a.checked.Incremental() && entry.Mode.Replaces() && entry.RowsAfter*2 < entry.RowsBefore {
		report.Shrank = true
		run.Flagf("The source came back with far fewer rows than before: %s.%s went from %s rows to %s",
			run.Database, run.Table, humanize.Comma(entry.RowsBefore), humanize.Comma(entry.RowsAfter))
	}
	conclude(run, report)
	return nil
}

// dropSpool removes what a load fetched, unless a retry will go on from it.
func (s *Service) dropSpool(job catalog.Job) {
	if job.RetryID != 0 {
		return
	}
	if err := os.RemoveAll(filepath.Join(s.Dir.Spools(), job.LoadID)); err != nil {
		slog.Warn("remove a spool", "job", job.ID, "error", err)
	}
}
