package erase

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/query"
)

// results returns the files of the stored results that may hold the rows. A
// query that names the table counts whatever it selected, since a person's
// other columns do not show the value.
func (s *Service) results(ctx context.Context, places []storage.Place, value *regexp.Regexp) (paths []string, err error) {
	files, err := os.ReadDir(s.Dir.Results())
	if err != nil {
		return nil, err
	}
	var databases, tables []string
	for _, place := range places {
		databases, tables = append(databases, place.Database), append(tables, place.Table)
	}
	database, table := mention(databases...), mention(tables...)
	for _, file := range files {
		id, _ := strconv.ParseInt(file.Name(), 10, 64)
		job, err := s.Catalog.Job(ctx, id)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		path := s.Dir.Result(id)
		switch {
		case err != nil || !job.Status.Finished():
		case job.Kind == catalog.PreviewJob:
			if sample, err := os.ReadFile(path); err == nil && value.Match(sample) {
				paths = append(paths, path)
			}
		case !slices.Contains(databases, job.Database) && !database.Match(job.Spec):
		case table.Match(job.Spec) || value.Match(job.Spec) || mayHold(job, path, value):
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// mayHold is also true of a result that cannot be read.
func mayHold(job catalog.Job, path string, value *regexp.Regexp) bool {
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	var text []byte
	return query.Result{Report: query.ReportOf(job), File: file}.Each(func(batch *record.Batch) error {
		for _, vector := range batch.Vectors {
			for _, cell := range vector.Cells {
				text = batch.AppendText(text[:0], cell)
				if value.Match(text) {
					return errors.New("found")
				}
			}
		}
		return nil
	}) != nil
}

// dropPreviewSpools removes the records that previews fetched, which the next preview fetches again.
func (s *Service) dropPreviewSpools(ctx context.Context) error {
	previews, err := s.Catalog.Jobs(ctx, catalog.JobFilter{Kind: catalog.PreviewJob})
	running := slices.DeleteFunc(slices.Clone(previews), func(job catalog.Job) bool { return job.Status.Finished() })
	for _, job := range previews {
		if job.LoadID != "" && !slices.ContainsFunc(running, func(other catalog.Job) bool { return other.LoadID == job.LoadID }) {
			err = cmp.Or(err, os.RemoveAll(filepath.Join(s.Dir.Spools(), job.LoadID)))
		}
	}
	return err
}
