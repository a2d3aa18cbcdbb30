package erase

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/person"
	"sluice/db/record"
	"sluice/db/sql/syntax"
	"sluice/db/storage"
	"sluice/db/storage/sandbox"
	"sluice/jobs/query"
)

// copies are what has the person outside the databases.
type copies struct {
	rejects []int64
	// results are the ids of queries and previews.
	results []int64
	edits   []catalog.TextEdit
	// doubtful are the jobs with a rejected line that has a short identifier in no known column.
	doubtful []int64
}

// copySearch decides which rules hold for a job's texts.
type copySearch struct {
	*run
	ctx context.Context
	all *person.Matcher
	// scopes has the reach of each scope of one table, and jobs those that were looked up so far.
	scopes map[person.Scope]*reach
	jobs   map[int64]catalog.Job
	err    error
}

func (r *run) findCopies(ctx context.Context) (found copies, err error) {
	s := &copySearch{run: r, ctx: ctx, all: r.list.All(), scopes: map[person.Scope]*reach{}, jobs: map[int64]catalog.Job{}}
	// The rows may be gone by now, but not what queries made of them.
	var places []string
	for _, table := range r.found() {
		places = append(places, table.String())
	}
	if r.resumed {
		places = append(places, r.request.Places...)
	}
	held, err := r.reach(ctx, places)
	if err != nil {
		return copies{}, err
	}
	if found.results, err = s.results(held); err != nil {
		return copies{}, err
	}
	if err := s.rejects(held, &found); err != nil {
		return copies{}, err
	}
	found.edits, err = r.Catalog.FindEdits(ctx, func(jobID int64, text string) string { return s.matcher(jobID, text).Redact(text) })
	return found, errors.Join(err, s.err)
}

func (s *copySearch) job(id int64) catalog.Job {
	job, known := s.jobs[id]
	if !known && id != 0 {
		var err error
		job, err = s.Catalog.Job(s.ctx, id)
		if fault.KindOf(err) != fault.NotFound {
			s.err = errors.Join(s.err, err)
		}
		s.jobs[id] = job
	}
	return job
}

// matcher is for a job's text. A telling identifier counts everywhere, so it does
// not matter what the job called the table. A short one of one table counts only in that table's jobs.
func (s *copySearch) matcher(jobID int64, text string) *person.Matcher {
	return s.all.If(func(rule *person.Rule) bool {
		job := s.job(jobID)
		if slices.Contains(rule.Except, job.Database) {
			return false
		}
		if rule.Telling || rule.Table == "" {
			return true
		}
		scope := s.scope(rule.Scope)
		return s.concerns(job, scope) || jobID == 0 && scope.namedIn(text, "")
	})
}

func (s *copySearch) scope(scope person.Scope) *reach {
	if s.scopes[scope] == nil {
		var names []string
		for _, table := range s.sightings {
			if covers(scope, table) {
				names = append(names, table.String())
			}
		}
		found, err := s.reach(s.ctx, names)
		s.scopes[scope], s.err = found, errors.Join(s.err, err)
	}
	return s.scopes[scope]
}

// concerns reports whether a job loaded or read one of some tables. If they may have
// had names that nothing records, so may any job whose own tables are no longer there.
func (s *copySearch) concerns(job catalog.Job, tables *reach) bool {
	return tables.fedBy(job) || tables.readBy(job) || tables.moved && s.lostItsTable(job)
}

func (s *copySearch) lostItsTable(job catalog.Job) bool {
	if job.Kind == catalog.QueryJob {
		spec := query.SpecOf(job.Work)
		_, err := s.Storage.CheckQuery(s.ctx, sandbox.Query{
			Database: job.Database, SQL: spec.SQL, Dialect: syntax.DialectOf(spec.Engine), MayRead: func(string) error { return nil },
		})
		return err != nil
	}
	if job.Table == "" {
		return false
	}
	_, err := s.Storage.Table(s.ctx, storage.Place{Database: job.Database, Table: job.Table})
	return fault.KindOf(err) == fault.NotFound
}

func (s *copySearch) rejects(held *reach, found *copies) error {
	anywhere := s.all.Loose()
	return s.Catalog.EachReject(s.ctx, func(id, jobID int64, text string) {
		line := []byte(text)
		switch {
		case !anywhere.Mentions(line):
		case s.matcher(jobID, text).Mentions(line):
			found.rejects = append(found.rejects, id)
		case text[0] != '{' && s.concerns(s.job(jobID), held) && !slices.Contains(found.doubtful, jobID):
			found.doubtful = append(found.doubtful, jobID)
		}
	})
}

// results returns the jobs whose stored result may hold the person. A query that read a table
// with their rows counts whatever it selected, since their other columns do not show an identifier.
func (s *copySearch) results(held *reach) (ids []int64, err error) {
	files, err := os.ReadDir(s.Dir.Results())
	for _, file := range files {
		id, _ := strconv.ParseInt(file.Name(), 10, 64)
		job := s.job(id)
		if !job.Status.Finished() || job.ID == 0 || slices.Contains(s.closed, job.Database) {
			continue
		}
		if job.Kind == catalog.QueryJob && s.concerns(job, held) || s.resultHolds(job) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

var errFound = errors.New("found")

// resultHolds is also true of a result that cannot be read.
func (s *copySearch) resultHolds(job catalog.Job) bool {
	matcher, path := s.matcher(job.ID, ""), s.Dir.Result(job.ID)
	if job.Kind == catalog.PreviewJob {
		sample, err := os.ReadFile(path)
		return err != nil || matcher.Loose().Mentions(sample)
	}
	// A query that picks the person by an identifier need not select it.
	if matcher.Mentions([]byte(query.SpecOf(job.Work).SQL)) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	result := query.Result{Report: query.ReportOf(job), File: file}
	var names [][]string
	for _, column := range result.Columns {
		names = append(names, []string{column.Name})
	}
	return result.Each(func(batch *record.Batch) error {
		if len(matcher.Rows(batch, names)) > 0 || mentionsInCells(matcher, batch) {
			return errFound
		}
		return nil
	}) != nil
}

func mentionsInCells(matcher *person.Matcher, batch *record.Batch) bool {
	for _, vector := range batch.Vectors {
		for _, cell := range vector.Cells {
			if cell.HasText() && matcher.Mentions(batch.Bytes(cell)) {
				return true
			}
		}
	}
	return false
}

// removeCopies takes the results first, since their SQL is what leads a later run to them.
func (r *run) removeCopies(ctx context.Context, found copies) error {
	for _, id := range found.results {
		if err := os.Remove(r.Dir.Result(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return errors.Join(
		r.Catalog.ApplyEdits(ctx, found.edits),
		r.Catalog.MarkResultsErased(ctx, found.results),
		r.Catalog.DeleteRejects(ctx, found.rejects),
		r.dropSpools(ctx))
}

// dropSpools removes what previews and ended jobs had fetched, which the next one fetches again.
func (r *run) dropSpools(ctx context.Context) error {
	// A job is stored before its spool is made, so the folders are listed first.
	spools, err := os.ReadDir(r.Dir.Spools())
	if err != nil {
		return err
	}
	unfinished, err := r.Catalog.UnfinishedJobs(ctx)
	if err != nil {
		return err
	}
	for _, spool := range spools {
		if !slices.ContainsFunc(unfinished, func(job catalog.Job) bool { return job.LoadID == spool.Name() }) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(r.Dir.Spools(), spool.Name())))
		}
	}
	return err
}
