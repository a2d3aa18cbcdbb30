package sqlitefile

import (
	"bytes"
	"context"
	"encoding/hex"
	"math"
	"regexp"
	"strconv"
	"time"

	"sluice/connectors/relational"
	"sluice/db/record"
	"sluice/db/sqlite"
)

// limits hold for people's SQL, and for the views in a file that may come from anyone.
var limits = sqlite.Limits{Memory: 128 << 20, TempFiles: 16 << 30, Value: 2 * record.MaxRecordBytes, SQL: 1 << 20}

const lockWait = 5 * time.Second

type session struct {
	conn         *sqlite.Conn
	stopWatching func()
	statements   []*sqlite.Stmt
}

func open(ctx context.Context, path string) (*session, error) {
	conn, err := sqlite.Open(path, sqlite.ReadOnly)
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn, stopWatching: conn.Watch(ctx)}
	conn.WaitForLocks(lockWait)
	conn.Confine(limits, func(sqlite.Column) bool { return true })
	// The first read takes the snapshot, and finds out whether this is a database.
	if err := conn.ExecTrusted("PRAGMA trusted_schema = OFF; BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1"); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *session) Parse(_ context.Context, sql string) error {
	s.conn.Trust(false)
	statement, err := s.conn.Prepare(sql)
	statement.Close()
	return err
}

func (s *session) Query(_ context.Context, sql string, args ...string) (relational.Rows, error) {
	// Only the catalog's statements may use pragmas.
	catalog := dialect.Catalog
	ownSQL := sql == catalog.Tables || sql == catalog.Columns || sql == catalog.OneTable
	s.conn.Trust(ownSQL)
	statement, err := s.conn.Prepare(sql)
	if err != nil {
		return nil, err
	}
	s.statements = append(s.statements, statement)
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg
	}
	return newRows(statement, ownSQL), statement.Bind(values...)
}

func (s *session) Close() {
	for _, statement := range s.statements {
		statement.Close()
	}
	s.stopWatching()
	s.conn.Close()
}

type rows struct {
	statement    *sqlite.Stmt
	columns      []relational.Column
	row, buffers [][]byte
}

// These follow SQLite's rules for a column's affinity, in which INT comes first.
var (
	integerType = regexp.MustCompile(`(?i)INT`)
	textType    = regexp.MustCompile(`(?i)CHAR|CLOB|TEXT`)
)

func newRows(statement *sqlite.Stmt, allText bool) *rows {
	r := &rows{statement: statement}
	for i, column := range statement.Columns() {
		declared := statement.DeclaredType(i)
		kind := relational.Loose
		if allText || textType.MatchString(declared) && !integerType.MatchString(declared) {
			kind = relational.Text
		}
		r.columns = append(r.columns, relational.Column{Name: column.Name, Kind: kind, Origin: declared})
		r.buffers = append(r.buffers, []byte{}) // Nil would be NULL.
	}
	r.row = make([][]byte, len(r.columns))
	return r
}

func (r *rows) Columns() []relational.Column { return r.columns }

func (r *rows) Next() ([][]byte, error) {
	if more, err := r.statement.Step(); !more {
		return nil, err
	}
	for i, column := range r.columns {
		r.row[i] = nil
		if cell := r.statement.Cell(i); cell.Class != sqlite.NullClass {
			r.buffers[i] = appendCell(r.buffers[i][:0], cell, column.Kind == relational.Loose)
			r.row[i] = r.buffers[i]
		}
	}
	return r.row, nil
}

// appendCell spells a value as JSON or as bare text. A blob is text of hexadecimal digits.
func appendCell(dst []byte, cell sqlite.Cell, asJSON bool) []byte {
	text := cell.Bytes
	switch {
	case cell.Class == sqlite.IntegerClass:
		return strconv.AppendInt(dst, cell.Int, 10)
	case cell.Class == sqlite.RealClass && math.IsInf(cell.Real, 0):
		text = strconv.AppendFloat(nil, cell.Real, 'g', -1, 64)
	case cell.Class == sqlite.RealClass:
		return appendReal(dst, cell.Real)
	case cell.Class == sqlite.BlobClass:
		text = hex.AppendEncode([]byte{}, cell.Bytes)
	case text == nil:
		text = []byte{}
	}
	if asJSON {
		return relational.Text.AppendJSON(dst, text)
	}
	return append(dst, text...)
}

// appendReal keeps a whole number's point, so that its column is not taken for one of integers.
func appendReal(dst []byte, value float64) []byte {
	start := len(dst)
	dst = strconv.AppendFloat(dst, value, 'g', -1, 64)
	if !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...)
	}
	return dst
}
