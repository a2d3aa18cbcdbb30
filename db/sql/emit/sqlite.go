package emit

import (
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"

	"sluice/db/sql/library"
	"sluice/db/sql/plan"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
	"sluice/db/sqlite"
)

// instants names the collation types.CompareInstants.
const instants = "instants"

// Program is a query as SQL for SQLite, with the functions that it calls. It serves one run.
type Program struct {
	SQL string
	// AsStored marks the columns that come as a table has them. The others are read by types.FromSQLite.
	AsStored   map[int]bool
	parameters []any
	functions  []sqlite.Function
	// overflow is the error for the first sum of whole numbers, if there is one.
	overflow error
	splits   []*split
}

// ForSQLite writes a query whose databases are attached under their names. Where it aggregates
// a table of at least splitFrom rows, that work is split. With 0 it never is.
func ForSQLite(p *plan.Plan, env *library.Env, splitFrom int64) (_ *Program, err error) {
	defer syntax.Catch(&err)
	s := newSQLiteWriter(p, env)
	s.splitFrom = splitFrom
	s.program.SQL = s.query(p.Query)
	return s.program, nil
}

// Helpers is the number of further connections that the program needs.
func (p *Program) Helpers() int {
	if p.splits == nil {
		return 0
	}
	return parts
}

// Explain words an error of a step. A sum is the one thing that SQLite itself can find fault with then.
func (p *Program) Explain(err error) error {
	if p.overflow != nil && sqlite.CodeOf(err) == sqlite.BadSQL {
		return p.overflow
	}
	return err
}

// Prepare compiles the program on a confined connection. The helpers must be on the same snapshot.
func (p *Program) Prepare(conn *sqlite.Conn, helpers ...*sqlite.Conn) (*sqlite.Stmt, error) {
	for _, split := range p.splits {
		if err := conn.DefineSource(split.source(helpers)); err != nil {
			return nil, err
		}
	}
	if err := conn.DefineCollation(instants, types.CompareInstants); err != nil {
		return nil, err
	}
	for _, function := range p.functions {
		if err := conn.Define(function); err != nil {
			return nil, err
		}
	}
	stmt, err := conn.Prepare(p.SQL)
	if err != nil {
		return nil, err
	}
	if err := stmt.Bind(p.parameters...); err != nil {
		stmt.Close()
		return nil, err
	}
	return stmt, nil
}

type sqliteWriter struct {
	*writer
	program   *Program
	evaluator *plan.Evaluator
	// bound has the parameter of each double, whose digits SQLite need not read exactly.
	bound     map[float64]string
	splitFrom int64
	// scans has each grouping query that has been considered, with nil if it is not split.
	scans map[*plan.Query]*scan
	// part is set in the writer of one part of a split.
	part *partOf
}

func newSQLiteWriter(p *plan.Plan, env *library.Env) *sqliteWriter {
	w := newWriter(p)
	s := &sqliteWriter{
		writer: w, program: &Program{AsStored: w.asStored}, evaluator: plan.NewEvaluator(env),
		bound: map[float64]string{}, scans: map[*plan.Query]*scan{},
	}
	w.engine = s
	return s
}

// table copies one that a subquery searches for each outer row, unless an index serves. SQLite
// indexes such a copy once, but would read the table itself again for every row.
func (s *sqliteWriter) table(scan *plan.Scan) string {
	name := quote(scan.Table.Database) + "." + quote(scan.Table.Name)
	if s.part != nil {
		return s.part.rows(name)
	}
	searched := searchedColumns(s.group.query, s.group.query.Filter, scan)
	if len(searched) == 0 || slices.ContainsFunc(searched, func(column plan.TableColumn) bool { return column.Indexed }) {
		return name
	}
	read := s.plan.Reads[slices.IndexFunc(s.plan.Reads, func(read plan.Read) bool { return read.Table == scan.Table })]
	return fmt.Sprintf("(WITH copied AS MATERIALIZED (SELECT %s FROM %s) SELECT * FROM copied)", commas(each(read.Used, quote)), name)
}

// searchedColumns returns the table's columns that a condition wants equal to one of an outer query's.
func searchedColumns(q *plan.Query, condition *plan.Expr, scan *plan.Scan) (searched []plan.TableColumn) {
	if condition == nil || condition.Op != plan.And && (condition.Op != plan.Call || condition.Site.Name != "=") {
		return nil
	}
	isOuter := func(e *plan.Expr) bool { return e.Op == plan.Reference && !q.Owns(e.Column) }
	for i, arg := range condition.Args {
		column := slices.Index(scan.Columns, arg.Column)
		switch {
		case condition.Op == plan.And:
			searched = append(searched, searchedColumns(q, arg, scan)...)
		case column >= 0 && condition.Args[1-i].Find(isOuter) != nil:
			searched = append(searched, scan.Table.Columns[column])
		}
	}
	return searched
}

// stored leaves a column as it is. A zoned one is converted where it is used, by expr.
func (s *sqliteWriter) stored(_ plan.TableColumn, sql string) string { return sql }

func (s *sqliteWriter) constant(t types.Type, value types.Value) string {
	switch v := types.ToSQLite(t, value).(type) {
	case int64:
		return fmt.Sprintf("(%d)", v)
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < 1e15 {
			return fmt.Sprintf("(%.1f)", v)
		}
		if s.bound[v] == "" {
			s.program.parameters = append(s.program.parameters, v)
			s.bound[v] = fmt.Sprint("?", len(s.program.parameters))
		}
		return s.bound[v]
	case string:
		if strings.ContainsRune(v, 0) {
			return "CAST(X'" + hex.EncodeToString([]byte(v)) + "' AS TEXT)"
		}
		return literal(v)
	case []byte:
		return "X'" + hex.EncodeToString(v) + "'"
	}
	return "NULL"
}

func (s *sqliteWriter) finish(e *plan.Expr, sql string) string {
	if e.Type.Kind == types.Zoned {
		return "(" + sql + " COLLATE " + instants + ")"
	}
	return sql
}

// template returns SQLite's own spelling of a call, or "".
func template(e *plan.Expr) string {
	if e.Site == nil || e.Site.SQLite == nil {
		return ""
	}
	return e.Site.SQLite(e.Site)
}

// needsGo reports whether SQLite cannot do the expression's own step.
func needsGo(e *plan.Expr) bool {
	switch e.Op {
	case plan.Call:
		return e.Site.Guarded || template(e) == ""
	case plan.Switch:
		return e.Args[0].Type.Kind.IsComposite()
	}
	return e.Op == plan.Try || e.Op == plan.Lambda || e.Op == plan.Variable
}

// usesGo reports whether any step of the expression does, other than within a call over rows.
func usesGo(e *plan.Expr) bool {
	return e.CanEvaluate() && (needsGo(e) || slices.ContainsFunc(e.Args, usesGo))
}

// alwaysUsesGo leaves out guarded steps, which seldom do.
func alwaysUsesGo(e *plan.Expr) bool {
	return e.CanEvaluate() && (needsGo(e) && !isGuarded(e) || slices.ContainsFunc(e.Args, alwaysUsesGo))
}

func (s *sqliteWriter) expr(e *plan.Expr) string {
	if sql := s.onStoredZoned(e); sql != "" {
		return sql
	}
	switch {
	case s.part != nil && slices.Contains(s.part.bounds, e):
		// The part's range lies within it, and SQLite must search the index for that range.
		return "1"
	case s.storedZoned(e) != "":
		return s.fromStoredZoned(e)
	case e.Op == plan.Scalar:
		return s.scalar(e)
	case isGuarded(e):
		return s.guarded(e)
	case needsGo(e), (e.Op == plan.And || e.Op == plan.Or) && slices.ContainsFunc(e.Args[1:], usesGo):
		// As a value, SQLite's AND may work out an operand that an earlier one guards.
		return s.inGo(e)
	case e.Op == plan.Call:
		return s.fill(template(e), each(e.Args, s.value))
	}
	return ""
}

// maxGuards bounds those within one, since the SQL of each may be written twice for every guard around it.
const maxGuards = 5

func isGuarded(e *plan.Expr) bool { return e.Op == plan.Call && e.Site.Guarded }

// guarded has SQLite do arithmetic, and Go do it again for the rows in which that gives no number of the right kind.
func (s *sqliteWriter) guarded(e *plan.Expr) string {
	guards := 0
	costly := func(e *plan.Expr) bool {
		for _, arg := range e.Args {
			if isGuarded(arg) && (!isGuarded(e) || arg.Type.Kind != e.Type.Kind) {
				guards++
			}
		}
		return e.Query != nil || e.Op == plan.Windowed || guards > maxGuards
	}
	if e.Find(costly) != nil || alwaysUsesGo(e) {
		return s.inGo(e)
	}
	if e.Type.Kind == types.Bigint {
		return fmt.Sprintf("CASE typeof(%s) WHEN 'integer' THEN %[1]s ELSE %s END", s.unchecked(e, e.Type.Kind), s.inGo(e))
	}
	return fmt.Sprintf("coalesce(%s, %s)", s.unchecked(e, e.Type.Kind), s.inGo(e))
}

// unchecked leaves the guard off the steps of one kind, since a fault in any of them shows in the last.
func (s *sqliteWriter) unchecked(e *plan.Expr, kind types.Kind) string {
	if !isGuarded(e) || e.Type.Kind != kind {
		return s.value(e)
	}
	return s.fill(template(e), each(e.Args, func(arg *plan.Expr) string { return s.unchecked(arg, kind) }))
}

// scalar refuses a second row, which SQLite would pass over.
func (s *sqliteWriter) scalar(e *plan.Expr) string {
	q := e.Query
	if len(q.Sets) == 1 && len(q.Keys) == 0 || q.Limit != nil && *q.Limit <= 1 {
		return ""
	}
	only := s.callGo(e.At, []string{"count(*)", "max(c1)"}, func(args []any) any {
		if args[0].(int64) > 1 {
			types.Fail("the subquery gave more than one row; use IN, an aggregate or LIMIT 1")
		}
		return args[1]
	})
	return fmt.Sprintf("(SELECT %s FROM (SELECT c1 FROM (%s) LIMIT 2))", only, s.query(q))
}

func (s *sqliteWriter) sortKeys(e *plan.Expr, sql string) []string {
	if e.Type.Kind.IsComposite() {
		s.fail(e.At, "sorting by an array or a row is not supported; sort by its items")
	}
	if s.storedZoned(e) != "" {
		// Values of one zone need no collation.
		return []string{s.expr(e)}
	}
	return []string{sql}
}

func (s *sqliteWriter) groupKey(e *plan.Expr, sql string) string {
	if e.Volatile() {
		s.fail(e.At, "grouping by a random value is not supported; give it a name in a subquery first")
	}
	if e.Op == plan.Constant {
		// A number would stand for a column.
		return "NULL"
	}
	return sql
}

func (s *sqliteWriter) values(rows []string, columns []*plan.Column) string {
	alias := s.alias("q")
	s.bind(columns, numbered(alias+".column", len(columns)))
	return "(VALUES " + commas(rows) + ") AS " + alias
}

// setOperation numbers the copies of each row for INTERSECT ALL and EXCEPT ALL, which SQLite lacks.
func (s *sqliteWriter) setOperation(q *plan.Query) string {
	if !q.Set.All || q.Set.Operator == "union" {
		return s.plainSetOperation(q.Set)
	}
	columns := commas(numbered("c", len(q.Columns)))
	copies := func(side *plan.Query) string {
		return fmt.Sprintf("SELECT %s, row_number() OVER (PARTITION BY %[1]s) FROM (%s)", columns, s.query(side))
	}
	return fmt.Sprintf("SELECT %s FROM (%s %s %s)", columns, copies(q.Set.Left), strings.ToUpper(q.Set.Operator), copies(q.Set.Right))
}

func (s *sqliteWriter) limit(q *plan.Query) string {
	switch {
	case q.Limit != nil && q.Offset == 0 && !slices.ContainsFunc(q.Outputs, (*plan.Expr).Volatile):
		return fmt.Sprint(" LIMIT ", *q.Limit)
	case q.Limit != nil:
		return fmt.Sprint(" LIMIT ", *q.Limit, " OFFSET ", q.Offset)
	case q.Offset > 0, slices.ContainsFunc(q.Outputs, (*plan.Expr).Volatile):
		// An offset keeps SQLite from copying a random value's expression to each place that reads it.
		return fmt.Sprint(" LIMIT -1 OFFSET ", q.Offset)
	case q != s.plan.Query && s.splits(q):
		// A join then keeps and indexes the groups, and does not read them again for each row.
		return " LIMIT -1 OFFSET 0"
	}
	return ""
}
