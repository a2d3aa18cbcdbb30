package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"sluice/connectors/format"
	"sluice/connectors/format/jsonfile"
	"sluice/jobs/load/convert"
	"sluice/jobs/load/part"
)

// parsing is the part of a pass that only the parser's goroutine touches until the pass ends.
type parsing struct {
	parser            format.Settings
	sheets            []string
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

// parse fills chunks from each file in turn.
func (p *pass) parse(ctx context.Context, line *pipeline, parsed chan<- *chunk) error {
	for i, file := range p.files {
		err := p.parseFile(ctx, line, i, parsed)
		p.partial = errors.Is(err, errEnough)
		if p.partial {
			return nil
		} else if err != nil {
			return err
		}
		p.doneBytes += file.Size
	}
	return nil
}

func (p *pass) parseFile(ctx context.Context, line *pipeline, index int, parsed chan<- *chunk) error {
	file, settings := p.files[index], p.request.Parser
	if file.Batches != nil {
		return p.readBatches(ctx, line, index, parsed)
	}
	if p.request.Records {
		settings = format.Settings{Type: format.JSONLines, RecordShape: jsonfile.Objects, FolderColumns: new(false)}
	}
	if file.Size == 0 {
		p.empty = append(p.empty, file.Name)
		return nil
	}
	file, err := readIfSmall(file)
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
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
	var habit convert.FileNumberStyle
	for batches := 0; ; batches++ {
		c, err := line.take(ctx)
		if err != nil {
			return err
		}
		err = reader.Read(&c.source)
		// A sample reads on, so that it can put every question at once.
		if question := reader.Question(); question != nil && p.limit == 0 {
			err = question
		}
		switch {
		case errors.Is(err, io.EOF):
			// A JSON file can say that it has no records: [].
			if batches == 0 && reader.Settings().Type != format.JSON {
				p.empty = append(p.empty, file.Name)
			}
			line.giveBack(c)
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w", file.Name, err)
		case p.limit > 0 && p.parsed >= p.limit:
			return errEnough
		}
		p.parsed += int64(max(len(c.source.Data), c.source.Len()*len(c.source.Vectors)))
		c.bytes, c.semicolons = p.doneBytes+reader.Position(), reader.Settings().Delimiter == ";" || label.Semicolons
		label.Restore(&c.source, p.schema.zone)
		if p.request.Amend != nil {
			p.request.Amend(&c.source)
		}
		if batches == 0 {
			habit = convert.HabitOf(&c.source, c.semicolons)
		}
		c.file, c.habit = index, habit
		parsed <- c
	}
}

func (p *pass) closeFile(file format.File, reader *format.Reader) {
	if p.parser.Type == "" {
		p.parser, p.sheets = reader.Settings(), reader.Sheets()
	}
	for _, note := range reader.Notes() {
		if !slices.ContainsFunc(p.notes, func(n fileNote) bool { return n.Text == note.Text }) {
			p.notes = append(p.notes, fileNote{file.Name, note})
		}
	}
	reader.Close()
}
