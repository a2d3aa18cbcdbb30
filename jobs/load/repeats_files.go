package load

import (
	"cmp"
	"context"
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
)

// skipsHeldRowsOfFiles reports an append in which each file adds only the rows that the table and the files before it lack.
func (r Request) skipsHeldRowsOfFiles() bool {
	return r.hasPeoplesFiles() && r.Output.SkipHeldRows && r.Output.mode() == record.Append
}

func findHeldRowsOfFiles(ctx context.Context, request Request, database *storage.Database, table *storage.Table) (*repeats, error) {
	arriving, err := hashArrivals(ctx, request, table, 0)
	if err != nil {
		return nil, err
	}
	arriving.skips = true
	if table != nil {
		err = arriving.compare(ctx, database, record.Range{})
	}
	return &repeats{rows: arriving.heldRows}, err
}

// mostInAnyFile keeps each row as often as the file that has it most often.
func mostInAnyFile(rows []uint64, fileStarts []int) []uint64 {
	if len(fileStarts) < 2 {
		return rows
	}
	// A row's second copy in a file is the same as its second in another, and differs from its first.
	type copyOfRow struct{ row, number uint64 }
	copies := make([]copyOfRow, 0, len(rows))
	for _, start := range slices.Backward(fileStarts) {
		file := rows[start:]
		slices.Sort(file)
		for i, row := range file {
			next := copyOfRow{row: row}
			if i > 0 && row == file[i-1] {
				next.number = copies[len(copies)-1].number + 1
			}
			copies = append(copies, next)
		}
		rows = rows[:start]
	}
	slices.SortFunc(copies, func(a, b copyOfRow) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.number, b.number)) })
	for _, kept := range slices.Compact(copies) {
		rows = append(rows, kept.row)
	}
	return rows
}

// noteNewField looks among the rows that are not kept for a value that was not compared.
func (p *pass) noteNewField(c *chunk, keep []bool) {
	if !p.request.skipsHeldRowsOfFiles() {
		return
	}
	for _, f := range c.fields {
		name, isSources := p.request.comparedAs(c, f)
		if !isSources || p.repeats.rows.compared[name] {
			continue
		}
		for row, cell := range c.stored.Vectors[slices.Index(record.ColumnNames(c.columns), name)].Cells {
			if !keep[row] && cell.Kind != record.Null {
				p.held.newField = f.key
			}
		}
	}
}

// skippedRowsGainAField stops a load that would leave held rows without their new values. The next export would double those rows.
func skippedRowsGainAField(_ context.Context, c *Case) (*Risk, error) {
	field := c.pass.held.newField
	if field == "" {
		return nil, nil
	}
	risk := newRisk(HeldRows, Ask, "The field %q is new, and has values in rows that %s already has, which would be skipped", field, c.Request.Table)
	return risk.withRemedy(mergeOnAKey, fault.Set("Leave the field out", fault.ColumnKey(field, "drop"), "true"),
		fault.Set("Add those rows a second time", "out.skip_held_rows", "false").And("out.force", "true").ForOneRun()), nil
}
