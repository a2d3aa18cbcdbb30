package runner

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"sluice/connectors"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs"
	"sluice/jobs/load"
	"sluice/jobs/team/access"
)

func (s *Service) load(ctx context.Context, run *jobs.Run) error {
	spec, err := SpecOf(run.Work)
	if err != nil {
		return err
	}
	if spec.Member != nil {
		return s.loadMember(ctx, run, spec)
	}
	return s.loadTable(ctx, run, spec)
}

func (s *Service) loadTable(ctx context.Context, run *jobs.Run, spec Spec) error {
	a, err := s.begin(ctx, run, spec)
	if err != nil {
		return err
	}
	if err := a.actor.May(access.Write, access.Database(run.Database)); err != nil {
		return err
	}
	if a.checked.Incremental() && spec.Source == "" && !a.checked.Connector.ReadsFiles {
		run.Log(fault.Notef("Each one-off load reads the configured window. A saved source for the same table goes on from where this one stops").
			WithRemedy(fault.Do("Save it as a source", fault.SaveAsSource, fault.Target{Database: run.Database, Table: run.Table})))
		a.Source = run.LoadID
	}
	request, report, err := s.loadAndRecount(ctx, a)
	if err != nil {
		return err
	}
	entry := report.Entry
	report.Shrank = request.Scheduled && entry.Replaced() && load.LostMost(entry)
	report.Worse = len(entry.Vanished) > 0
	conclude(run, report)
	return nil
}

// loadAndRecount reads every row if a table that follows deletions does not add up to its source.
func (s *Service) loadAndRecount(ctx context.Context, a *attempt) (load.Request, Report, error) {
	request, report, err := s.fetchAndCommit(ctx, a)
	if !errors.Is(err, errRowsMissing) {
		return request, report, err
	}
	a.Logf("The source has rows that are older than the cursor and missing from the table, so every row is read again")
	a.cursor, a.recounting = nil, true
	if err := a.spool.Clear(); err != nil {
		return request, report, err
	}
	return s.fetchAndCommit(ctx, a)
}

func (s *Service) fetchAndCommit(ctx context.Context, a *attempt) (request load.Request, report Report, err error) {
	var fetched connectors.Result
	if a.Member != nil && a.Member.Fetched != nil {
		fetched, a.position.Version = a.Member.Fetched.Result, a.Member.Fetched.CursorVersion
	} else if fetched, err = s.fetch(ctx, a, 0); err != nil {
		return request, report, err
	}
	request, report = a.request(fetched), Report{Window: fetched.Window}
	if a.Source != "" {
		request.Source, request.CursorVersion, request.Cursor = a.Source, a.position.Version, a.nextCursor(fetched)
	}
	request.Fetch = a.describeFetch(fetched)
	if request.Records && a.SourceID == 0 && a.Member == nil {
		request.Origin = a.read.Records
	}
	// A workflow has nobody to ask, and may well append a snapshot on a day when nothing has changed.
	request.Untracked = a.Task && request.Records
	if err := a.settleMethod(&request, fetched); err != nil {
		return request, report, err
	}
	report.Entry, err = s.commit(ctx, a, request, fetched)
	return request, report, err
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
