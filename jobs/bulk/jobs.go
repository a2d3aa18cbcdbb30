package bulk

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"sluice/connectors/format"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs"
	"sluice/jobs/access"
	"sluice/jobs/load"
	"sluice/jobs/load/part"
	"sluice/jobs/spool"
)

// attempt is a job at work on a session. It observes the load.
type attempt struct {
	*jobs.Run
	session Session
	files   []format.File
}

func (s *Service) begin(ctx context.Context, run *jobs.Run) (*attempt, error) {
	actor, err := s.Accounts.ByPrincipal(ctx, run.Owner)
	if err != nil {
		return nil, err
	}
	// The lock waits out a change that is replacing this job.
	s.moving.Lock()
	session, err := s.find(ctx, actor, access.Write, run.Title)
	s.moving.Unlock()
	if err != nil {
		return nil, err
	}
	if session.Job.ID != run.ID {
		return nil, fault.New(fault.Conflict, "Bulk import session '%s' has changed since this job was queued", session.Name)
	}
	a := &attempt{Run: run, session: session}
	parts, err := s.parts(ctx, session)
	for _, part := range parts {
		a.files = append(a.files, spool.LocalFile(s.path(part), part.Name, part.Size))
	}
	return a, err
}

func (a *attempt) request() load.Request {
	r := request(a.files, a.Table, a.LoadID, true)
	r.JobID, r.Start = a.ID, a.FirstStartedAt
	return r
}

// setAside takes the parts that fail a check out of the load, and notes why.
func (a *attempt) setAside(why map[string]string, check func(format.File) error) error {
	for _, file := range a.files {
		if err := check(file); fault.KindOf(err) != fault.Internal {
			why[file.Name] = err.Error()
			a.Flagf("Part %s is left out: %v", file.Name, err)
		} else if err != nil {
			return fmt.Errorf("part %s: %w", file.Name, err)
		}
	}
	a.leaveOut(why)
	return nil
}

func (a *attempt) leaveOut(errorParts map[string]string) {
	a.files = slices.DeleteFunc(a.files, func(file format.File) bool { return errorParts[file.Name] != "" })
}

func (a *attempt) conclude(outcome Outcome, format string, args ...any) {
	outcome.report(a.Run)
	if n := outcome.Counts.Rejected; n > 0 {
		a.Flagf("Error records: %s. The job's page and `sluice job:rejects %d` show why", humanize.Comma(n), a.ID)
	}
	a.Logf(format, args...)
}

// perform takes the parts through the whole load, short of the table.
func (s *Service) perform(ctx context.Context, run *jobs.Run) error {
	a, err := s.begin(ctx, run)
	if err != nil {
		return err
	}
	_, table, err := s.table(ctx, run.Database, run.Table)
	if err != nil {
		return err
	}
	run.Phase("Check")
	outcome := Outcome{ErrorParts: map[string]string{}}
	count := func() (err error) {
		outcome.ValidParts = int64(len(a.files))
		outcome.Counts, err = load.Stream(ctx, a.request(), &table, a, func(part.Rows) error { return nil })
		return err
	}
	if err = a.setAside(outcome.ErrorParts, checkGzip); err == nil {
		err = count()
	}
	// Damage is rare, so the parts are read one by one only once some has shown.
	if fault.KindOf(err) != fault.Internal {
		if err = a.setAside(outcome.ErrorParts, func(file format.File) error { return checkRecords(file, ctx.Err) }); err == nil {
			err = a.Restart()
		}
		if err == nil {
			err = count()
		}
	}
	if err == nil {
		a.conclude(outcome, "Valid records: %s of %s. Nothing is loaded until the session is committed",
			humanize.Comma(outcome.Counts.Loaded), humanize.Comma(outcome.Counts.Read))
	}
	return err
}

func (s *Service) commit(ctx context.Context, run *jobs.Run) error {
	a, err := s.begin(ctx, run)
	if err != nil {
		return err
	}
	db, _, err := s.table(ctx, run.Database, run.Table)
	if err != nil {
		return err
	}
	writer, err := run.Writer(ctx, db)
	if err != nil {
		return err
	}
	defer writer.Release()
	run.Phase("Load")
	outcome := *a.session.Outcome
	a.leaveOut(outcome.ErrorParts)
	r := a.request()
	r.Approve = func(counts record.Counts) error {
		if counts == outcome.Counts {
			return nil
		}
		promised := outcome.Counts.Loaded
		outcome.Counts = counts
		outcome.report(run)
		return fault.New(fault.Conflict, "Nothing was loaded: the table as it now is takes %s of the records, where the perform counted %s. "+
			"Look at the error records, and commit again to go ahead", humanize.Comma(counts.Loaded), humanize.Comma(promised))
	}
	entry, err := load.Commit(ctx, writer, r, a)
	if err == nil {
		a.conclude(outcome, "Rows: %s loaded; %s.%s now has %s", humanize.Comma(entry.Counts.Loaded), run.Database, run.Table, humanize.Comma(entry.RowsAfter))
	}
	return err
}

func (s *Service) recoverCommit(ctx context.Context, job *catalog.Job) (bool, error) {
	entry, done, err := s.committed(ctx, job.Work)
	job.Counts = entry.Counts
	return done, err
}

// dropCommitted frees the disk of parts whose rows the table has. Their names stay listed.
func (s *Service) dropCommitted(job catalog.Job) {
	ctx := context.Background()
	if stored, err := s.Catalog.BulkImport(ctx, job.Title); err == nil && stored.CommitJobID == job.ID && job.Status == catalog.Success {
		parts, _ := s.Catalog.BulkParts(ctx, stored.ID) // else they go with the session
		s.removeFiles(parts...)
	}
}

// ErrorRecords calls visit with each record that the session's commit leaves out, until it returns false.
func (s *Service) ErrorRecords(ctx context.Context, actor access.Actor, name string, visit func(record.Reject) bool) error {
	const pageSize = 100
	session, err := s.Get(ctx, actor, name)
	if err != nil {
		return err
	}
	if session.Outcome == nil {
		return session.require("asked for error records")
	}
	for after := int64(0); ; {
		page, err := s.Catalog.Rejects(ctx, session.Outcome.JobID, after, pageSize)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, reject := range page {
			if after = reject.ID; !visit(reject.Reject) {
				return nil
			}
		}
	}
}
