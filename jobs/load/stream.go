package load

import (
	"context"
	"slices"

	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/load/part"
)

// Stream takes the path of Commit, and hands the valid rows to take in place of
// a table. They are take's only until it returns, and void once the observer is
// told to restart. existing is the table that they are meant for, or nil.
func Stream(ctx context.Context, request Request, existing *storage.Table, observer Observer, take func(part.Rows) error) (record.Counts, error) {
	if err := request.Output.Check(); err != nil {
		return record.Counts{}, err
	}
	r, err := newReading(request, existing)
	if err != nil {
		return record.Counts{}, err
	}
	p, err := r.run(ctx, &stream{observer: observer, to: take, bytes: r.size()})
	if p != nil {
		p.tellFiles(observer)
	}
	if err != nil {
		return record.Counts{}, err
	}
	p.tellColumns(observer)
	return p.counts, nil
}

// stream is the sink that passes rows on.
type stream struct {
	observer Observer
	to       func(part.Rows) error
	bytes    int64
}

func (s *stream) restart() error { return s.observer.Restart() }

func (s *stream) take(c *chunk) error {
	s.observer.Reading(c.rows, c.bytes, s.bytes)
	if c.void {
		return nil
	}
	if len(c.source.Rejects) > 0 {
		if err := s.observer.Reject(c.source.Rejects); err != nil {
			return err
		}
	}
	c.invalid.RemoveFrom(&c.source)
	converted := c.stored.Vectors
	rows := part.Rows{Batch: &c.source, Time: converted[len(converted)-1].Cells, Semicolons: c.semicolons}
	for at, f := range c.fields {
		if f.column == nil || f.column == c.time.absorbed {
			continue
		}
		i := slices.IndexFunc(c.columns, func(column record.Column) bool { return column.Name == f.column.Name })
		column := part.Column{Field: f.declared(), Guess: c.columns[i], Source: c.source.Vectors[at].Cells, Converted: converted[i].Cells}
		column.Name = f.title()
		if normalise(column.Name) == record.TimeColumn {
			column.Name = f.column.Name
		}
		if f.column == c.time.from {
			rows.TimeFrom = record.Field{Name: column.Name, Type: column.Guess.Type, Format: column.Guess.Format}
		}
		rows.Columns = append(rows.Columns, column)
	}
	return s.to(rows)
}
