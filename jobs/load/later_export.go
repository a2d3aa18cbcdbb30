package load

import (
	"context"
	"errors"
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/browse"
)

// comparedAtEachEnd bounds how much of a table is read. Exports that overlap share a table's newest rows or its oldest.
const comparedAtEachEnd = 20_000

var keepAsHistory = fault.Set("Have these rows twice, as a history", "out.mode", string(record.Append))

// mayBeLaterExport reports an append of people's files that nobody has chosen, and so nobody has meant as a history.
func (r *reading) mayBeLaterExport() bool {
	output := r.request.Output
	return r.request.hasPeoplesFiles() && output.Mode == "" && appendsOnce(output) && r.table != nil && r.table.Rows > 0
}

// hashForComparison keeps hashes of the arriving rows. The new lines of a file that has grown are known to be new.
func (p *pass) hashForComparison(c *chunk) {
	if c.stored.Len() == 0 || !p.mayBeLaterExport() || p.request.loadedLines[p.files[c.file].Name] > 0 {
		return
	}
	// Far from the ends of a large input, one chunk that falls among the compared rows is enough.
	const endBytes = 4 << 20
	if c.rows-p.hashedUpTo < comparedAtEachEnd/2 && c.bytes > endBytes && p.size()-c.bytes > endBytes {
		return
	}
	p.hashedUpTo = c.rows
	if p.arrivals == nil {
		p.arrivals = newArrivals(p.request, p.table)
	}
	p.arrivals.add(c)
}

// laterExport asks before files are appended that overlap with their table, as next week's export of the same list does.
func laterExport(ctx context.Context, c *Case) (*Risk, error) {
	rows := c.pass.arrivals
	if rows == nil || c.Sampled || c.Database == nil {
		return nil, nil
	}
	rows.rowHashes = newHashes(slices.Clone(rows.rowList))
	// A row with a value that the files lack is another row.
	for _, column := range c.Table.Columns {
		if column.Name != record.TimeColumn {
			rows.compared.claim(column.Name)
		}
	}
	common, err := rows.commonAtEnd(ctx, c, browse.View{})
	// A table in Trino has no order, and sorting it would read it all.
	if err == nil && !common.isNoChance() && common.rows < c.Table.Rows && !c.Database.InTrino() {
		common, err = rows.commonAtEnd(ctx, c, browse.View{Descending: true})
	}
	if err != nil || !common.isNoChance() {
		return nil, err
	}
	risk := newRisk(HeldRows, Ask, "Table %s already has at least %s of this load, which may be a later export of the same list",
		c.Request.Table, count(common.shared, "row"))
	risk = risk.withRemedy(mergeOnAKey, skipHeldRows)
	if !c.Request.SkipHeld && common.isMost() && c.Read.Loaded*2 > c.Table.Rows {
		risk = risk.withRemedy(fault.Set("Replace the table's rows", "out.mode", string(record.Replace)))
	}
	return risk.withRemedy(keepAsHistory), nil
}

// commonAtEnd looks for the first rows of a view of the table among the arriving ones.
func (a *arrivals) commonAtEnd(ctx context.Context, c *Case, view browse.View) (commonRows, error) {
	common := commonRows{others: a.rowHashes.len(), repeats: a.rowHashes.repeats()}
	a.rowHashes.unmarkAll()
	err := c.Database.Scan(ctx, c.Table.Name, view, func(batch *record.Batch) error {
		for _, row := range hashRows(batch, batch.Names(), a.compared) {
			common.add(a.rowHashes.mark(row), a.rowHashes.count(row) > 1)
		}
		if common.rows >= comparedAtEachEnd {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	isShared := func(row uint64) bool { return a.rowHashes.marked(row) > 0 }
	end := len(a.rowList)
	for _, start := range slices.Backward(a.fileStarts) {
		common.atEnds += countAtEnds(a.rowList[start:end], isShared)
		end = start
	}
	return common, err
}
