// Package parquetfile reads Parquet files. Lists, maps and structs become JSON.
package parquetfile

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"sluice/db/fault"
	"sluice/db/record"
)

// Reader turns a Parquet file into batches. A row's line is its number.
type Reader struct {
	content io.ReaderAt
	// index is as the file has it; file sees it without compression.
	index format.FileMetaData
	file  *parquet.File
	// begun counts the row groups, of which group and rows are the last.
	begun   int
	group   group
	rows    parquet.Rows
	buffers buffers
	// buffer holds a few rows, of which those in unread are yet to be added.
	buffer, unread   []parquet.Row
	values           values
	number, declared int64
}

// Open reads the file's index.
func Open(content io.ReaderAt, size int64) (_ *Reader, err error) {
	defer explain(&err)
	r := &Reader{content: content, buffer: make([]parquet.Row, 64)}
	if r.index, err = readIndex(content, size); err != nil {
		return nil, err
	}
	if r.file, err = openPlain(r.index); err != nil {
		return nil, err
	}
	if len(r.file.Root().Columns()) > record.MaxColumns {
		return nil, fault.New(fault.TooLarge, "the file has more than the limit of %d columns", record.MaxColumns)
	}
	r.values = make(values, len(r.file.Schema().Columns()))
	for _, group := range r.index.RowGroups {
		r.declared += min(max(group.NumRows, 0), 1<<40)
	}
	return r, nil
}

// PlainSize is the size that the file declares for its data once decompressed, at a byte or more a row.
func (r *Reader) PlainSize() (size uint64) {
	for _, group := range r.index.RowGroups {
		for _, column := range group.Columns {
			size += min(uint64(column.MetaData.TotalUncompressedSize), 1<<40)
		}
	}
	return max(size, uint64(r.declared))
}

// explain words the library's errors, and the panics that a damaged file can cause in it.
func explain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil && *err != io.EOF && fault.KindOf(*err) == fault.Internal { //nolint:errorlint // a wrapped EOF is a cut-off file
		*err = fault.New(fault.Invalid, "the file is damaged or is not Parquet (%v); export or download it again", *err)
	}
}

// Fill adds rows to an empty batch, and returns io.EOF with the last of them.
func (r *Reader) Fill(b *record.Batch) (err error) {
	defer explain(&err)
	columns := r.file.Root().Columns()
	for _, column := range columns {
		b.AddVector(record.Field{Name: column.Name()})
	}
	for !b.Full() {
		if err := r.next(); err != nil {
			return err
		}
		stored := len(b.Data)
		for i, column := range columns {
			b.Vectors[i].Cells = append(b.Vectors[i].Cells, r.values.cell(b, column))
		}
		if len(b.Data)-stored > record.MaxRecordBytes {
			return fault.New(fault.TooLarge, "row %d is longer than the limit of %d MiB", r.number, record.MaxRecordBytes>>20)
		}
		b.Lines = append(b.Lines, r.number)
	}
	return nil
}

// next puts the next row in r.values.
func (r *Reader) next() error {
	for len(r.unread) == 0 {
		if r.rows == nil {
			if r.begun == len(r.index.RowGroups) {
				return r.end()
			}
			r.beginGroup()
		}
		r.group.rowValues = 0
		n, err := r.rows.ReadRows(r.buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		// Closing gives back the memory that rows point into, so it waits for an empty read.
		r.unread = r.buffer[:n]
		if n == 0 {
			r.rows.Close()
			r.rows = nil
		}
	}
	clear(r.values)
	for column, values := range r.unread[0].Range {
		r.values[column] = values
	}
	r.unread = r.unread[1:]
	r.number++
	if r.number > r.declared {
		return errors.New("it has more rows than it declares")
	}
	return nil
}

func (r *Reader) beginGroup() {
	r.group = group{RowGroup: r.file.RowGroups()[r.begun], buffers: &r.buffers}
	for _, column := range r.index.RowGroups[r.begun].Columns {
		if added := r.group.add(r.content, column.MetaData); added.leaf.MaxRepetitionLevel > 0 {
			r.buffer = r.buffer[:1] // a row with lists may be large
		}
	}
	r.rows = parquet.NewRowGroupRowReader(&r.group)
	r.begun++
}

func (r *Reader) end() error {
	if r.number != r.declared {
		return fmt.Errorf("it has %d of the %d rows that it declares", r.number, r.declared)
	}
	return io.EOF
}
