package load

import (
	"context"
	"errors"

	"github.com/dustin/go-humanize"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/browse"
)

var keepAsHistory = fault.Set("Have these rows twice, as a history", "out.mode", string(record.Append))

// hasUnforcedFiles reports a load of people's files that may still be asked about.
func (r Request) hasUnforcedFiles() bool { return !r.Records && !r.Untracked && !r.Output.Force }

// mayBeLaterExport reports an append of people's files that nobody has chosen, and so nobody has meant as a history.
func (r *reading) mayBeLaterExport() bool {
	return r.request.hasUnforcedFiles() && r.request.Output.Mode == "" && r.table != nil && r.table.Rows > 0
}

// mostOf returns how many of a list's rows have to be among others to show the same list. A few may be equal by chance,
// and the more the others repeat among themselves, the more are. The result may be more than the list has.
func mostOf(rows, others, repeats int64) int64 {
	const fewest = 6
	byChance := float64(rows) * (0.1 + 2*float64(repeats)/float64(max(others, 1)))
	return max(min(rows, max(rows/2+1, fewest)), int64(byChance))
}

// hashForComparison keeps a hash of each arriving row, unless the first chunk shows that the load is far smaller than its table.
func (p *pass) hashForComparison(c *chunk) {
	// The estimate is rough, most of all for a small file.
	const alwaysCompared, margin = 100_000, 8
	if !p.estimated && c.stored.Len() > 0 && p.mayBeLaterExport() {
		p.estimated = true
		expected := float64(c.rows) * float64(p.size()) / float64(max(c.bytes, 1))
		if float64(p.table.Rows) <= max(alwaysCompared, margin*expected) {
			p.arrivals = newArrivals(p.request, p.table)
		}
	}
	// The new lines of a file that has grown are known to be new.
	if p.arrivals != nil && c.stored.Len() > 0 && p.request.loadedLines[p.files[c.file].Name] == 0 {
		p.arrivals.add(c)
	}
}

// laterExport asks before files are appended that have most of the table's rows, as next week's export of the same list does.
func laterExport(ctx context.Context, c *Case) (*Risk, error) {
	rows := c.pass.arrivals
	if rows == nil || c.Sampled || c.Database == nil {
		return nil, nil
	}
	if c.Read.Loaded*2 < c.Table.Rows {
		return nil, nil
	}
	rows.rowHashes = newHashes(rows.rowList)
	needed := mostOf(c.Table.Rows, rows.rowHashes.len(), rows.rowHashes.repeats())
	// A row with a value that the files lack is another row.
	for _, column := range c.Table.Columns {
		if column.Name != record.TimeColumn {
			rows.compared.claim(column.Name)
		}
	}
	err := c.Database.Scan(ctx, c.Table.Name, browse.View{}, func(batch *record.Batch) error {
		if c.Table.Rows-rows.scanned+rows.held < needed {
			return errEnough
		}
		return rows.takeStored(batch)
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	if rows.held < needed {
		return nil, nil
	}
	risk := newRisk(HeldRows, Ask, "This load has most of the rows that %s holds (%s of %s), as a later export of the same list would, "+
		"and no mode says what to do with them", c.Request.Table, humanize.Comma(rows.held), humanize.Comma(c.Table.Rows))
	risk = risk.withRemedy(mergeOnAKey)
	if !c.Request.SkipHeld {
		risk = risk.withRemedy(fault.Set("Replace the table's rows", "out.mode", string(record.Replace)))
	}
	return risk.withRemedy(keepAsHistory), nil
}
