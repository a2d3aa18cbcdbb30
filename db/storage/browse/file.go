package browse

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
	"sluice/db/storage/value"
)

// File reads a table in a SQLite file. Whoever lends the connection gives it a
// snapshot, and interrupts it when the context ends.
type File struct {
	Conn *sqlite.Conn
	Table
}

// fileSelection is a view in SQLite's SQL. It runs nothing after an error.
type fileSelection struct {
	selection
	conn *sqlite.Conn
	args value.Args
}

func (f File) selection(view View) *fileSelection {
	s := &fileSelection{conn: f.Conn}
	s.Table, s.engine = f.Table, s
	s.compile(view)
	if view.Sort == "" && !view.ranged() {
		s.sortKey = naming.RowID
	}
	return s
}

func (f File) Scan(_ context.Context, view View, emit func(*record.Batch) error) error {
	s := f.selection(view)
	s.scan(s.rows("true", view.Descending), f.Columns, emit)
	return s.err
}

func (f File) Count(_ context.Context, view View) (int64, error) {
	s := f.selection(view)
	rows := s.number("SELECT count(*)" + s.from())
	return rows, s.err
}

func (f File) Timeline(ctx context.Context, view View) ([]Period, error) {
	all := f.selection(View{Range: view.Range})
	if all.number("SELECT 1"+all.from()+" LIMIT 1") == 0 {
		return nil, all.err
	}
	// Apart, each is one look at the index.
	timeline := view.periods(all.number("SELECT min(time)"+all.from()), all.number("SELECT max(time)"+all.from()))
	for i := 0; i < len(timeline) && all.err == nil; i++ {
		view.Range = timeline[i].Range
		timeline[i].Rows, all.err = f.Count(ctx, view)
	}
	return timeline, all.err
}

func (s *fileSelection) number(query string) (n int64) {
	if s.err == nil {
		n, s.err = s.conn.Int(query, s.args...)
	}
	return n
}

func (s *fileSelection) scan(query string, columns []record.Column, emit func(*record.Batch) error) {
	if s.err == nil {
		s.err = value.Scan(s.conn, query, s.args, columns, emit)
	}
}

// from is the part of a query that names the view's rows.
func (s *fileSelection) from() string {
	return fmt.Sprintf(" FROM main.%s WHERE %s", sqlite.Quote(s.Name), s.where)
}

// rows returns the query for the columns and then the row id.
func (s *fileSelection) rows(condition string, descending bool) string {
	direction := "ASC"
	if descending {
		direction = "DESC"
	}
	return fmt.Sprintf("SELECT %s, _rowid_ FROM main.%s WHERE %s AND %s ORDER BY %s %s, _rowid_ %[6]s",
		s.columnList(), sqlite.Quote(s.Name), condition, s.where, s.sortKey, direction)
}

func (s *fileSelection) operand(v record.Value) string { return s.args.Add(v) }
func (*fileSelection) inUTC(moment string) string      { return "datetime(" + moment + ")" }

func (s *fileSelection) holding(text string, columns []record.Column) string {
	var test string
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		test = "GLOB " + s.args.AddText(caselessGlob(text))
	} else {
		test = "LIKE " + s.args.AddText("%"+likeEscaper.Replace(text)+"%") + ` ESCAPE '\'`
	}
	// A chain of ORs would nest too deep in a wide table.
	var cases strings.Builder
	for _, column := range columns {
		shown := sqlite.Quote(column.Name)
		if column.Type == record.Boolean {
			shown = "CASE " + shown + " WHEN 1 THEN 'true' WHEN 0 THEN 'false' END"
		}
		fmt.Fprintf(&cases, "WHEN %s %s THEN true ", shown, test)
	}
	return "CASE " + cases.String() + "END"
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// caselessGlob spells out both cases, since LIKE knows only those of ASCII.
func caselessGlob(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || strings.ContainsRune("*?[", r) {
			fmt.Fprintf(&pattern, "[%c%c%c]", r, unicode.ToLower(r), unicode.ToUpper(r))
		} else {
			pattern.WriteRune(r)
		}
	}
	return "*" + pattern.String() + "*"
}
