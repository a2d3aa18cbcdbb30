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
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/load"
	"sluice/jobs/load/part"
	"sluice/jobs/source/spool"
	"sluice/jobs/team/access"
)

// attempt is a job at work on a session. It observes the load.
type attempt struct {
	*jobs.Run
	session Session
	files   []format.File
	outcome Outcome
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
func (a *attempt) setAside(check func(format.File) error) error {
	for _, file := range a.files {
		if err := check(file); fault.KindOf(err) != fault.Internal {
			a.outcome.ErrorParts[file.Name] = err.Error()
			a.Flagf("Part %s is left out: %v", file.Name, err)
		} else if err != nil {
			return fmt.Errorf("part %s: %w", file.Name, err)
		}
	}
	a.leaveOutErrorParts()
	a.outcome.ValidParts = int64(len(a.files))
	return nil
}

func (a *attempt) leaveOutErrorParts() {
	a.files = slices.DeleteFunc(a.files, func(file format.File) bool { return a.outcome.ErrorParts[file.Name] != "" })
}

func (a *attempt) conclude(format string, args ...any) {
	a.outcome.report(a.Run)
	if n := a.outcome.Counts.Rejected; n > 0 {
		a.Flag(fault.Notef("Error records: %s.", humanize.Comma(n)).
			WithRemedy(fault.Do("See why", fault.ShowRejects, fault.Target{Job: a.ID})))
	}
	a.Logf(format, args...)
}

// survey has read go through the parts, and again without the damaged ones if it meets any.
func (a *attempt) survey(ctx context.Context, read func() error) error {
	a.outcome.ErrorParts = map[string]string{}
	if err := a.setAside(part.CheckEnvelope); err != nil {
		return err
	}
	// Damage is rare, so the parts are read one by one only once some has shown.
	err := read()
	if kind := fault.KindOf(err); kind != fault.Invalid && kind != fault.TooLarge {
		return err
	}
	if err := a.setAside(func(file format.File) error { return checkRecords(file, ctx.Err) }); err != nil {
		return err
	}
	if err := a.Restart(); err != nil {
		return err
	}
	return read()
}

// perform takes the parts through the whole load, short of the table.
func (s *Service) perform(ctx context.Context, run *jobs.Run) error {
	a, err := s.begin(ctx, run)
	if err != nil {
		return err
	}
	table, err := s.table(ctx, run.Database, run.Table)
	if err != nil {
		return err
	}
	run.Phase("Check")
	err = a.survey(ctx, func() (err error) {
		a.outcome.Counts, err = s.Loader.Check(ctx, run.Database, table, a.request(), a)
		return err
	})
	if err == nil {
		a.conclude("Valid records: %s of %s. Nothing is loaded until the session is committed",
			humanize.Comma(a.outcome.Counts.Loaded), humanize.Comma(a.outcome.Counts.Read))
	}
	return err
}

func (s *Service) commit(ctx context.Context, run *jobs.Run) error {
	a, err := s.begin(ctx, run)
	if err != nil {
		return err
	}
	table, err := s.table(ctx, run.Database, run.Table)
	if err != nil {
		return err
	}
	originals, err := originalsOf(run.Work)
	if err != nil {
		return err
	}
	var entry storage.Entry
	place := load.Place{Database: run.Database, TableID: table.ID}
	commitIf := func(approve func(record.Counts) error) (err error) {
		r := a.request()
		r.Rules = []load.Rule{func(_ context.Context, c *load.Case) (*load.Risk, error) { return nil, approve(c.Read) }}
		entry, err = s.Loader.Commit(ctx, place, r, a)
		return err
	}
	switch performed := a.session.Outcome; {
	case originals != nil:
		entry, err = s.commitOriginals(ctx, a, place, originals)
	case performed == nil:
		err = a.survey(ctx, func() error { return commitIf(a.isClean) })
	default:
		a.outcome = *performed
		a.leaveOutErrorParts()
		err = commitIf(a.isAsPerformed)
	}
	if err == nil {
		a.outcome.Counts = entry.Counts
		a.conclude("Rows: %s loaded; %s.%s now has %s", humanize.Comma(entry.Counts.Loaded), run.Database, run.Table, humanize.Comma(entry.RowsAfter))
	}
	return err
}

func (a *attempt) isClean(counts record.Counts) error {
	switch {
	case counts.Rejected > 0 || len(a.outcome.ErrorParts) > 0:
		return a.refuse(counts, "Nothing was committed. Error records: %s; error parts: %d", humanize.Comma(counts.Rejected), len(a.outcome.ErrorParts)).WithRemedy(
			fault.Do("See the error records", fault.ShowRejects, fault.Target{Job: a.ID}),
			fault.Do("Load the rest", fault.CommitImport, fault.Target{Name: a.session.Name}))
	case counts.Loaded == 0:
		return a.refuse(counts, "Nothing was committed: session '%s' has no records", a.session.Name)
	}
	return nil
}

func (a *attempt) isAsPerformed(counts record.Counts) error {
	performed := a.outcome.Counts
	// An erasure since the perform only takes rows away, and needs no second look.
	onlyErased := counts.Erased+counts.Blanked > performed.Erased+performed.Blanked &&
		counts.Read == performed.Read && counts.Rejected <= performed.Rejected && counts.Loaded <= performed.Loaded
	if counts == performed || onlyErased {
		return nil
	}
	return a.refuse(counts, "Nothing was loaded: the table as it now is takes %s of the records, where the perform counted %s. "+
		"Look at the error records, and commit again to go ahead", humanize.Comma(counts.Loaded), humanize.Comma(a.outcome.Counts.Loaded))
}

// refuse leaves the session ready, with counts that the next commit accepts.
func (a *attempt) refuse(counts record.Counts, format string, args ...any) *fault.Error {
	a.outcome.Counts = counts
	a.outcome.report(a.Run)
	return fault.New(fault.Conflict, format, args...)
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
			after = reject.ID
			if !visit(reject.Reject) {
				return nil
			}
		}
	}
}
