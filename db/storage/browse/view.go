// Package browse reads the rows of a table that a view picks: a page, all of
// them, or sums of them. A view means the same in SQLite and in Trino.
package browse

import (
	"context"

	"sluice/db/fault"
	"sluice/db/record"
)

const (
	defaultPageRows = 100
	// MaxPageRows is the most rows that a page has.
	MaxPageRows = 1000
	// maxPageBytes ends a page of huge rows early.
	maxPageBytes = 8 << 20
	pageKeyBase  = 36
)

// Table is what a reader must know of the table that it reads.
type Table struct {
	Name     string
	Columns  []record.Column
	Timezone string
}

// Reader reads one table, wherever its rows are.
type Reader interface {
	Page(ctx context.Context, view View) (Page, error)
	Scan(ctx context.Context, view View, emit func(*record.Batch) error) error
	Count(ctx context.Context, view View) (int64, error)
	Timeline(ctx context.Context, view View) ([]Period, error)
}

// View says which rows of a table to show.
type View struct {
	// Limit is 100 if unset, and at most 1,000.
	Limit int
	// After takes a Page.Next and Before a Page.Previous; neither is the first page.
	After, Before string
	// Sort is a column. Without one, rows come as they were loaded, or by time
	// if there is a Range.
	Sort       string
	Descending bool

	Filters []Filter
	// Search keeps the rows with this text in any column, in either case.
	Search string
	// Range bounds the time column; either end may be zero.
	Range record.Range
}

// Narrowed reports whether the view may leave rows out.
func (v View) Narrowed() bool { return len(v.Filters) > 0 || v.Search != "" || v.ranged() }

func (v View) ranged() bool { return !v.Range.Start.IsZero() || !v.Range.End.IsZero() }

func (v View) pageRows() int {
	if v.Limit > 0 {
		return min(v.Limit, MaxPageRows)
	}
	return defaultPageRows
}

// Page is some rows of a table, and the keys of the pages around it, if any.
type Page struct {
	record.Grid
	Next, Previous string
}

func badKey(key string) error { return fault.New(fault.Invalid, "%q is not the key of a page", key) }

// Filter keeps the rows in which a column compares so with a value. The time
// column also takes a time in UTC. There and for a timestamp, a date stands for its whole day.
type Filter struct {
	Column   string
	Operator Operator
	Value    string
}

// Operator is a comparison. A null passes only IsNull and NotEqual.
type Operator string

const (
	Equal    Operator = "eq"
	NotEqual Operator = "ne"
	Less     Operator = "lt"
	AtMost   Operator = "le"
	Greater  Operator = "gt"
	AtLeast  Operator = "ge"
	Contains Operator = "contains"
	IsNull   Operator = "null"
	NotNull  Operator = "notnull"
)
