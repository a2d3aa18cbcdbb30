package load

import (
	"context"
	"slices"

	"sluice/connectors"
	"sluice/connectors/format"
	"sluice/db/record"
	"sluice/db/storage"
)

// Deletes makes a merge delete the rows that the source no longer has.
type Deletes struct {
	// Fields are those by which the Listing names rows: the merge keys, or others
	// such as a parent's key. Without them the request's files are all of the source.
	Fields []string
	// Listing is JSON Lines of every value of the Fields that the source still has.
	Listing []format.File
}

// byWholeRead reports whether every row that the load does not bring is deleted.
func (d *Deletes) byWholeRead() bool { return d != nil && len(d.Fields) == 0 }

// spareListed keeps the listed rows from being deleted. It reports whether every
// key that the source has is known, which one in an invalid row is not.
func (c *commit) spareListed(p *pass) (complete bool, err error) {
	deletes := c.request.Deletes
	if deletes.byWholeRead() {
		return p.counts.Rejected == 0, nil
	}
	if p.table == nil || p.table.Rows == 0 {
		return true, nil
	}
	// Keys take the way of the rows, so that they are renamed, hashed and converted alike.
	output := c.request.Output
	output.MergeKeys, output.TimeColumn = deletes.Fields, ""
	r, err := newReading(Request{
		Files: deletes.Listing, Records: true, Shape: connectors.Shape{Fields: c.request.Shape.Fields},
		Filters: c.request.Filters, Output: output, Start: c.request.Start,
	}, p.table)
	if err != nil {
		return false, err
	}
	listed, err := r.run(c.ctx, sparer{c.ctx, c.load})
	if err != nil {
		return false, err
	}
	return listed.counts.Rejected == 0, nil
}

// sparer is the sink of a listing.
type sparer struct {
	ctx  context.Context
	load *storage.Load
}

func (s sparer) take(c *chunk) error {
	if c.void || c.stored.Len() == 0 {
		return nil
	}
	keys := &record.Batch{Lines: c.stored.Lines, Data: c.stored.Data}
	names := record.ColumnNames(c.columns)
	for _, key := range c.keys {
		keys.Vectors = append(keys.Vectors, c.stored.Vectors[slices.Index(names, key)])
	}
	return s.load.Spare(s.ctx, c.keys, keys)
}

// restart has nothing to drop, since a row that is spared twice is still spared.
func (sparer) restart() error { return nil }
