package storage

import "sluice/db/sqlite"

// transaction remembers its first error and runs nothing after it. SQLite rolls
// back by itself on some errors, and would then commit each later statement.
type transaction struct {
	conn *sqlite.Conn
	err  error
	// writes, unless it is nil, collects what exec runs.
	writes []write
}

func (t *transaction) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// exec returns the number of rows that the last statement wrote.
func (t *transaction) exec(script string, args ...any) int64 {
	if t.err != nil {
		return 0
	}
	t.err = t.conn.Exec(script, args...)
	t.note(script, args)
	return t.conn.Changes()
}

func (t *transaction) number(query string, args ...any) (n int64) {
	if t.err == nil {
		n, t.err = t.conn.Int(query, args...)
	}
	return n
}

func (t *transaction) texts(query string, args ...any) []string {
	return collect(t, func(text *string) []any { return []any{text} }, query, args...)
}

func (t *transaction) numbers(query string, args ...any) []int64 {
	return collect(t, func(n *int64) []any { return []any{n} }, query, args...)
}

func collect[T any](t *transaction, fields func(*T) []any, query string, args ...any) (rows []T) {
	if t.err == nil {
		rows, t.err = sqlite.Collect(t.conn, fields, query, args...)
	}
	return rows
}
