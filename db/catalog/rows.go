package catalog

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"sluice/db/fault"
)

// column pairs a column's name with a pointer to the field that holds it, so
// that each type lists its columns once for reading and for writing.
type column struct {
	name  string
	field any
}

type columns []column

func (cs columns) names() string {
	names := make([]string, len(cs))
	for i, c := range cs {
		names[i] = c.name
	}
	return strings.Join(names, ", ")
}

func (cs columns) fields() []any {
	fields := make([]any, len(cs))
	for i, c := range cs {
		fields[i] = c.field
	}
	return fields
}

func (cs columns) marks() string { return strings.Repeat(", ?", len(cs))[2:] }

// into is the rest of a statement that adds these columns as a row.
func (cs columns) into(table string) string {
	return " INTO " + table + " (" + cs.names() + ") VALUES (" + cs.marks() + ")"
}

// row is a pointer to a type that can be read from the catalog.
type row[T any] interface {
	*T
	columns() columns
}

// executor is a pool or a transaction.
type executor interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// list reads the rows that `SELECT <T's columns> FROM <from>` gives.
func list[T any, P row[T]](ctx context.Context, db executor, from string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, "SELECT "+P(new(T)).columns().names()+" FROM "+from, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var items []T
	for rows.Next() {
		var item T
		if err := rows.Scan(P(&item).columns().fields()...); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// find is list for one row; what names it in the error if there is none.
func find[T any, P row[T]](ctx context.Context, db executor, what, from string, args ...any) (T, error) {
	items, err := list[T, P](ctx, db, from+" LIMIT 1", args...)
	if err == nil && len(items) == 0 {
		err = fault.New(fault.NotFound, "%s does not exist", what)
	}
	if err != nil {
		return *new(T), err
	}
	return items[0], nil
}

type text struct{ value string }

func (t *text) columns() columns { return columns{{"value", &t.value}} }

// texts reads a query of one column, named value.
func texts(ctx context.Context, db executor, query string, args ...any) (values []string, err error) {
	rows, err := list[text](ctx, db, "("+query+")", args...)
	for _, row := range rows {
		values = append(values, row.value)
	}
	return values, err
}

// change returns the number of rows that a statement wrote.
func change(ctx context.Context, db executor, statement string, args ...any) (int64, error) {
	result, err := db.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, explain(err)
	}
	return result.RowsAffected()
}

func insert(ctx context.Context, db executor, table string, cs columns) (int64, error) {
	result, err := db.ExecContext(ctx, "INSERT"+cs.into(table), cs.fields()...)
	if err != nil {
		return 0, explain(err)
	}
	return result.LastInsertId()
}

func update(ctx context.Context, db executor, table string, cs columns, id int64) error {
	_, err := db.ExecContext(ctx, "UPDATE "+table+" SET ("+cs.names()+") = ("+cs.marks()+") WHERE id = ?", append(cs.fields(), id)...)
	return explain(err)
}

// replace adds a row, in the place of any with its key.
func (c *Catalog) replace(ctx context.Context, table string, cs columns) error {
	return c.exec(ctx, "REPLACE"+cs.into(table), cs.fields()...)
}

// filter gathers the conditions of a WHERE clause.
type filter struct {
	conditions []string
	args       []any
}

func (f *filter) addIf(applies bool, condition string, args ...any) {
	if applies {
		f.conditions = append(f.conditions, condition)
		f.args = append(f.args, args...)
	}
}

func (f *filter) String() string {
	return " WHERE " + strings.Join(append([]string{"true"}, f.conditions...), " AND ")
}

func violates(err error, constraint int) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code() == constraint
}

// nameTaken turns a clash of names into an error for the name field.
func nameTaken(err error, what, name string) error {
	if violates(err, sqlite3.SQLITE_CONSTRAINT_UNIQUE) {
		return fault.Field("name", "%s named '%s' already exists", what, name).WithKind(fault.Conflict)
	}
	return err
}

// instant stores a time as Unix milliseconds, and the zero time as NULL.
type instant struct{ t *time.Time }

func at(t time.Time) instant { return instant{&t} }

func (i instant) Value() (driver.Value, error) {
	if i.t.IsZero() {
		return nil, nil
	}
	return i.t.UnixMilli(), nil
}

func (i instant) Scan(src any) error {
	*i.t = time.Time{}
	if millis, ok := src.(int64); ok {
		*i.t = time.UnixMilli(millis).UTC()
	}
	return nil
}

// span stores a duration as milliseconds.
type span struct{ d *time.Duration }

func (s span) Value() (driver.Value, error) { return s.d.Milliseconds(), nil }

func (s span) Scan(src any) error {
	millis, _ := src.(int64)
	*s.d = time.Duration(millis) * time.Millisecond
	return nil
}

// nullable stores a zero value as NULL.
type nullable[T int64 | string] struct{ v *T }

func (n nullable[T]) Value() (driver.Value, error) {
	if *n.v == *new(T) {
		return nil, nil
	}
	return *n.v, nil
}

func (n nullable[T]) Scan(src any) error {
	*n.v, _ = src.(T)
	return nil
}

// document stores what it points to as JSON.
type document struct{ v any }

func (d document) Value() (driver.Value, error) {
	data, err := json.Marshal(d.v)
	return string(data), err
}

func (d document) Scan(src any) error {
	text, ok := src.(string)
	if !ok {
		return fmt.Errorf("%T is not JSON text", src)
	}
	return json.Unmarshal([]byte(text), d.v)
}

// limit returns a LIMIT clause, or none for 0.
func limit(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(" LIMIT ", n)
}
