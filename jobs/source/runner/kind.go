package runner

import (
	"cmp"
	"context"

	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/team/access"
)

const (
	loadWorkers    = 4
	previewWorkers = 2
	tablesWorkers  = 64
)

// LoadKind is the kind of a job that fetches and loads. Package source, which
// knows how to repeat one, registers it.
func (s *Service) LoadKind() kind.Kind {
	return kind.Kind{
		Name: catalog.LoadJob, Label: "Load",
		Handler: jobs.Handler{Workers: loadWorkers, Run: s.load, Retried: true, Done: s.dropSpool},
		Target:  kind.OwnTable, Committed: reportCommit, LoadsRows: true, Describe: describe,
	}
}

// TablesKind is LoadKind for a run of many tables, whose handler is in package tableset.
// It waits for its tables' jobs, so it has workers of its own.
func (s *Service) TablesKind(handler jobs.Handler) kind.Kind {
	handler.Workers, handler.Retried, handler.Done = tablesWorkers, true, s.dropSpool
	return kind.Kind{Name: catalog.TablesJob, Label: "Load of many tables", Handler: handler, Describe: describeTables}
}

func describeTables(job catalog.Job) (kind.Description, error) {
	description, err := describe(job)
	description.Text, description.HasParts = "tables from "+job.Title, true
	return description, err
}

// PreviewKind is the kind of a job that shows what a load would do.
func (s *Service) PreviewKind() kind.Kind {
	return kind.Kind{
		Name: catalog.PreviewJob, Label: "Preview",
		Handler: jobs.Handler{Workers: previewWorkers, Run: s.preview},
		Scratch: true, Describe: describe, MayRead: mayReadPreview,
	}
}

func reportCommit(_ context.Context, job *catalog.Job, entry storage.Entry) error {
	job.Report = Report{Entry: entry}.encode()
	return nil
}

func describe(job catalog.Job) (kind.Description, error) {
	spec, err := SpecOf(job.Work)
	if err != nil {
		return kind.Description{}, err
	}
	report := ReportOf(job)
	return kind.Description{
		Type: "bulkload", Text: job.Table + " from " + job.Title,
		Load: &kind.Load{Config: spec.Config.JSON(), Mode: cmp.Or(spec.Config.Out.Mode, report.Entry.Mode), Window: cmp.Or(report.Window, spec.Backfill), Entry: report.Entry},
	}, nil
}

// mayReadPreview keeps a preview to its owner, since it shows rows that are in no database yet.
func mayReadPreview(_ context.Context, actor access.Actor, job catalog.Job) error {
	return kind.MustOwn(actor, job)
}
