package load

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"sluice/db/record"
	"sluice/db/storage"
	"sluice/db/storage/browse"
)

// heldRows is the arriving rows that a table has. It knows each by a hash of its stored
// values, so its memory grows with the load and not with the table.
type heldRows struct {
	// compared are the table's columns whose values come from the source.
	compared nameSet
	// keys are those that identify one version of a record. Without them, keyed is false.
	keys  nameSet
	keyed bool
	// rowHashes and keyHashes have one for each arriving row, so that two identical events stay two. The table's rows mark them.
	rowHashes, keyHashes hashes
	// arrived counts the rows, and held those of them that the table has.
	arrived, held int64
	// scanned counts the table's rows that could have been among them, and matched those that were.
	scanned, matched int64
	// skips says that a pass leaves out the rows that the table has.
	skips bool
}

// hashArrivals reads the input once more than the load does.
func hashArrivals(ctx context.Context, request Request, table *storage.Table, limit int64) (*arrivals, error) {
	r, err := newReading(request, table)
	if err != nil {
		return nil, err
	}
	r.limit = limit
	a := newArrivals(request, table)
	p, err := r.run(ctx, a)
	if err != nil {
		return nil, err
	}
	if request.skipsHeldRowsOfFiles() {
		a.rowList = mostInAnyFile(a.rowList, a.fileStarts)
	}
	a.rowHashes, a.keyHashes = newHashes(a.rowList), newHashes(a.keyList)
	a.arrived, a.ownTime = p.counts.Loaded, p.hasOwnTime() && p.nullTimes == 0
	return a, nil
}

// compare looks for the rows among those of the table whose time is in a range, or among all if it is zero.
func (a *arrivals) compare(ctx context.Context, database *storage.Database, times record.Range) error {
	if a.rowHashes.len() == 0 {
		return nil
	}
	return database.Scan(ctx, a.table.Name, browse.View{Range: times}, a.takeStored)
}

// seconds is the range from one Unix time to another, both included.
func seconds(first, last int64) record.Range {
	return record.Range{Start: time.Unix(first, 0), End: time.Unix(last+1, 0)}
}

// hasOwnTime reports whether the connector's own time field fills the rows' time.
func (p *pass) hasOwnTime() bool { return p.time.from != nil && p.time.from == p.choice.connectors }

// arrivals is the sink that hashes the arriving rows.
type arrivals struct {
	*heldRows
	request Request
	table   *storage.Table
	// rowList and keyList are yet to be sorted.
	rowList, keyList []uint64
	// fileStarts has where the rows of each file start in rowList.
	fileStarts []int
	// first, oldest and newest are among the rows' times, and ownTime says that all are the connector's own.
	first, oldest, newest int64
	ownTime               bool
}

func newArrivals(request Request, table *storage.Table) *arrivals {
	return &arrivals{
		heldRows: &heldRows{compared: nameSet{}, keys: nameSet{}},
		request:  request, table: table, oldest: math.MaxInt64, newest: math.MinInt64,
	}
}

func (a *arrivals) restart() error {
	*a = *newArrivals(a.request, a.table)
	return nil
}

func (a *arrivals) take(c *chunk) error {
	a.add(c)
	return nil
}

func (a *arrivals) add(c *chunk) {
	if c.void || c.stored.Len() == 0 {
		return
	}
	a.chooseColumns(c)
	for len(a.fileStarts) <= c.file {
		a.fileStarts = append(a.fileStarts, len(a.rowList))
	}
	names := record.ColumnNames(c.columns)
	a.rowList = append(a.rowList, slices.DeleteFunc(hashRows(&c.stored, names, a.compared), func(row uint64) bool { return row == 0 })...)
	if a.keyed {
		a.keyList = append(a.keyList, hashRows(&c.stored, names, a.keys)...)
	}
	times := c.stored.Vectors[slices.Index(names, record.TimeColumn)].Cells
	if a.oldest > a.newest {
		a.first = times[0].Int()
	}
	for _, cell := range times {
		a.oldest, a.newest = min(a.oldest, cell.Int()), max(a.newest, cell.Int())
	}
}

// chooseColumns leaves out the columns that are new to the table.
func (a *arrivals) chooseColumns(c *chunk) {
	key := a.request.versionKey()
	for _, f := range c.fields {
		name, isSources := a.request.comparedAs(c, f)
		if !isSources || a.table != nil && named(a.table.Columns, name).Type == record.Untyped {
			continue
		}
		a.compared.claim(name)
		if slices.Contains(key, f.key) {
			a.keys.claim(name)
		}
	}
	a.keyed = len(key) > 0 && len(a.keys) == len(key)
}

// comparedAs returns the column that has a field's values, and whether those are the source's own.
func (r Request) comparedAs(c *chunk, f *field) (column string, isSources bool) {
	switch {
	case f.column == nil, r.makesUp(f.key), r.Output.SkipHeldRows && f.key == r.Parser.FileNameColumn:
		return "", false
	case f.column == c.time.absorbed && c.time.absorbed == c.time.from:
		return record.TimeColumn, true
	}
	return f.column.Name, true
}

// versionKey is the record's key and the field by which it was selected, since
// a source that follows edits appends each version of a record.
func (r Request) versionKey() []string {
	if r.Fetch == nil || len(r.Fetch.Key) == 0 {
		return nil
	}
	if r.Overlap != nil && len(r.Overlap.Key) > 0 {
		return r.Overlap.Key
	}
	field := r.Shape.TimeField
	if r.Overlap != nil {
		field = r.Overlap.Field
	}
	if field == "" || slices.Contains(r.Fetch.Key, field) {
		return r.Fetch.Key
	}
	return append(slices.Clone(r.Fetch.Key), field)
}

// makesUp reports whether a field holds a time that is not the source's, and so differs from run to run.
func (r Request) makesUp(field string) bool {
	for _, spec := range r.Filters {
		if spec.FromValue != nil && spec.ToColumn != nil && spec.ToColumn.Name == field {
			return true
		}
	}
	return false
}

func (h *heldRows) takeStored(batch *record.Batch) error {
	names := batch.Names()
	h.scanned += int64(batch.Len())
	for _, row := range hashRows(batch, names, h.compared) {
		if h.rowHashes.mark(row) {
			h.held++
			h.matched++
		} else if h.rowHashes.count(row) > 0 {
			h.matched++
		}
	}
	if !h.keyed {
		return nil
	}
	for _, key := range hashRows(batch, names, h.keys) {
		h.keyHashes.mark(key)
	}
	return nil
}

// heldCounts is what one pass has found of the rows that the table has.
type heldCounts struct {
	// equal counts the rows that it has as they are, and edited those whose key it has with other values.
	equal, edited int64
	// taken marks the arriving rows that the table has, and then those that the pass has let through.
	taken *hashes
	// newField is the key of a field that the table lacks, and in which a row of files that was skipped has a value.
	newField string
}

// skipHeld counts a chunk's rows that the table has, removes them if it may, and returns how many it removed.
func (p *pass) skipHeld(c *chunk) (skipped int64) {
	if p.repeats == nil || p.repeats.rows == nil {
		return 0
	}
	h, names := p.repeats.rows, record.ColumnNames(c.columns)
	if p.held.taken == nil {
		p.held.taken = &hashes{h.rowHashes.sorted, slices.Clone(h.rowHashes.marks)}
	}
	keys := hashRows(&c.stored, names, h.keys)
	keep := make([]bool, c.stored.Len())
	for i, row := range hashRows(&c.stored, names, h.compared) {
		hasKey := h.keyed && h.keyHashes.marked(keys[i]) > 0
		switch _, arriving, stored := h.rowHashes.find(row); {
		case hasKey && p.request.Overlap.RereadsAll():
			skipped++
		case arriving == 0 || p.held.taken.mark(row):
			keep[i] = true
			if hasKey && stored == 0 {
				p.held.edited++
			}
		default:
			skipped++
		}
	}
	p.held.equal += skipped
	if !h.skips {
		return 0
	}
	p.noteNewField(c, keep)
	c.stored.Keep(keep)
	return skipped
}

// hashRows hashes each row's values in the chosen columns, whatever their order. A row of nulls gets zero.
func hashRows(b *record.Batch, names []string, chosen nameSet) []uint64 {
	sums := make([]uint64, b.Len())
	var value []byte
	for i, name := range names {
		if !chosen[name] {
			continue
		}
		seed := xxh3.HashString(name)
		for row, cell := range b.Vectors[i].Cells {
			if cell.Kind == record.Null {
				continue
			}
			value = appendValue(value[:0], b, cell)
			sums[row] += xxh3.Hash128Seed(value, seed).Lo
		}
	}
	return sums
}

// appendValue spells a whole double as a long, since a column may widen between two loads.
func appendValue(dst []byte, b *record.Batch, cell record.Cell) []byte {
	if cell.HasText() {
		return append(dst, b.Bytes(cell)...)
	}
	if cell.Kind == record.Float && cell.Float() == float64(int64(cell.Float())) {
		cell = record.IntCell(int64(cell.Float()))
	}
	return binary.LittleEndian.AppendUint64(dst, uint64(cell.Int()))
}
