package query

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/vmihailenco/msgpack/v5"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/access"
	"sluice/jobs/export"
)

// Report describes a query's result.
type Report struct {
	Columns []record.Column `json:"columns"`
	// Size is the length of the stored result.
	Size int64 `json:"size"`
}

// ReportOf returns a query job's report, which is zero until it has succeeded.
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
	if err := actor.May(access.Read, access.Database(job.Database)); err != nil {
		return Result{}, err
	}
	if job.Kind != catalog.QueryJob || job.Status != catalog.Success {
		return Result{}, fault.New(fault.NotFound, "job %d is not a query that has succeeded, so it has no result", jobID)
	}
	file, err := os.Open(s.Dir.Result(jobID))
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.New(fault.NotFound, "the result of job %d has expired; run the query again", jobID)
	}
	return Result{Report: ReportOf(job), File: file}, err
}

// Each passes all the rows to a writer.
func (r Result) Each(write export.Writer) error {
	unzipped, err := gzip.NewReader(r.File)
	if err != nil {
		return err
	}
	decoder := msgpack.NewDecoder(bufio.NewReader(unzipped))
	var batch record.Batch
	for {
		if err := r.fill(&batch, decoder); err != nil || batch.Len() == 0 {
			return err
		}
		if err := write(&batch); err != nil {
			return err
		}
	}
}

// Head returns the first rows.
func (r Result) Head(rows int) (record.Grid, error) {
	grid := record.Grid{Columns: r.Columns}
	enough := errors.New("enough")
	err := r.Each(func(batch *record.Batch) error {
		for row := range batch.Len() {
			if grid.Rows = append(grid.Rows, batch.Row(row)); len(grid.Rows) == rows {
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

func (r Result) fill(batch *record.Batch, decoder *msgpack.Decoder) error {
	batch.Reset()
	for _, column := range r.Columns {
		batch.AddVector(record.Field{Name: column.Name, Type: column.Type})
	}
	for !batch.Full() {
		if _, err := decoder.DecodeArrayLen(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i := range batch.Vectors {
			value, err := decoder.DecodeInterfaceLoose()
			if err != nil {
				return err
			}
			batch.Vectors[i].Cells = append(batch.Vectors[i].Cells, cellOf(batch, value))
		}
		batch.Lines = append(batch.Lines, 0)
	}
	return nil
}

func cellOf(batch *record.Batch, value any) record.Cell {
	switch value := value.(type) {
	case bool:
		return record.BoolCell(value)
	case int64:
		return record.IntCell(value)
	case uint64:
		return record.IntCell(int64(value))
	case float64:
		return record.FloatCell(value)
	case string:
		return batch.Store(record.Text, []byte(value))
	default:
		return record.Cell{}
	}
}
