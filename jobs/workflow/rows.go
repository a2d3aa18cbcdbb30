package workflow

import (
	"context"
	"fmt"

	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/jobs/query"
	"sluice/jobs/workflow/dig"
)

// maxRowBytes bounds the row that store_last_results keeps, and all those of a td_for_each>.
const maxRowBytes = 1 << 20

var errLargeRows = fmt.Errorf("a workflow keeps at most %d MiB of a query's result; select less", maxRowBytes>>20)

// storedRow also returns the row's size.
func storedRow(columns []record.Column, cells []record.Value) (row catalog.TaskRow, size int) {
	row = catalog.TaskRow{Row: map[string]string{}, Kinds: map[string]record.Kind{}}
	for i, column := range columns {
		cell := record.Value{Kind: record.Null}
		if cells != nil && cells[i].Kind != record.Null {
			cell = cells[i]
		}
		row.Row[column.Name], row.Kinds[column.Name] = cell.Text, cell.Kind
		size += len(column.Name) + len(cell.Text)
	}
	return row, size
}

// firstRow gives a NULL for every column of a result without rows.
func firstRow(grid record.Grid) (catalog.TaskRow, error) {
	row, size := storedRow(grid.Columns, append(grid.Rows, nil)[0])
	if size > maxRowBytes {
		return catalog.TaskRow{}, errLargeRows
	}
	return row, nil
}

func rowOf(stored catalog.TaskRow) dig.Row {
	row := dig.Row{}
	for column, text := range stored.Row {
		kind, known := stored.Kinds[column]
		if !known {
			kind = record.Text
		}
		row[column] = record.Value{Kind: kind, Text: text}
	}
	return row
}

// prepareEachRow reads the query of a td_for_each>. A rerun goes on with the rows that it gave before.
func (s *session) prepareEachRow(step *dig.Step) action {
	q := queryTask{order: s.readOrder(step)}
	s.noteUse(step, Use{Order: q.order})
	return action{do: func(ctx context.Context, task *running) error {
		if task.state.Rows != nil {
			return nil
		}
		job, err := q.run(ctx, task)
		if err != nil {
			return err
		}
		result, err := s.Queries.Result(ctx, s.actor, job.ID)
		if err != nil {
			return err
		}
		defer result.Close()
		task.state.Rows, err = allRows(result)
		if err != nil {
			return err
		}
		return task.save(ctx)
	}}
}

func allRows(result query.Result) ([]catalog.TaskRow, error) {
	if result.Rows > dig.MaxRounds {
		return nil, fmt.Errorf("the query gave %d rows, and %s takes at most %d", result.Rows, dig.ForEachRow, dig.MaxRounds)
	}
	rows, total := []catalog.TaskRow{}, 0
	keep := func(batch *record.Batch) error {
		for i := range batch.Len() {
			row, size := storedRow(result.Columns, batch.Row(i))
			rows = append(rows, row)
			total += size
		}
		if total > maxRowBytes {
			return errLargeRows
		}
		return nil
	}
	if err := result.Each(keep); err != nil {
		return nil, err
	}
	return rows, nil
}
