package bulk

import (
	"context"
	"strings"

	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/kind"
)

// Register adds performs and commits to the kinds of job.
func (s *Service) Register() {
	s.Kinds.Add(kind.Kind{
		Name: catalog.PerformJob, Label: "Bulk import perform",
		Handler:  jobs.Handler{Workers: workers, Run: s.perform},
		Describe: describeAs("bulk_import_perform"), Imports: true,
	})
	s.Kinds.Add(kind.Kind{
		Name: catalog.CommitJob, Label: "Bulk import commit",
		Handler: jobs.Handler{Workers: workers, Run: s.commit, Done: s.dropCommitted},
		Target:  targetOf, Committed: s.reportCommit, LoadsRows: true,
		Describe: describeAs("bulk_import_commit"), Imports: true,
	})
}

func describeAs(clientType string) func(catalog.Job) (kind.Description, error) {
	return func(job catalog.Job) (kind.Description, error) {
		return kind.Description{Type: clientType, Text: job.Database + "." + job.Table}, nil
	}
}

// targetOf is nil for a job that only keeps the invalid rows of streaming imports.
func targetOf(job catalog.Job) *kind.Target {
	if strings.HasPrefix(job.LoadID, rejectsPrefix) {
		return nil
	}
	return kind.OwnTable(job)
}

// reportCommit gives a job that both performed and committed its session the
// outcome of a perform. It would not have committed with a part left out.
func (s *Service) reportCommit(ctx context.Context, job *catalog.Job, _ storage.Entry) error {
	job.Report = nil
	stored, err := s.Catalog.BulkImport(ctx, job.Title)
	if err != nil || stored.PerformJobID != stored.CommitJobID {
		return err
	}
	parts, err := s.Catalog.BulkParts(ctx, stored.ID)
	job.Report = Outcome{ValidParts: int64(len(parts))}.encode()
	return err
}
