package plan

import (
	"context"
	"slices"
	"time"

	"sluice/db/sql/library"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

const (
	// maxSteps bounds the nodes that are checked, with views and definitions written out.
	maxSteps = 1_000_000
	// maxDepth bounds how deep those nest, and maxColumns is SQLite's.
	maxDepth   = 900
	maxColumns = 2000
)

// Table is what a name in FROM stands for: stored rows, a view, or given rows.
type Table struct {
	Database, Name string
	Columns        []TableColumn
	// View is the SQL of a view's query, whose names are found in Database. Columns is then unused.
	View string
	// Rows, if not nil, are all of the table's, as for a list of tables.
	Rows [][]types.Value
	// Size is about how many rows are stored.
	Size int64
	// RowID names the column by whose ranges they can be read, if there is one.
	RowID string
}

// TableColumn is a column of a Table.
type TableColumn struct {
	Name string
	Type types.Type
	// Hidden leaves it out of *.
	Hidden bool
	// Indexed says that it is the first column of an index.
	Indexed bool
	// AsText says that dates, timestamps and JSON are held as the text that Sluice stores.
	AsText bool
}

// Catalog finds tables. Its errors, such as a refusal to read a database, end the check as they are.
type Catalog interface {
	// Table returns nil if there is no such table.
	Table(database, name string) (*Table, error)
	// TableNames lists a database's tables, to suggest one for a mistyped name.
	TableNames(database string) []string
}

// Options are what a query is checked with.
type Options struct {
	Catalog Catalog
	// Database has the tables that are named without one.
	Database string
	// Now is the time of current_timestamp, and Scheduled that of the TD functions.
	Now, Scheduled time.Time
	// Parameters are the values of the ? marks, as constant expressions.
	Parameters []syntax.Expr
	// Session has the text, or null, of names such as current_user. A column of such a name comes first.
	Session map[string]types.Value
	// Describing takes a ? without a value for null, to learn the result's columns.
	Describing bool
	// ForTrino says that Trino will run the query, which lacks one of Sluice's window functions.
	ForTrino bool
}

// Plan is a checked query.
type Plan struct {
	*Query
	// Source is the text that positions refer to.
	Source string
	// Reads has each table and view that the query names, itself or through a view.
	Reads          []Read
	Now, Scheduled time.Time
}

// Read is a table that a query reads.
type Read struct {
	*Table
	// Used names the columns that it reads.
	Used []string
	// Direct says that the query names it itself, and not only through a view.
	Direct bool
}

// Check resolves a query, which is the statement's Body or a part of it.
func Check(ctx context.Context, statement syntax.Statement, query *syntax.Query, options Options) (_ *Plan, err error) {
	defer syntax.Catch(&err)
	plan := &Plan{Source: statement.Source, Now: options.Now, Scheduled: options.Scheduled}
	s := &session{Options: options, plan: plan, env: plan.Env(ctx, 0), tables: map[[2]string]*Table{}}
	plan.Query = checker{session: s, source: statement.Source, dialect: statement.Dialect, database: options.Database}.query(query)
	return plan, nil
}

// Env returns what the plan's functions need to run, with so many bytes for aggregates.
func (p *Plan) Env(ctx context.Context, memory int) *library.Env {
	return &library.Env{Context: ctx, Now: p.Now, Scheduled: p.Scheduled, Memory: memory}
}

// session is what one check shares.
type session struct {
	Options
	plan   *Plan
	env    *library.Env
	tables map[[2]string]*Table
	steps  int
}

// checker is a place in the query. It is passed by value, so a change holds only further in.
type checker struct {
	*session
	source   string
	dialect  syntax.Dialect
	database string
	depth    int
	// pinned is where everything is reported while a view or a definition is checked, whose text is not the source.
	pinned *syntax.Span
	views  []*Table

	named *namedScope
	scope *scope
	// within has the queries around this place, outermost first.
	within []*Query
	clause clause
	// definition is set within a function's As.
	definition *definition
	// conditional says that the expression may never be evaluated, so a constant that fails is no mistake yet.
	conditional bool
}

// clause is what a part of a query allows.
type clause struct {
	name                string
	aggregates, windows bool
	namedWindows        map[string]*syntax.Window
	// outputs are the select list's names. They come before the input's columns if outputsFirst, and else after.
	outputs      []field
	outputsFirst bool
	// aliases are the select list's names where they cannot be used.
	aliases []string
}

func (c checker) at(node syntax.Expr) syntax.Span {
	if c.pinned != nil {
		return *c.pinned
	}
	return node.Where()
}

func (c checker) fail(node syntax.Expr, format string, args ...any) {
	if len(c.views) > 0 {
		format, args = "in the view %s, "+format, append([]any{c.views[len(c.views)-1].Name}, args...)
	}
	syntax.Abort(syntax.Errorf(c.plan.Source, c.at(node), format, args...))
}

// pin has everything further in reported at a node.
func (c checker) pin(node syntax.Expr) checker {
	c.pinned = new(c.at(node))
	return c
}

// step counts work, and returns the checker one level further in.
func (c checker) step(node syntax.Expr, count int) checker {
	c.steps += count
	c.depth++
	if c.steps > maxSteps || c.depth > maxDepth {
		c.fail(node, "the query is too large or too deep, once its views and functions are written out")
	}
	if c.env.Context.Err() != nil {
		syntax.Abort(context.Cause(c.env.Context))
	}
	return c
}

// attempt reports a failure of the library as a mistake at a node.
func (c checker) attempt(node syntax.Expr, work func()) {
	if failure := types.Attempt(work); failure != nil {
		c.fail(node, "%s", failure.Message)
	}
}

// noteRead records that the query reads a table, and one of its columns unless that is "".
func (c checker) noteRead(table *Table, column string) {
	s := c.session
	i := slices.IndexFunc(s.plan.Reads, func(read Read) bool { return read.Table == table })
	if i < 0 {
		i, s.plan.Reads = len(s.plan.Reads), append(s.plan.Reads, Read{Table: table})
	}
	read := &s.plan.Reads[i]
	read.Direct = read.Direct || len(c.views) == 0
	if column != "" && !slices.Contains(read.Used, column) {
		read.Used = append(read.Used, column)
	}
}
