package load

import (
	"bytes"
	"context"
	"slices"

	"sluice/connectors/format"
	"sluice/db/record"
)

const (
	// A smaller file is loaded twice in little more time than looking ahead takes.
	lookAheadFrom        = 16 << 20
	headBytes, tailBytes = 512 << 10, 64 << 10
)

// endsInOtherTypes reports whether the last lines of a large text file would
// overturn a type that its first lines suggest. Settling the types before writing
// any row then takes a fraction of the time of writing them all twice. It is
// only a hint, so a file that cannot be cut into lines like this gives false.
func (r *reading) endsInOtherTypes(ctx context.Context) bool {
	if len(r.files) != 1 {
		return false
	}
	file := r.files[0]
	inArchive := file.Name != r.request.Files[0].Name
	if file.Size < lookAheadFrom || file.Open == nil || inArchive {
		return false
	}
	head, tail, err := endsOf(file)
	if err != nil {
		return false
	}
	early, err := r.columnsOf(ctx, head)
	if err != nil {
		return false
	}
	late, err := r.columnsOf(ctx, slices.Concat(head, tail))
	if err != nil {
		return false
	}
	return slices.ContainsFunc(early, func(column record.Column) bool {
		from, to := column.Type, named(late, column.Name).Type
		return from != to && from != record.Untyped && (from != record.Long || to != record.Double)
	})
}

// endsOf returns a file's first and last whole lines.
func endsOf(file format.File) (head, tail []byte, err error) {
	content, err := file.Open()
	if err != nil {
		return nil, nil, err
	}
	defer content.Close()
	head, tail = make([]byte, headBytes), make([]byte, tailBytes)
	if _, err := content.ReadAt(head, 0); err != nil {
		return nil, nil, err
	}
	if n, err := content.ReadAt(tail, file.Size-tailBytes); n < tailBytes {
		return nil, nil, err
	}
	return head[:bytes.LastIndexByte(head, '\n')+1], tail[bytes.IndexByte(tail, '\n')+1:], nil
}

// columnsOf returns the columns that a text would get in the place of the file.
func (r *reading) columnsOf(ctx context.Context, text []byte) ([]record.Column, error) {
	request := r.request
	open := func() (format.Content, error) { return inMemory{bytes.NewReader(text)}, nil }
	request.Files, request.Amend = []format.File{{Name: r.files[0].Name, Size: int64(len(text)), Open: open}}, nil
	sample, err := newReading(request, r.table)
	if err != nil {
		return nil, err
	}
	var last lastColumns
	_, err = sample.run(ctx, &last)
	return last, err
}

// lastColumns is the sink that keeps only the columns.
type lastColumns []record.Column

func (l *lastColumns) take(c *chunk) error {
	*l = slices.Clone(c.columns)
	return nil
}

func (*lastColumns) restart() error { return nil }
