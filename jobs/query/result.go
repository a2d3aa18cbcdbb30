package query

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"

	"github.com/klauspost/compress/gzip"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/db/storage/value"
	"sluice/jobs/export/encode"
	"sluice/jobs/team/access"
)

// Report is what a query job did.
type Report struct {
	Columns []record.Column `json:"columns"`
	Rows    int64           `json:"rows"`
	// Size is the length of the stored result.
	Size int64 `json:"size"`
	// Erased says that the stored result was removed because it may have held a person who was erased.
	Erased bool `json:"erased,omitempty"`
	// Others are the databases that the query read besides its own.
	Others []string `json:"others,omitempty"`
	// Effects has one for each statement that writes.
	Effects []Effect `json:"effects,omitempty"`
	// Tried is what a rebuild's query read.
	Tried []storage.Input `json:"tried,omitempty"`
	// Entry is the commit that wrote the result to a table.
	Entry *storage.Entry `json:"entry,omitempty"`
}

// ReportOf returns a query job's report, which has a result only if it has succeeded.
func ReportOf(job catalog.Job) Report {
	var report Report
	_ = json.Unmarshal(job.Report, &report)
	return report
}

// Result is a query's rows. Close it after use.
type Result struct {
	Report
	// File holds one MessagePack array a row, gzipped.
	*os.File
}

// Result opens the result of a query that succeeded.
func (s *Service) Result(ctx context.Context, actor access.Actor, jobID int64) (Result, error) {
	job, err := s.Catalog.Job(ctx, jobID)
	if err != nil {
		return Result{}, err
	}
	if err := s.Kinds.MayReadDatabases(actor, job); err != nil {
		return Result{}, access.Hide(err, fmt.Sprint("Job ", jobID))
	}
	if job.Kind != catalog.QueryJob || job.Status != catalog.Success {
		return Result{}, fault.New(fault.NotFound, "job %d is not a query that has succeeded, so it has no result", jobID)
	}
	return s.open(jobID, ReportOf(job))
}

func (s *Service) open(jobID int64, report Report) (Result, error) {
	if report.Erased {
		return Result{Report: report}, fault.New(fault.NotFound, "the result of job %d was removed when a person was erased; run the query again", jobID)
	}
	file, err := os.Open(s.Dir.Result(jobID))
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.New(fault.NotFound, "the result of job %d has expired; run the query again", jobID)
	}
	return Result{Report: report, File: file}, err
}

// Each passes all the rows to a writer.
func (r Result) Each(write encode.Writer) error {
	unzipped, err := gzip.NewReader(r.File)
	if err != nil {
		return err
	}
	arrays := encode.NewArrays(unzipped, r.Columns)
	var batch record.Batch
	for {
		if err := arrays.Fill(&batch, math.MaxInt); err != nil || batch.Len() == 0 {
			return err
		}
		value.RestoreKinds(&batch, r.Columns)
		if err := write(&batch); err != nil {
			return err
		}
	}
}

const maxHeadBytes = 4 << 20

// Head returns the first rows, and fewer if they are very large.
func (r Result) Head(rows int) (record.Grid, error) {
	grid := record.Grid{Columns: r.Columns}
	enough, size := errors.New("enough"), 0
	err := r.Each(func(batch *record.Batch) error {
		size += len(batch.Data)
		for row := range batch.Len() {
			grid.Rows = append(grid.Rows, batch.Row(row))
			if len(grid.Rows) == rows || size > maxHeadBytes {
				return enough
			}
		}
		return nil
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return grid, err
}
