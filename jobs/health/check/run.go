package check

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/team/access"
)

const (
	// recentArrivals is how far back to look for a load that was no backfill.
	recentArrivals = 500
	// restFactor is how many times as long as its work the watcher rests.
	restFactor = 4
	// writerWait is how long a load is given to record its own results.
	writerWait = 2 * time.Second
)

// Outcome is a check with the result of a run, and the first rows that fail it.
type Outcome struct {
	catalog.Check
	Rows record.Grid
}

// Run runs the checks that List returns, on all of their tables' rows.
func (s *Service) Run(ctx context.Context, actor access.Actor, database, table string) ([]Outcome, error) {
	if err := actor.May(access.Write, access.Database(database)); err != nil {
		return nil, err
	}
	checks, err := s.List(ctx, actor, database, table)
	if err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(checks))
	for i, c := range checks {
		outcomes[i], err = s.runAndRecord(ctx, c, false)
		if err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

// Inspect runs one check for the sake of its rows, and records nothing.
func (s *Service) Inspect(ctx context.Context, actor access.Actor, id int64) (Outcome, error) {
	c, err := s.Find(ctx, actor, access.Read, id)
	if err != nil {
		return Outcome{}, err
	}
	return s.run(ctx, c)
}

func (s *Service) runAndRecord(ctx context.Context, c catalog.Check, quiet bool) (Outcome, error) {
	outcome, err := s.run(ctx, c)
	if err != nil {
		return outcome, err
	}
	return outcome, s.Catalog.RecordCheck(ctx, c.ID, outcome.CheckResult, quiet)
}

func (s *Service) run(ctx context.Context, c catalog.Check) (Outcome, error) {
	outcome := Outcome{Check: c}
	db, table, err := s.open(ctx, c)
	if fault.KindOf(err) == fault.NotFound {
		outcome.CheckResult = catalog.CheckResult{Status: catalog.CheckWaiting, CheckedAt: s.Clock.Now()}
		return outcome, nil
	}
	if err != nil {
		return outcome, err
	}
	// The versions are read first, so that a change during the run makes the result outdated.
	versions, err := s.versionsRead(ctx, db, c)
	if err != nil {
		return outcome, err
	}
	var found Finding
	switch {
	case c.Kind == catalog.FreshCheck:
		found, err = s.findStale(ctx, db, table, c.Within)
	case table.Rows > 0 || c.Kind == catalog.SQLCheck:
		found, err = find(c.CheckDefinition, func(each func(*record.Batch) error) ([]record.Column, error) {
			return s.Storage.Query(ctx, queryIn(db.Name(), offenders(c.CheckDefinition, table, c.Table)), each)
		})
	}
	outcome.CheckResult, outcome.Rows = s.resultOf(found, versions), found.Rows
	return outcome, err
}

func (s *Service) resultOf(found Finding, versions map[string]int64) catalog.CheckResult {
	result := catalog.CheckResult{Status: catalog.CheckPassing, Problem: found.Problem, CheckedAt: s.Clock.Now(), Versions: versions}
	if found.Problem != "" {
		result.Status = catalog.CheckFailing
	}
	return result
}

func (s *Service) open(ctx context.Context, c catalog.Check) (*storage.Database, storage.Table, error) {
	db, err := s.Storage.Database(ctx, c.Database)
	if err != nil {
		return nil, storage.Table{}, err
	}
	table, err := db.Table(ctx, c.Table)
	if err == nil && table.IsView() {
		err = fault.New(fault.NotFound, "A view has taken the place of the table '%s'", c.Table)
	}
	return db, table, err
}

// versionsRead has 0 for a name that is no table.
func (s *Service) versionsRead(ctx context.Context, db *storage.Database, c catalog.Check) (map[string]int64, error) {
	versions := map[string]int64{}
	for _, name := range s.Reads(ctx, c) {
		table, err := db.Table(ctx, name)
		if err != nil && fault.KindOf(err) != fault.NotFound {
			return nil, err
		}
		versions[name] = table.Version
	}
	return versions, nil
}

func (s *Service) findStale(ctx context.Context, db *storage.Database, table storage.Table, within string) (Finding, error) {
	limit, err := parseWithin(within)
	if err != nil {
		return Finding{}, err
	}
	last, err := s.lastArrival(ctx, db, table)
	if err != nil || s.Clock.Now().Sub(last) <= limit {
		return Finding{}, err
	}
	return Finding{Problem: "No row has arrived since " + last.UTC().Format("2006-01-02 15:04 MST")}, nil
}

// lastArrival is when a load other than a backfill last added or changed a row, or else when the table was made.
func (s *Service) lastArrival(ctx context.Context, db *storage.Database, table storage.Table) (time.Time, error) {
	for _, limit := range []int{1, recentArrivals} {
		arrivals, err := db.Arrivals(ctx, table.Name, limit)
		if err != nil {
			return time.Time{}, err
		}
		for _, entry := range arrivals {
			job, err := s.jobOf(ctx, entry.JobID)
			if err != nil || !job.IsBackfill() {
				return entry.At, err
			}
		}
	}
	return table.CreatedAt, nil
}

// jobOf returns the zero Job for a load that had none, or whose job is no longer kept.
func (s *Service) jobOf(ctx context.Context, id int64) (catalog.Job, error) {
	job, err := s.Catalog.Job(ctx, id)
	if fault.KindOf(err) == fault.NotFound {
		return catalog.Job{}, nil
	}
	return job, err
}

// Watch keeps every check's result true until ctx ends.
func (s *Service) Watch(ctx context.Context) {
	for ctx.Err() == nil {
		began := time.Now()
		if err := s.Refresh(ctx); err != nil && ctx.Err() == nil {
			slog.Error("run checks", "error", err)
		}
		// A table that changes all the time must not keep a processor busy. That is a matter of real time.
		select {
		case <-time.After(min(restFactor*time.Since(began), time.Minute)):
		case <-ctx.Done():
		}
		jobs.SleepUntil(ctx, s.Clock, time.Time{}, s.changed)
	}
}

// Refresh runs the checks whose results no longer hold.
func (s *Service) Refresh(ctx context.Context) error {
	checks, err := s.Catalog.Checks(ctx, "", "")
	problems := []error{err}
	for _, c := range checks {
		problems = append(problems, s.refresh(ctx, c))
	}
	return errors.Join(problems...)
}

func (s *Service) refresh(ctx context.Context, c catalog.Check) error {
	outdated, err := s.Outdated(ctx, c)
	if err != nil || !outdated {
		return err
	}
	// A load that has just committed is about to record what it found, which spares reading the table.
	s.awaitWriter(ctx, c.Database)
	c, err = s.Catalog.Check(ctx, c.ID)
	if err == nil {
		outdated, err = s.Outdated(ctx, c)
	}
	if err == nil && outdated {
		_, err = s.runAndRecord(ctx, c, false)
	}
	if fault.KindOf(err) == fault.NotFound {
		return nil
	}
	return err
}

func (s *Service) awaitWriter(ctx context.Context, database string) {
	ctx, cancel := context.WithTimeout(ctx, writerWait)
	defer cancel()
	db, err := s.Storage.Database(ctx, database)
	if err != nil {
		return
	}
	if writer, err := db.Writer(ctx); err == nil {
		writer.Release()
	}
}

// Outdated reports whether a check's stored result may no longer be true. It reads no row.
func (s *Service) Outdated(ctx context.Context, c catalog.Check) (bool, error) {
	db, table, err := s.open(ctx, c)
	if fault.KindOf(err) == fault.NotFound {
		return c.Status != catalog.CheckWaiting, nil
	}
	if err != nil {
		return false, err
	}
	if c.Kind == catalog.FreshCheck {
		found, err := s.findStale(ctx, db, table, c.Within)
		return c.Status == catalog.CheckWaiting || found.Problem != c.Problem, err
	}
	versions, err := s.versionsRead(ctx, db, c)
	return !maps.Equal(versions, c.Versions), err
}
