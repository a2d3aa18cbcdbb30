package emit

import (
	"fmt"
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/db/sql/groups"
	"sluice/db/sql/library"
	"sluice/db/sql/plan"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
	"sluice/db/sqlite"
)

// This file has the parts of a query that Go works out for SQLite.

// attempt returns a failure as a mistake in the source, at the call that was last begun.
// A panic must not unwind through SQLite.
func (s *sqliteWriter) attempt(at syntax.Span, work func()) (err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case *types.Failure:
			err = syntax.Errorf(s.plan.Source, s.evaluator.At, "%s", caught.Message)
		default:
			err = fault.FromPanic(caught)
		}
	}()
	s.evaluator.At = at
	work()
	return nil
}

func (s *sqliteWriter) define(f sqlite.Function, args []string) string {
	f.Name = s.alias("sluice")
	s.program.functions = append(s.program.functions, f)
	return f.Name + "(" + commas(args) + ")"
}

// callGo returns a call of a new function over values in SQLite's forms.
func (s *sqliteWriter) callGo(at syntax.Span, args []string, work func(args []any) any) string {
	return s.define(sqlite.Function{Call: s.attempting(at, work)}, args)
}

func (s *sqliteWriter) attempting(at syntax.Span, work func(args []any) any) func([]any) (any, error) {
	return func(args []any) (result any, err error) {
		err = s.attempt(at, func() { result = work(args) })
		return result, err
	}
}

// isPassed reports whether SQLite works out an argument of what Go does.
func isPassed(e *plan.Expr) bool { return e.Op != plan.Constant && !e.UsesVariables() && !usesGo(e) }

// inGo has one function work out as much of an expression as needs Go. SQLite passes it the rest.
func (s *sqliteWriter) inGo(e *plan.Expr) string {
	var args []string
	var row []any
	evaluate := s.evaluator.Compile(e, func(leaf *plan.Expr) func() types.Value {
		if !isPassed(leaf) {
			return nil
		}
		sql := s.raw[leaf.Column]
		if sql == "" {
			sql = s.value(leaf)
		}
		i := slices.Index(args, sql)
		if i < 0 {
			i, args = len(args), append(args, sql)
		}
		return func() types.Value { return types.FromSQLite(leaf.Type, row[i]) }
	})
	work := func(values []any) any {
		row = values
		return types.ToSQLite(e.Type, evaluate())
	}
	return s.define(sqlite.Function{Volatile: e.Volatile(), Call: s.attempting(e.At, work), Quick: s.quickCall(e)}, args)
}

// unnest walks an array with json_each. Unless it is JSON or its items are plain, Go first
// makes rows, and then takes each apart.
func (s *sqliteWriter) unnest(u *plan.Unnest) string {
	alias, columns, first := s.alias("q"), u.Columns, u.Args[0]
	if u.Ordinality {
		s.columns[columns[len(columns)-1]] = "(" + alias + ".key + 1)"
		columns = columns[:len(columns)-1]
	}
	switch {
	case len(u.Args) > 1 || first.Op != plan.Call:
	case first.Site.Name == "$each":
		s.bind(columns, []string{alias + ".key", alias + ".value"})
		return "json_each(" + s.value(first.Args[0]) + ") AS " + alias
	case first.Site.Name == "cast" && first.Args[0].Type.Kind == types.JSON && first.Type.Same(types.Opened(types.Array)):
		const variant = "CASE %s.type WHEN 'text' THEN %[1]s.value WHEN 'true' THEN X'74727565' WHEN 'false' THEN X'66616c7365' " +
			"WHEN 'object' THEN CAST(%[1]s.value AS BLOB) WHEN 'array' THEN CAST(%[1]s.value AS BLOB) ELSE %[1]s.value END"
		s.columns[columns[0]] = fmt.Sprintf(variant, alias)
		return "json_each(" + s.callGo(first.At, []string{s.value(first.Args[0])}, jsonArray) + ") AS " + alias
	}
	args := each(u.Args, s.value)
	plain := []types.Kind{types.Boolean, types.Integer, types.Bigint, types.Varchar, types.Date, types.Timestamp}
	if t := u.Args[0].Type; len(args) == 1 && t.Kind == types.Array && slices.Contains(plain, t.Args[0].Kind) {
		s.columns[columns[0]] = alias + ".value"
		return "json_each(" + args[0] + ") AS " + alias
	}
	at, row := u.Args[0].At, types.Of(types.Row)
	for _, column := range columns {
		row.Args = append(row.Args, column.Type)
	}
	for i, column := range columns {
		s.columns[column] = s.callGo(at, []string{alias + ".value"}, func(args []any) any { return types.PackedItem(row, args[0], i) })
	}
	return "json_each(" + s.callGo(at, args, func(args []any) any {
		var arrays []types.Value
		for i, arg := range u.Args {
			arrays = append(arrays, columnsOf(arg.Type, types.FromSQLite(arg.Type, args[i]))...)
		}
		return types.ToSQLite(types.Of(types.Array, row), library.Zip(arrays))
	}) + ") AS " + alias
}

// jsonArray passes on JSON that is an array.
func jsonArray(args []any) any {
	text, _ := args[0].(string)
	switch text = strings.TrimSpace(text); {
	case text == "" || text == "null":
		return nil
	case text[0] != '[':
		types.Fail("the JSON %.60s is not an array; for an object, name a key and a value, as in UNNEST(x) AS t (k, v)", text)
	}
	return text
}

// columnsOf returns an array for each column that a value gives to UNNEST.
func columnsOf(t types.Type, value types.Value) []types.Value {
	if t.Kind == types.Map {
		entries, _ := value.(types.Entries)
		return []types.Value{entries.Keys, entries.Values}
	}
	if t.Args[0].Kind != types.Row {
		return []types.Value{value}
	}
	rows, _ := value.([]types.Value)
	columns := make([]types.Value, len(t.Args[0].Args))
	for field := range columns {
		column := make([]types.Value, len(rows))
		for i, row := range rows {
			if row != nil {
				column[i] = row.([]types.Value)[field]
			}
		}
		columns[field] = column
	}
	return columns
}

func (s *sqliteWriter) rowsCall(e *plan.Expr) string {
	if e.Site.Name == "sum" && e.Type.Kind != types.Double && s.program.overflow == nil {
		s.program.overflow = syntax.Errorf(s.plan.Source, e.At, groups.Overflow)
	}
	native := template(e)
	countsDistinct := strings.Contains(native, "DISTINCT") && (e.Rows.Window != nil || e.Rows.Distinct)
	if (e.Site.Name == "min" || e.Site.Name == "max") && s.storedZoned(e.Args[0]) != "" {
		// Values of one zone need no collation.
		return s.fill(native, []string{s.expr(e.Args[0])})
	}
	if native != "" && !e.Rows.IgnoreNulls && !countsDistinct {
		return s.fill(native, s.rowsArguments(e, e.Args))
	}
	// Constants stay in Go, since SQLite takes DISTINCT only with one argument.
	var passed []*plan.Expr
	var indexes []int
	for i, arg := range e.Args {
		if i == 0 || arg.Op != plan.Constant {
			passed, indexes = append(passed, arg), append(indexes, i)
		}
	}
	if e.Rows.Distinct && len(passed) > 1 {
		s.fail(e.At, "DISTINCT over several arguments is not supported; use SELECT DISTINCT in a subquery")
	}
	slides := e.Rows.Window != nil && e.Rows.Window.Unit != "" && e.Rows.Window.Start != plan.Bound{Side: -1}
	site := e.Site.In(s.evaluator.Env)
	return s.define(sqlite.Function{Start: func() sqlite.Aggregate {
		return &aggregate{sqliteWriter: s, call: e, site: site, indexes: indexes, slides: slides}
	}}, s.rowsArguments(e, passed))
}

// aggregate is a Fold for one group or window. If rows leave the window, it keeps them to start again.
type aggregate struct {
	*sqliteWriter
	call *plan.Expr
	site *library.Site
	// indexes say which of the call's arguments SQLite passes.
	indexes []int
	slides  bool

	fold library.Fold
	rows [][]types.Value
	// held is the memory that the fold has counted.
	held int
}

func (a *aggregate) Add(args []any) error {
	return a.attempt(a.call.At, func() {
		row := slices.Clone(a.site.Constants)
		for i, index := range a.indexes {
			row[index] = types.FromSQLite(a.site.Types[index], args[i])
		}
		if a.slides {
			a.site.Env.Hold(types.Size(row, library.MaxValueBytes))
			a.rows = append(a.rows, row)
		}
		if a.fold != nil || !a.slides {
			a.feed(row)
		}
	})
}

func (a *aggregate) feed(rows ...[]types.Value) {
	env := a.site.Env
	before := env.Held()
	defer func() { a.held += env.Held() - before }()
	if a.fold == nil {
		a.fold = a.site.Fold(a.site)
	}
	env.Step()
	for _, row := range rows {
		if a.site.SeesNulls || !slices.Contains(row, nil) {
			a.fold.Add(row)
		}
	}
}

func (a *aggregate) Remove() {
	a.site.Env.Release(a.held + types.Size(a.rows[0], library.MaxValueBytes))
	a.rows, a.fold, a.held = a.rows[1:], nil, 0
}

func (a *aggregate) Value() (result any, err error) {
	err = a.attempt(a.call.At, func() {
		if a.fold == nil {
			a.feed(a.rows...)
		}
		result = types.ToSQLite(a.call.Type, a.fold.Result())
	})
	return result, err
}

func (a *aggregate) End() {
	for len(a.rows) > 0 {
		a.Remove()
	}
	a.site.Env.Release(a.held)
}
