package sqlite

import (
	"encoding/hex"
	"fmt"
	"strings"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"sluice/db/record"
)

const (
	maxParameters = 32766
	// More rows to a statement are no faster, and take longer to prepare.
	rowsAtOnce = 32
	// maxBatchText stops a row of many huge values from filling the heap.
	maxBatchText = 4 * record.MaxRecordBytes
)

// Inserter adds batches to some columns of a table. It uses OR FAIL, which
// spares SQLite a statement journal, so roll back after any error.
type Inserter struct {
	conn  *Conn
	into  string
	width int
	// statements are keyed by the number of rows that they insert.
	statements map[int]*Stmt
	// text is a copy of the batch's Data, which SQLite reads in place.
	text     uintptr
	textSize int
	// appended is the root page of the index that Appending named, or 0.
	appended int64
}

// NewInserter takes the table as SQL and the columns as plain names.
func (c *Conn) NewInserter(table string, columns []string) *Inserter {
	return &Inserter{
		conn:       c,
		into:       fmt.Sprintf("INSERT OR FAIL INTO %s (%s) VALUES ", table, Quote(columns...)),
		width:      len(columns),
		statements: map[int]*Stmt{},
	}
}

// Close frees the inserter, which may be nil.
func (in *Inserter) Close() {
	if in == nil {
		return
	}
	for _, stmt := range in.statements {
		stmt.Close()
	}
	in.conn.free(in.text)
}

// Appending says that the next rows sort last in the index with this root page,
// or with 0 in none. If that is wrong, inserting is slow and the index large.
func (in *Inserter) Appending(rootPage int64) {
	if rootPage == in.appended {
		return
	}
	in.appended = rootPage
	for _, stmt := range in.statements {
		stmt.packIndex(rootPage)
	}
}

// Insert adds the batch's rows, with a vector for each column.
func (in *Inserter) Insert(batch *record.Batch) error {
	if len(batch.Vectors) != in.width {
		return fmt.Errorf("sqlite: %d vectors for %d columns", len(batch.Vectors), in.width)
	}
	// Never a null pointer, which would bind an empty text as null.
	if len(batch.Data) >= in.textSize {
		in.conn.free(in.text)
		in.textSize = len(batch.Data) + len(batch.Data)/4 + 1
		in.text = allocate(in.conn.tls, in.textSize)
	}
	copy(libc.GoBytes(in.text, in.textSize), batch.Data)
	return in.conn.gatherWrites(func() error { return in.insertAll(batch) })
}

func (in *Inserter) insertAll(batch *record.Batch) error {
	rows := min(rowsAtOnce, maxParameters/in.width)
	for row := 0; row < batch.Len(); row += rows {
		if batch.Len()-row < rows {
			rows = 1
		}
		if err := in.insertRows(batch, row, rows); err != nil {
			return err
		}
	}
	return nil
}

func (in *Inserter) insertRows(batch *record.Batch, first, count int) error {
	stmt, err := in.statement(count)
	if err != nil {
		return err
	}
	parameters := stmt.parameters()
	for column := range batch.Vectors {
		for row, cell := range batch.Vectors[column].Cells[first : first+count] {
			if !parameters[row*in.width+column].set(cell, in.text, len(batch.Data)) {
				return fmt.Errorf("sqlite: a cell of column %d points outside its batch", column)
			}
		}
	}
	_, err = stmt.Step()
	return err
}

func (in *Inserter) statement(rows int) (*Stmt, error) {
	if stmt := in.statements[rows]; stmt != nil {
		return stmt, nil
	}
	row := "(?" + strings.Repeat(",?", in.width-1) + ")"
	stmt, err := in.conn.Prepare(in.into + row + strings.Repeat(","+row, rows-1))
	if err == nil {
		stmt.packIndex(in.appended)
		in.statements[rows] = stmt
	}
	return stmt, err
}

// AppendRow adds the current row to a batch that has a vector for each column.
// A blob becomes hexadecimal text.
func (s *Stmt) AppendRow(batch *record.Batch, line int64) error {
	tls := s.conn.tls
	for i := range batch.Vectors {
		var cell record.Cell
		column := s.column(int32(i))
		switch stored := lib.Xsqlite3_value_type(tls, column); stored {
		case lib.SQLITE_INTEGER:
			cell = record.IntCell(lib.Xsqlite3_value_int64(tls, column))
		case lib.SQLITE_FLOAT:
			cell = record.FloatCell(lib.Xsqlite3_value_double(tls, column))
		case lib.SQLITE_TEXT, lib.SQLITE_BLOB:
			value := s.bytes(column)
			if value == nil && lib.Xsqlite3_errcode(tls, s.conn.db) == lib.SQLITE_NOMEM {
				return s.conn.check(lib.SQLITE_NOMEM)
			}
			if stored == lib.SQLITE_BLOB {
				value = hex.AppendEncode(nil, value)
			}
			if len(batch.Data)+len(value) > maxBatchText {
				return &Error{TooBig, fmt.Sprintf("a row is larger than %d MB", maxBatchText>>20)}
			}
			cell = batch.Store(record.Text, value)
		}
		batch.Vectors[i].Cells = append(batch.Vectors[i].Cells, cell)
	}
	batch.Lines = append(batch.Lines, line)
	return nil
}
