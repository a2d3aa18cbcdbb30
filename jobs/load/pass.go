package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"sluice/connectors/format"
	"sluice/db/record"
	"sluice/db/warehouse"
	"sluice/jobs/load/filter"
	"sluice/jobs/load/part"
)

// chunk is one batch on its way from a file to the table.
type chunk struct {
	// source has the rows after the filters, and all rejects; fields[i] is that of its Vectors[i].
	source     record.Batch
	fields     []*field
	semicolons bool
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
	remember []warehouse.Identity
	newest   time.Time
	// void marks a chunk that is only worth its progress: another pass will follow.
	void        bool
	rows, bytes int64
}

// pass is one reading of the input. It writes by the guesses so far; if one
// falls, it reads on to settle the rest, and the load starts over.
type pass struct {
	*reading
	chain *filter.Chain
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

	counts            record.Counts
	markers           map[*column]int64
	nullTimes         int64
	repeats           int64
	parser            format.Settings
	notes             []fileNote
	empty             []string
	doneBytes, parsed int64
	partial           bool
}

type fileNote struct {
	file string
	format.Note
}

var errEnough = errors.New("the sample is full")

// read sends the input down a pipeline, ending with a chunk even if it has no rows.
func (p *pass) read(ctx context.Context, line *pipeline) error {
	for i, file := range p.files {
		err := p.readFile(ctx, line, i)
		if p.partial = errors.Is(err, errEnough); p.partial {
			return nil
		} else if err != nil {
			return err
		}
		p.doneBytes += file.Size
	}
	if p.layout != nil {
		return nil
	}
	c, err := line.take(ctx)
	if err != nil {
		return err
	}
	c.source.Reset()
	return p.send(line, c, p.schema.layout(0), "")
}

func (p *pass) readFile(ctx context.Context, line *pipeline, index int) error {
	file, settings, layout := p.files[index], p.request.Parser, 0
	if p.request.Records {
		settings = format.Settings{Type: format.JSONLines}
	} else {
		layout = index
	}
	if file.Size == 0 {
		p.empty = append(p.empty, file.Name)
		return nil
	}
	label, err := part.LabelOf(file)
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	} else if label.Run != "" {
		settings.Type = format.MessagePack
	}
	reader, err := format.Open(file, settings)
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	defer p.closeFile(file, reader)
	for batches := 0; ; batches++ {
		c, err := line.take(ctx)
		if err != nil {
			return err
		}
		switch err := reader.Read(&c.source); {
		case errors.Is(err, io.EOF):
			// A JSON file can say that it has no records: [].
			if batches == 0 && reader.Settings().Type != format.JSON {
				p.empty = append(p.empty, file.Name)
			}
			line.giveBack(c)
			p.schema.share(layout)
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w", file.Name, err)
		case p.limit > 0 && p.parsed >= p.limit:
			return errEnough
		}
		p.parsed += int64(max(len(c.source.Data), c.source.Len()*len(c.source.Vectors)))
		c.bytes, c.semicolons = p.doneBytes+reader.Position(), reader.Settings().Delimiter == ";" || label.Semicolons
		if label.Restore(&c.source, p.schema.zone); p.request.Amend != nil {
			p.request.Amend(&c.source)
		}
		if err := p.send(line, c, p.schema.layout(layout), file.Name); err != nil {
			return err
		}
	}
}

func (p *pass) closeFile(file format.File, reader *format.Reader) {
	if p.parser.Type == "" {
		p.parser = reader.Settings()
	}
	for _, note := range reader.Notes() {
		if !slices.ContainsFunc(p.notes, func(n fileNote) bool { return n.Note == note }) {
			p.notes = append(p.notes, fileNote{file.Name, note})
		}
	}
	reader.Close()
}

// send takes a batch from its parser to the pipeline.
func (p *pass) send(line *pipeline, c *chunk, l *layout, file string) error {
	b := &c.source
	p.counts.Read += int64(b.Len()+len(b.Rejects)) + b.Skipped
	p.repeats += p.overlap.skip(c)
	if err := p.chain.Apply(b); err != nil {
		return fmt.Errorf("%s, %w", file, err)
	}
	if err := p.meet(l, b.Vectors); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if err := p.convert(c); err != nil {
		return err
	}
	for i := range b.Rejects {
		b.Rejects[i].File = file
	}
	slices.SortStableFunc(b.Rejects, func(a, b record.Reject) int { return int(a.Line - b.Line) })
	p.counts.Loaded += int64(c.stored.Len())
	p.counts.Rejected += int64(len(b.Rejects))
	p.counts.Skipped += b.Skipped
	c.void, c.rows = p.void, p.counts.Read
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
