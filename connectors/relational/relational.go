// Package relational reads tables and queries from SQL databases. It is all of
// a database connector but the database's own protocol, types and catalog.
package relational

import (
	"context"
	"fmt"
	"strings"
)

// Dialect is the SQL that differs between databases.
type Dialect struct {
	// NameQuote encloses an identifier, and Parameter stands for a statement's one argument.
	NameQuote, Parameter string
	// BeforeYearOne is the condition that the time in column %[1]s is too early to be one.
	BeforeYearOne string
	Catalog       Catalog
	// Explain makes a fault of an error that the database sent, and returns nil for others.
	Explain func(err error) error
}

// Catalog is the statements that describe a database. A yes is 1 in their results.
type Catalog struct {
	// Tables selects, for every table: its schema, whether that is the usual one,
	// its name, whether it is a view, whether another table shows its rows, an
	// estimate of them, whether the user may read it, and whether a policy hides rows.
	Tables string
	// Columns selects, for every column and in their order: its schema, table and
	// name, and whether it is in the primary key, is a timestamp, is set by the
	// database at each update, and is left out of SELECT *.
	Columns string
	// OneTable is Columns for one table, given its schema, or "", and its name.
	OneTable string
}

// Session is one connection, in a read-only transaction on one snapshot.
type Session interface {
	// Parse has the database check a statement without running it.
	Parse(ctx context.Context, sql string) error
	// Query runs one statement. Its rows are read to their end before the next.
	Query(ctx context.Context, sql string, args ...string) (Rows, error)
	// Close also stops a statement that is still running.
	Close()
}

// Rows is a result on its way from the database.
type Rows interface {
	Columns() []Column
	// Next returns a row, valid until the next call, or nil after the last.
	// A nil value is NULL; others are spelled as their column's Kind says.
	Next() ([][]byte, error)
}

func (d Dialect) quote(name string) string {
	return d.NameQuote + strings.ReplaceAll(name, d.NameQuote, d.NameQuote+d.NameQuote) + d.NameQuote
}

// Each fills a pattern, in which %[1]s is a quoted name, for each name, and joins the results.
func (d Dialect) Each(pattern, separator string, names []string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = fmt.Sprintf(pattern, d.quote(name))
	}
	return strings.Join(items, separator)
}

func (d Dialect) quoteAll(names []string) string { return d.Each("%[1]s", ", ", names) }

// qualified quotes a table's name, after its schema if it has one.
func (d Dialect) qualified(schema, table string) string {
	if schema == "" {
		return d.quote(table)
	}
	return d.quote(schema) + "." + d.quote(table)
}

// each calls visit with every row of a small result, as text, and returns its columns.
func each(ctx context.Context, session Session, visit func(row []string), sql string, args ...string) ([]Column, error) {
	rows, err := session.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	for {
		row, err := rows.Next()
		if row == nil {
			return rows.Columns(), err
		}
		texts := make([]string, len(row))
		for i, value := range row {
			texts[i] = string(value)
		}
		visit(texts)
	}
}
