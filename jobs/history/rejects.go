package history

import (
	"context"

	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/jobs/export/encode"
	"sluice/jobs/team/access"
)

// Rejects returns the first of a job's invalid rows.
func (s *Service) Rejects(ctx context.Context, actor access.Actor, id int64, count int) ([]catalog.Reject, error) {
	if _, err := s.Get(ctx, actor, id); err != nil {
		return nil, err
	}
	return s.Catalog.Rejects(ctx, id, 0, count)
}

// ExportRejects writes a header and all of a job's invalid rows.
func (s *Service) ExportRejects(ctx context.Context, actor access.Actor, id int64, write encode.Writer) error {
	const pageSize = 500
	if _, err := s.Get(ctx, actor, id); err != nil {
		return err
	}
	columns := []record.Column{{Name: "file"}, {Name: "line"}, {Name: "column"}, {Name: "cause"}, {Name: "record"}}
	if err := write(encode.Header(columns)); err != nil {
		return err
	}
	for after := int64(0); ; {
		page, err := s.Catalog.Rejects(ctx, id, after, pageSize)
		if err != nil || len(page) == 0 {
			return err
		}
		batch := record.Batch{Vectors: make([]record.Vector, len(columns))}
		text := func(value string) record.Cell { return batch.Store(record.Text, []byte(value)) }
		for _, r := range page {
			for i, cell := range []record.Cell{text(r.File), record.IntCell(r.Line), text(r.Column), text(r.Cause), text(r.Record)} {
				batch.Vectors[i].Cells = append(batch.Vectors[i].Cells, cell)
			}
			batch.Lines, after = append(batch.Lines, r.Line), r.ID
		}
		if err := write(&batch); err != nil {
			return err
		}
	}
}
