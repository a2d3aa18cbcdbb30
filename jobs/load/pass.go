package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice/db/record"
	"sluice/jobs/load/convert"
	"sluice/jobs/load/filter"
)

// chunk is one batch on its way from a file to the table.
type chunk struct {
	// source has the rows after the filters, and all rejects; fields[i] is that of its Vectors[i].
	source record.Batch
	// file is its place among the files.
	file       int
	fields     []*field
	semicolons bool
	habit      convert.FileNumberStyle
	// stored has the valid rows; its Vectors[i] fills columns[i].
	stored  record.Batch
	columns []record.Column
	keys    []string
	time    timePlan
	// invalid marks the rows of source that stored lacks.
	invalid filter.Rejection
	// mistyped has the lines of the rejects that an existing column's type caused.
	mistyped []int64
	// remember has the identities that later runs may meet again.
	remember map[record.Mark]remembered
	// updateOnly is as in storage.Load.Write.
	updateOnly []int64
	// witnesses has the lines of records that are loaded already, and are here only to keep an older one from their row.
	witnesses []int64
	// void marks a chunk that is only worth its progress: another pass will follow.
	void        bool
	rows, bytes int64
}

var errStartOver = errors.New("a guess fell early in the input")

// pass is one reading of the input. It writes by the guesses so far; if one falls, the
// load starts over: at once if little is lost, else after reading on to settle the rest.
type pass struct {
	*reading
	chain  *filter.Chain
	newest *newest
	// settled says that an earlier pass saw the whole input.
	settled bool
	// void says that another pass has to follow.
	void bool

	// layout and names are those of the last batch; fields and choice follow from them.
	layout *layout
	names  []record.Field
	fields []*field
	choice timeChoice
	keys   []*column
	// keysMissing is why the merge keys were not found.
	keysMissing error
	time        timePlan
	started     bool

	counts    record.Counts
	held      heldCounts
	markers   map[*column]int64
	nullTimes int64
	// arrivals is set if the rows are to be compared with the table, and hashedUpTo counts the rows read by the last of them.
	arrivals   *arrivals
	hashedUpTo int64
	fileRows   fileRows
	parsing
}

// read sends the input down a pipeline, ending with a chunk even if it has no rows.
// Parsing and converting have a goroutine each, since either can be the slower.
func (p *pass) read(ctx context.Context, line *pipeline) error {
	file := 0
	err := stage(ctx, func(ctx context.Context, parsed chan<- *chunk) error { return p.parse(ctx, line, parsed) }, func(c *chunk) error {
		if c.file != file && !p.request.Records {
			p.schema.share(file)
			file = c.file
		}
		return p.send(line, c, p.schema.layout(file), p.files[c.file].Name)
	})
	if err != nil || p.layout != nil {
		return err
	}
	c, err := line.take(ctx)
	if err != nil {
		return err
	}
	c.source.Reset()
	return p.send(line, c, p.schema.layout(0), "")
}

// send takes a batch from its parser to the pipeline.
func (p *pass) send(line *pipeline, c *chunk, l *layout, file string) error {
	b, wasVoid := &c.source, p.void
	p.void = false
	p.counts.Read += int64(b.Len()+len(b.Rejects)) + b.Skipped
	p.counts.NotData += b.Skipped
	p.counts.Seen += skipThrough(b, p.request.loadedLines[file]) + p.overlap.skip(c)
	p.newest.noteTimes(b)
	blanked := p.keepOutBeforeFilters(b)
	if err := p.chain.Apply(b); err != nil {
		return fmt.Errorf("%s, %w", file, err)
	}
	if err := p.meet(l, b.Vectors); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	// A row that is blanked on both sides of the filters counts once.
	p.counts.Blanked += max(blanked, p.keepOutErased(b))
	if err := p.convert(c); err != nil {
		return err
	}
	p.withholdErased(b.Rejects)
	held := p.skipHeld(c)
	p.counts.Seen += held
	p.counts.Skipped += held
	p.newest.dropOlder(c, &p.counts)
	// One batch by which the new guesses hold is a sign that the rest will.
	if wasVoid && !p.void && !p.settled && !p.schema.stale && p.spend(c.bytes) {
		return errStartOver
	}
	p.void = p.void || wasVoid
	for i := range b.Rejects {
		b.Rejects[i].File = file
	}
	slices.SortStableFunc(b.Rejects, func(a, b record.Reject) int { return int(a.Line - b.Line) })
	p.overlap.settle(c)
	p.counts.Loaded += int64(c.stored.Len())
	p.counts.Rejected += int64(len(b.Rejects))
	p.counts.Skipped += b.Skipped
	c.void, c.rows = p.void, p.counts.Read
	p.hashForComparison(c)
	p.noteRows(c)
	line.send(c)
	return nil
}

// meet finds the fields of a batch, unless they are those of the last one.
func (p *pass) meet(l *layout, vectors []record.Vector) error {
	if l == p.layout && slices.EqualFunc(vectors, p.names, func(v record.Vector, f record.Field) bool { return v.Name == f.Name }) {
		return nil
	}
	fields, moved, err := p.schema.meet(l, vectors, !p.request.Records)
	if err != nil {
		return err
	}
	p.layout, p.fields, p.names, p.choice = l, fields, nil, p.timeChoice()
	for _, vector := range vectors {
		p.names = append(p.names, vector.Field)
	}
	keys := p.keys
	p.keys, p.keysMissing = nil, nil
	for _, name := range p.request.Output.MergeKeys {
		if key, err := p.schema.find("merge_keys", name); err != nil {
			p.keysMissing = err
		} else if !slices.Contains(p.keys, key) {
			p.keys = append(p.keys, key)
		}
	}
	p.void = p.void || moved || p.schema.stale || p.started && !slices.Equal(keys, p.keys)
	return nil
}
