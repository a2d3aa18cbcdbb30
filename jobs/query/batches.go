package query

import (
	"io"
	"math"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"

	"sluice/connectors/format"
	"sluice/db/record"
	"sluice/db/storage/value"
	"sluice/jobs/export/encode"
	"sluice/jobs/load/filter"
)

// batches offers a job's stored result to a load.
func (s *Service) batches(jobID int64, report Report) format.File {
	open := func() (format.BatchReader, error) {
		result, err := s.open(jobID, report)
		if err != nil {
			return nil, err
		}
		unzipped, err := gzip.NewReader(result.File)
		if err != nil {
			result.Close()
			return nil, err
		}
		return &batchReader{result: result, arrays: encode.NewArrays(unzipped, report.Columns)}, nil
	}
	return format.File{Name: "The result", Size: report.Rows, Batches: open}
}

type batchReader struct {
	result  Result
	arrays  encode.Arrays
	started bool
	rows    int64
}

func (r *batchReader) Read(batch *record.Batch) error {
	if err := r.arrays.Fill(batch, math.MaxInt); err != nil {
		return err
	}
	if batch.Len() == 0 && r.started {
		return io.EOF
	}
	r.started = true
	for i := range batch.Lines {
		r.rows++
		batch.Lines[i] = r.rows
	}
	rejectBrokenText(batch)
	value.RestoreKinds(batch, r.result.Columns)
	return nil
}

func (r *batchReader) Close() error { return r.result.Close() }

// rejectBrokenText keeps bytes that SQL has cast to text out of a table.
func rejectBrokenText(batch *record.Batch) {
	var invalid filter.Rejection
	for _, vector := range batch.Vectors {
		for row, cell := range vector.Cells {
			if cell.Kind == record.Text && !utf8.Valid(batch.Bytes(cell)) {
				invalid.Add(batch, row, vector.Name, "the text is not valid UTF-8")
			}
		}
	}
	invalid.RemoveFrom(batch)
}
