package load

import (
	"context"
	"errors"
	"io"
)

// readBatches is parseFile for rows that need no parser.
func (p *pass) readBatches(ctx context.Context, line *pipeline, index int, parsed chan<- *chunk) error {
	reader, err := p.files[index].Batches()
	if err != nil {
		return err
	}
	defer reader.Close()
	position := p.doneBytes
	for {
		c, err := line.take(ctx)
		if err != nil {
			return err
		}
		err = reader.Read(&c.source)
		if errors.Is(err, io.EOF) {
			line.giveBack(c)
			return nil
		}
		if err != nil {
			return err
		}
		position += int64(c.source.Len() + len(c.source.Rejects))
		c.file, c.bytes = index, position
		parsed <- c
	}
}
