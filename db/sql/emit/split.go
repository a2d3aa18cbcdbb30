package emit

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"sluice/db/sql/groups"
	"sluice/db/sql/plan"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
	"sluice/db/sqlite"
)

// parts does not depend on the machine, so that neither does the order in which doubles are added.
const parts = 4

// tableShare is how many times smaller than the query's memory each part's groups are kept. Growing and collecting them takes as much again.
const tableShare = 5 * parts

// split is a table of a query's groups. When it is first read, each part of the stored table is
// filtered by SQLite on a connection of its own, which hands the rows to a groups.Table.
type split struct {
	*sqliteWriter
	name  string
	shape groups.Shape
	// ends selects the least and the greatest value of the axis.
	ends     string
	programs [parts]*Program
	tables   [parts]*groups.Table
}

// partOf is what the writer of one part knows.
type partOf struct {
	*scan
	last bool
}

// rows selects those from the first parameter up to the second.
func (p *partOf) rows(table string) string {
	columns := each(p.Table.Columns, func(column plan.TableColumn) string { return quote(column.Name) + " AS " + quote(column.Name) })
	below := map[bool]string{false: "<", true: "<="}[p.last]
	return fmt.Sprintf("(SELECT %s FROM %s WHERE %s >= ?1 AND %[3]s %s ?2)", commas(columns), table, quote(p.axis), below)
}

func (s *sqliteWriter) split(q *plan.Query, set []int, aggregates []*plan.Expr) string {
	sp := &split{sqliteWriter: s, name: s.alias("groups#")}
	inputs := sp.shapeFor(q, set, aggregates)
	for i := range parts {
		// Each part calls functions of its own, since those keep state.
		env := *s.evaluator.Env
		w := newSQLiteWriter(s.plan, &env)
		w.evaluator.MaxWaiting /= parts
		w.aliases, w.group, w.program.parameters = s.aliases, &group{query: q}, []any{nil, nil}
		if i == 0 {
			sp.ends = w.endsOf(s.scans[q])
		}
		w.part = &partOf{s.scans[q], i == parts-1}
		from := w.input(q)
		take := func(row []sqlite.Cell) error { return sp.tables[i].Add(row) }
		w.program.SQL = s.count("SELECT " + w.define(sqlite.Function{Take: take}, each(inputs, w.inputSQL)) + from)
		sp.programs[i], s.aliases = w.program, w.aliases
	}
	s.program.splits = append(s.program.splits, sp)
	return quote(sp.name)
}

// input is one value of the rows that a part hands over. It is null unless the filter, if any, holds.
type input struct{ value, filter *plan.Expr }

func (s *sqliteWriter) inputSQL(in input) string {
	if in.filter == nil {
		return s.value(in.value)
	}
	return "CASE WHEN " + s.condition(in.filter) + " THEN " + s.value(in.value) + " END"
}

// shapeFor says what to work out, and returns the values that this takes, each once.
func (sp *split) shapeFor(q *plan.Query, set []int, aggregates []*plan.Expr) (inputs []input) {
	use := func(value, filter *plan.Expr) groups.Input {
		i := slices.IndexFunc(inputs, func(in input) bool { return in.filter == filter && plan.Equal(in.value, value) })
		if i < 0 {
			i, inputs = len(inputs), append(inputs, input{value, filter})
		}
		if value.Type.Kind == types.Zoned {
			return groups.Input{Index: i, Compared: types.Instant}
		}
		return groups.Input{Index: i}
	}
	for _, key := range set {
		sp.shape.Keys = append(sp.shape.Keys, use(q.Keys[key], nil))
	}
	for _, e := range aggregates {
		aggregate := groups.Aggregate{Kind: kindOf(e), Mistake: func(message string) error { return syntax.Errorf(sp.plan.Source, e.At, "%s", message) }}
		switch {
		case len(e.Args) > 0:
			aggregate.Value, aggregate.By = use(e.Args[0], e.Rows.Filter), use(e.Args[len(e.Args)-1], e.Rows.Filter)
		case e.Rows.Filter != nil:
			aggregate.Value = use(&plan.Expr{Op: plan.Constant, Type: types.Of(types.Boolean), Value: true}, e.Rows.Filter)
		default:
			aggregate.Kind = groups.CountRows
		}
		sp.shape.Aggregates = append(sp.shape.Aggregates, aggregate)
	}
	return inputs
}

func (s *sqliteWriter) endsOf(scan *scan) string {
	axis, conditions := quote(scan.axis), []string{"1"}
	for _, bound := range scan.bounds {
		conditions = append(conditions, s.fill(template(bound), append([]string{axis}, each(bound.Args[1:], s.value)...)))
	}
	from := fmt.Sprintf("FROM %s.%s WHERE %s", quote(scan.Table.Database), quote(scan.Table.Name), strings.Join(conditions, " AND "))
	return fmt.Sprintf("SELECT (SELECT min(%s) %s), (SELECT max(%[1]s) %[2]s)", axis, from)
}

func (sp *split) source(helpers []*sqlite.Conn) sqlite.Source {
	env := sp.evaluator.Env
	gather := sync.OnceValues(func() ([]groups.Run, error) { return sp.gather(env.Context, helpers) })
	return sqlite.Source{Name: sp.name, Columns: len(sp.shape.Keys) + len(sp.shape.Aggregates), Open: func() (sqlite.Rows, error) {
		runs, err := gather()
		if err != nil {
			return nil, err
		}
		return groups.Merge(env.Context, sp.shape, runs, env.Memory/2)
	}}
}

// gather reads the parts side by side. A failure stops only the later ones, so the error is always that of the earliest row.
func (sp *split) gather(ctx context.Context, helpers []*sqlite.Conn) ([]groups.Run, error) {
	cuts, err := sp.cuts(helpers[0])
	if err != nil {
		return nil, err
	}
	var runs [parts][]groups.Run
	var errs [parts]error
	var running errgroup.Group
	running.SetLimit(runtime.GOMAXPROCS(0))
	for i := range parts {
		later, stopLater := context.WithCancel(ctx)
		defer stopLater()
		own := ctx
		running.Go(func() error {
			runs[i], errs[i] = sp.read(own, i, helpers[i], cuts[i], cuts[i+1])
			if errs[i] != nil {
				stopLater()
			}
			return nil
		})
		ctx = later
	}
	_ = running.Wait() // the errors are in errs
	return slices.Concat(runs[:]...), cmp.Or(errs[:]...)
}

// cuts divides the axis evenly. If another program has put more than whole numbers there, the first part has nearly all.
func (sp *split) cuts(conn *sqlite.Conn) (cuts [parts + 1]any, err error) {
	stmt, err := conn.Prepare(sp.ends)
	if err != nil {
		return cuts, err
	}
	defer stmt.Close()
	if _, err := stmt.Step(); err != nil {
		return cuts, err
	}
	low, high := stmt.Cell(0), stmt.Cell(1)
	for i := range cuts {
		cuts[i] = high.Value()
		if low.Class == sqlite.IntegerClass && high.Class == sqlite.IntegerClass && i < parts {
			cuts[i] = low.Int + int64(uint64(high.Int-low.Int)/parts)*int64(i)
		}
	}
	cuts[0] = low.Value()
	return cuts, nil
}

func (sp *split) read(ctx context.Context, part int, conn *sqlite.Conn, from, to any) ([]groups.Run, error) {
	defer conn.Watch(ctx)()
	defer conn.Shrink()
	program := sp.programs[part]
	program.parameters[0], program.parameters[1] = from, to
	sp.tables[part] = groups.NewTable(sp.shape, conn.Scratch(), sp.evaluator.Env.Memory/tableShare)
	defer func() { sp.tables[part] = nil }()
	stmt, err := program.Prepare(conn)
	if err != nil {
		return nil, err
	}
	defer stmt.Close()
	if _, err := stmt.Step(); err != nil {
		return nil, err
	}
	return sp.tables[part].Runs()
}
