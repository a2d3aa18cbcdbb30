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
	// More rows or cells to a statement are no faster, and take longer to prepare.
	rowsAtOnce, cellsAtOnce = 32, 2048
	// maxBatchText stops a row of many huge values from filling the heap.
	maxBatchText = 4 * record.MaxRecordBytes
)

// Batcher runs a statement whose parameters are the cells of a few rows, until
// it has seen a whole batch.
type Batcher struct {
	conn *Conn
	// sql returns the statement for a number of rows, each of width parameters.
	sql         func(rows int) string
	width, rows int
	// statements are keyed by the number of rows that they take.
	statements map[int]*Stmt
	// text is a copy of the batch's Data, which SQLite reads in place.
	text     uintptr
	textSize int
	// appended has the root pages of the indexes that Appending named.
	appended []int64
}

func (c *Conn) newBatcher(width, rows int, sql func(rows int) string) *Batcher {
	return &Batcher{conn: c, sql: sql, width: width, rows: max(min(rows, cellsAtOnce/width), 1), statements: map[int]*Stmt{}}
}

// NewInserter adds rows to a table, which is SQL, in columns that are plain
// names. It uses OR FAIL, which spares SQLite a statement journal, so roll back
// after any error.
func (c *Conn) NewInserter(table string, columns []string) *Batcher {
	into := fmt.Sprintf("INSERT OR FAIL INTO %s (%s) VALUES ", table, Quote(columns...))
	row := "(" + placeholders(len(columns)) + ")"
	return c.newBatcher(len(columns), rowsAtOnce, func(rows int) string {
		return into + row + strings.Repeat(","+row, rows-1)
	})
}

// NewUpdater is NewInserter for rows that exist. A batch's last vector has their row ids.
func (c *Conn) NewUpdater(table string, columns []string) *Batcher {
	update := fmt.Sprintf("UPDATE OR FAIL %s SET (%s) = (%s) WHERE _rowid_ = ?", table, Quote(columns...), placeholders(len(columns)))
	return c.newBatcher(len(columns)+1, 1, func(int) string { return update })
}

// NewLookup runs a query on the rows of batches, which it reads as the table
// named batch. There column1 numbers the rows, and must be the first column of
// the result; column2 is the first vector.
func (c *Conn) NewLookup(width int, columns, joins string) *Batcher {
	cells := placeholders(width)
	return c.newBatcher(width, rowsAtOnce, func(rows int) string {
		values := make([]string, rows)
		for i := range values {
			values[i] = fmt.Sprintf("(%d,%s)", i, cells)
		}
		return fmt.Sprintf("SELECT batch.column1, %s FROM (VALUES %s) AS batch %s", columns, strings.Join(values, ","), joins)
	})
}

func placeholders(count int) string { return "?" + strings.Repeat(",?", count-1) }

// Close frees the batcher, which may be nil.
func (b *Batcher) Close() {
	if b == nil {
		return
	}
	for _, stmt := range b.statements {
		stmt.Close()
	}
	b.conn.free(b.text)
}

// Appending says that the next rows sort last in the indexes with these root
// pages. If that is wrong, inserting is slow and the index large.
func (b *Batcher) Appending(rootPages ...int64) {
	b.appended = rootPages
	for _, stmt := range b.statements {
		stmt.packIndexes(rootPages)
	}
}

// Write inserts or updates a batch's rows, and returns how many it has written.
// Those are fewer than all if a trigger ignores some.
func (b *Batcher) Write(batch *record.Batch) (int64, error) {
	var written int64
	err := b.each(batch, func(stmt *Stmt, _ int) error {
		_, err := stmt.Step()
		written += b.conn.Changes()
		return err
	})
	return written, err
}

// Look calls visit for each row of a lookup's result, with the batch's row that it is about.
func (b *Batcher) Look(batch *record.Batch, visit func(row int, result *Stmt)) error {
	return b.each(batch, func(stmt *Stmt, first int) error {
		for {
			more, err := stmt.Step()
			if !more {
				return err
			}
			visit(first+int(stmt.Int(0)), stmt)
		}
	})
}

// each binds the batch's rows a few at a time, and has run take the statement to its end.
func (b *Batcher) each(batch *record.Batch, run func(stmt *Stmt, first int) error) error {
	if len(batch.Vectors) != b.width {
		return fmt.Errorf("sqlite: %d vectors for %d columns", len(batch.Vectors), b.width)
	}
	b.copyText(batch.Data)
	rows := b.rows
	for first := 0; first < batch.Len(); first += rows {
		if batch.Len()-first < rows {
			rows = 1
		}
		stmt, err := b.bind(batch, first, rows)
		if err != nil {
			return err
		}
		if err := run(stmt, first); err != nil {
			return err
		}
	}
	return nil
}

func (b *Batcher) copyText(text []byte) {
	// The pointer is never null, which would bind an empty text as null.
	if len(text) >= b.textSize {
		b.conn.free(b.text)
		b.textSize = len(text) + len(text)/4 + 1
		b.text = allocate(b.conn.tls, b.textSize)
	}
	copy(libc.GoBytes(b.text, b.textSize), text)
}

func (b *Batcher) bind(batch *record.Batch, first, count int) (*Stmt, error) {
	stmt, err := b.statement(count)
	if err != nil {
		return nil, err
	}
	parameters := stmt.parameters()
	for column := range batch.Vectors {
		for row, cell := range batch.Vectors[column].Cells[first : first+count] {
			if !parameters[row*b.width+column].set(cell, b.text, len(batch.Data)) {
				return nil, fmt.Errorf("sqlite: a cell of column %d points outside its batch", column)
			}
		}
	}
	return stmt, nil
}

func (b *Batcher) statement(rows int) (*Stmt, error) {
	if stmt := b.statements[rows]; stmt != nil {
		return stmt, nil
	}
	stmt, err := b.conn.Prepare(b.sql(rows))
	if err != nil {
		return nil, err
	}
	stmt.packIndexes(b.appended)
	b.statements[rows] = stmt
	return stmt, nil
}

// Int returns a column of the current row as an integer.
func (s *Stmt) Int(column int32) int64 { return lib.Xsqlite3_value_int64(s.conn.tls, s.column(column)) }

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
