// Package erase removes a person's rows from a table, and from the places where
// Sluice keeps copies of them.
package erase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/storage"
	"sluice/jobs/table"
	"sluice/jobs/team/access"
)

type Service struct {
	Catalog *catalog.Catalog
	Tables  *table.Service
	Dir     datadir.Dir
}

// Order picks the rows in which a column equals a value.
type Order struct {
	Database string
	storage.Subject
}

// Report counts what an erasure removes.
type Report struct {
	Rows int64 `json:"rows"`
	// KeptRows are in undo data. EndsUndo says that some of that goes whole.
	KeptRows int64 `json:"kept_rows"`
	EndsUndo bool  `json:"ends_undo"`
	Rejects  int   `json:"rejects"`
	Results  int   `json:"results"`
	// Elsewhere lists what may still hold the rows, and is left alone.
	Elsewhere []string `json:"elsewhere"`
}

// copies are those outside the database.
type copies struct {
	feed    catalog.Feed
	rejects []int64
	results []string
}

// Find says what Erase would remove.
func (s *Service) Find(ctx context.Context, actor access.Actor, order Order) (Report, error) {
	db, err := s.Tables.Open(ctx, actor, access.Write, order.Database)
	if err != nil {
		return Report{}, err
	}
	erasure, err := db.FindErasure(ctx, order.Subject)
	if err != nil {
		return Report{}, err
	}
	report, _, err := s.trace(ctx, order, erasure)
	return report, err
}

// Erase removes the rows for good. After a failure, the same order finishes the work.
func (s *Service) Erase(ctx context.Context, actor access.Actor, order Order) (Report, error) {
	db, err := s.Tables.Open(ctx, actor, access.Write, order.Database)
	if err != nil {
		return Report{}, err
	}
	writer, err := db.Writer(ctx)
	if err != nil {
		return Report{}, err
	}
	defer writer.Release()
	// Once begun it runs to the end, even if the person leaves.
	ctx = context.WithoutCancel(ctx)
	s.Tables.ForgetProfiles(order.Database)
	defer s.Tables.ForgetProfiles(order.Database)
	erasure, err := writer.Erase(ctx, order.Subject)
	if err != nil {
		return Report{}, err
	}
	report, found, err := s.trace(ctx, order, erasure)
	if err != nil {
		return Report{}, err
	}
	for _, path := range found.results {
		err = errors.Join(err, os.Remove(path))
	}
	for _, place := range erasure.Places {
		err = errors.Join(err, s.Catalog.RedactQueries(ctx, place.Database, redactor(order.Value)))
	}
	return report, errors.Join(err,
		s.dropPreviewSpools(ctx),
		s.Catalog.DeleteRejects(ctx, found.rejects),
		s.Catalog.RedactFeed(ctx, found.feed, logRedactor(order.Value)),
		s.Catalog.Scrub(ctx))
}

func (s *Service) trace(ctx context.Context, order Order, erasure storage.Erasure) (Report, copies, error) {
	report := Report{Rows: erasure.Rows, KeptRows: erasure.KeptRows, EndsUndo: erasure.EndsUndo}
	found := copies{feed: catalog.Feed{Others: erasure.Jobs}}
	for _, place := range erasure.Places {
		found.feed.Names = append(found.feed.Names, place.Database+"."+place.Table)
	}
	var rejectsErr, resultsErr, listErr error
	found.rejects, rejectsErr = s.rejects(ctx, found.feed, mention(order.Value))
	found.results, resultsErr = s.results(ctx, erasure.Places, mention(order.Value))
	report.Elsewhere, listErr = s.elsewhere(ctx, order, found.feed)
	report.Rejects, report.Results = len(found.rejects), len(found.results)
	return report, found, cmp.Or(rejectsErr, resultsErr, listErr)
}

func (s *Service) rejects(ctx context.Context, feed catalog.Feed, value *regexp.Regexp) (ids []int64, err error) {
	const atOnce = 1000
	for after := int64(0); ; {
		rejects, err := s.Catalog.FeedRejects(ctx, feed, after, atOnce)
		if err != nil || len(rejects) == 0 {
			return ids, err
		}
		for _, reject := range rejects {
			after = reject.ID
			if value.MatchString(reject.Record) {
				ids = append(ids, reject.ID)
			}
		}
	}
}

func (s *Service) elsewhere(ctx context.Context, order Order, feed catalog.Feed) ([]string, error) {
	uploads, uploadsErr := s.Catalog.FeedUploads(ctx, feed)
	imports, importsErr := s.Catalog.FeedImports(ctx, feed)
	unfinished, jobsErr := s.Catalog.Jobs(ctx, catalog.JobFilter{Statuses: catalog.Unfinished})
	backups, backupsErr := os.ReadDir(s.Dir.Backups())
	if errors.Is(backupsErr, fs.ErrNotExist) {
		backupsErr = nil
	}
	places := []string{}
	for _, upload := range uploads {
		places = append(places, fmt.Sprintf("the upload %s (work/uploads/%s)", upload.Name, upload.ID))
	}
	for _, name := range imports {
		places = append(places, "the bulk import session "+name)
	}
	for _, job := range unfinished {
		if job.Database == order.Database && (job.Table == order.Table || job.Kind == catalog.QueryJob) {
			places = append(places, fmt.Sprintf("job %d, which has not ended", job.ID))
		}
	}
	for _, backup := range backups {
		places = append(places, "the backup "+backup.Name())
	}
	plan, planErr := s.Catalog.BackupPlan(ctx)
	if plan.Folder != "" {
		places = append(places, "the backups in the folder for scheduled backups")
	}
	earlier, globErr := fs.Glob(os.DirFS(string(s.Dir)), filepath.Base(s.Dir.Catalog())+".v*")
	for _, name := range earlier {
		places = append(places, "the catalog from before an upgrade, "+name)
	}
	return places, cmp.Or(uploadsErr, importsErr, jobsErr, backupsErr, planErr, globErr)
}
