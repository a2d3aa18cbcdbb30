// Package parquetfile reads Parquet files. Lists, maps and structs become JSON.
package parquetfile

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"sluice/db/fault"
	"sluice/db/record"
)

// Reader turns a Parquet file into batches. A row's line is its number.
type Reader struct {
	file   *parquet.File
	groups []parquet.RowGroup
	rows   parquet.Rows
	pages  pageChecker
	// buffer holds a few rows, of which those in unread are yet to be added.
	buffer, unread []parquet.Row
	values         values
	number         int64
}

// Open reads the file's index. ahead is the same content, for the checks that
// run ahead of the rows and so are no measure of progress.
func Open(content, ahead io.ReaderAt, size int64) (r *Reader, err error) {
	defer explain(&err)
	if err := checkIndex(ahead, size); err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(content, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	if len(file.Root().Columns()) > record.MaxColumns {
		return nil, fault.New(fault.TooLarge, "the file has more than the limit of %d columns", record.MaxColumns)
	}
	return &Reader{
		file: file, groups: file.RowGroups(), pages: pageChecker{content: ahead},
		buffer: make([]parquet.Row, 64), values: make(values, len(file.Schema().Columns())),
	}, nil
}

// PlainSize is the size that the file declares for its data once decompressed.
func (r *Reader) PlainSize() (size uint64) {
	for _, group := range r.file.Metadata().RowGroups {
		for _, column := range group.Columns {
			size += min(uint64(column.MetaData.TotalUncompressedSize), 1<<40)
		}
	}
	return size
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
			if len(r.groups) == 0 {
				return r.end()
			}
			all := r.file.Metadata().RowGroups
			if err := r.pages.checkGroup(all[len(all)-len(r.groups)]); err != nil {
				return err
			}
			r.rows, r.groups = r.groups[0].Rows(), r.groups[1:]
		}
		n, err := r.rows.ReadRows(r.buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		// Closing gives back the memory that rows point into, so it waits for an empty read.
		if r.unread = r.buffer[:n]; n == 0 {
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
	return nil
}

func (r *Reader) end() error {
	var declared int64
	for _, group := range r.file.RowGroups() {
		declared += group.NumRows()
	}
	if r.number != declared {
		return fmt.Errorf("it has %d of the %d rows that it declares", r.number, declared)
	}
	return io.EOF
}
