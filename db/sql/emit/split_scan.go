package emit

import (
	"slices"

	"sluice/db/sql/groups"
	"sluice/db/sql/plan"
	"sluice/db/sql/types"
)

// This file decides which queries are split: those that aggregate the rows of one large table,
// perhaps through subqueries that only filter and select, unless an index spares SQLite most of the work.

// maxInputs is well within the arguments that SQLite lets a function have.
const maxInputs = 500

// mergeable has the aggregates whose results over parts of the rows give that over all.
var mergeable = map[string]groups.Kind{
	"count": groups.Count, "approx_distinct": groups.CountDistinct, "sum": groups.Sum, "avg": groups.Average,
	"min": groups.Least, "min_by": groups.Least, "bool_and": groups.Least,
	"max": groups.Greatest, "max_by": groups.Greatest, "bool_or": groups.Greatest,
}

// scan is how a query reaches its one table.
type scan struct {
	*plan.Scan
	// selected has what each column of the subqueries in between stands for.
	selected map[*plan.Column]*plan.Expr
	// conditions must all hold for a row.
	conditions []*plan.Expr
	// axis is the column whose ranges are the parts: an indexed one that the bounds compare with constants, or else the row id.
	axis   string
	bounds []*plan.Expr
}

func (s *sqliteWriter) splits(q *plan.Query) bool {
	if s.splitFrom == 0 || q.Sets == nil {
		return false
	}
	if _, considered := s.scans[q]; !considered {
		s.scans[q] = scanToSplit(q, s.splitFrom)
	}
	return s.scans[q] != nil
}

func scanToSplit(q *plan.Query, leastRows int64) *scan {
	s := &scan{selected: map[*plan.Column]*plan.Expr{}}
	aggregates := aggregatesOf(q)
	switch {
	case len(q.Keys)+2*len(aggregates) > maxInputs, slices.ContainsFunc(q.Sets, func(set []int) bool { return len(set)+len(aggregates) == 0 }):
		return nil
	case !s.follow(q) || s.Table.RowID == "" || s.Table.Size < leastRows:
		return nil
	case !s.ownRowOnly(q.Keys...) || !s.ownRowOnly(aggregates...):
		return nil
	case slices.ContainsFunc(aggregates, func(e *plan.Expr) bool { return kindOf(e) == 0 }):
		return nil
	}
	s.chooseAxis()
	if s.indexServes(q, aggregates) {
		return nil
	}
	return s
}

// follow goes down to the table, and reports whether each row on the way is made from one row of it alone.
func (s *scan) follow(q *plan.Query) bool {
	switch from := q.From.(type) {
	case *plan.Scan:
		s.Scan = from
	case *plan.Derived:
		inner := queryOf(from)
		plain := inner != nil && inner.With == nil && inner.Sets == nil && !inner.Distinct && inner.OrderBy == nil && inner.Limit == nil && inner.Offset == 0
		if !plain || !s.follow(inner) || !s.ownRowOnly(inner.Outputs...) {
			return false
		}
		for i, column := range from.Columns {
			s.selected[column] = inner.Outputs[i]
		}
	default:
		return false
	}
	s.require(q.Filter)
	return s.ownRowOnly(q.Filter)
}

func (s *scan) require(condition *plan.Expr) {
	switch {
	case condition == nil:
	case condition.Op == plan.And:
		for _, operand := range condition.Args {
			s.require(operand)
		}
	default:
		s.conditions = append(s.conditions, condition)
	}
}

// ownRowOnly reports whether expressions depend on nothing but the table's row.
func (s *scan) ownRowOnly(all ...*plan.Expr) bool {
	reachesOut := func(e *plan.Expr) bool {
		outer := e.Op == plan.Reference && s.selected[e.Column] == nil && !slices.Contains(s.Columns, e.Column)
		return outer || e.Query != nil || e.Op == plan.Windowed || e.Site != nil && e.Site.Volatile
	}
	return !slices.ContainsFunc(all, func(e *plan.Expr) bool { return e.Find(reachesOut) != nil })
}

// indexed returns the name of the indexed column that an expression is, or "".
func (s *scan) indexed(e *plan.Expr) string {
	if e.Op != plan.Reference {
		return ""
	}
	if inner := s.selected[e.Column]; inner != nil {
		return s.indexed(inner)
	}
	if column := s.Table.Columns[slices.Index(s.Columns, e.Column)]; column.Indexed {
		return column.Name
	}
	return ""
}

func (s *scan) isIndexed(e *plan.Expr) bool { return s.indexed(e) != "" }

func (s *scan) chooseAxis() {
	varies := func(e *plan.Expr) bool { return e.Op != plan.Constant }
	s.axis = s.Table.RowID
	for _, e := range s.conditions {
		if e.Op != plan.Call || !slices.Contains([]string{"<", "<=", ">", ">=", "between"}, e.Site.Name) {
			continue
		}
		column := s.indexed(e.Args[0])
		if column != "" && e.Args[0].Type.Kind == types.Bigint && !slices.ContainsFunc(e.Args[1:], varies) && (s.bounds == nil || column == s.axis) {
			s.axis, s.bounds = column, append(s.bounds, e)
		}
	}
}

// indexServes reports whether SQLite may find the rows, the groups or the whole answer in an index that the parts would not use.
func (s *scan) indexServes(q *plan.Query, aggregates []*plan.Expr) bool {
	searches := func(e *plan.Expr) bool {
		return e.Op == plan.Call && e.Type.Kind == types.Boolean && !slices.Contains(s.bounds, e) && slices.ContainsFunc(e.Args, s.isIndexed)
	}
	needsRows := func(e *plan.Expr) bool {
		countsAll := len(e.Args) == 0 && len(s.conditions) == len(s.bounds)
		atAnEnd := (e.Site.Name == "min" || e.Site.Name == "max") && s.isIndexed(e.Args[0])
		return e.Rows.Filter != nil || !countsAll && !atAnEnd
	}
	return slices.ContainsFunc(s.conditions, func(e *plan.Expr) bool { return e.Find(searches) != nil }) ||
		slices.ContainsFunc(q.Keys, s.isIndexed) ||
		len(q.Keys) == 0 && !slices.ContainsFunc(aggregates, needsRows)
}

// kindOf returns 0 for an aggregate that cannot be split.
func kindOf(e *plan.Expr) groups.Kind {
	kind := mergeable[e.Site.Name]
	switch {
	case e.Rows.OrderBy != nil, len(e.Args) > 2, kind == groups.CountDistinct && len(e.Args) > 1:
		return 0
	case kind == groups.Least || kind == groups.Greatest:
		// Arrays and rows do not sort in the form that SQLite has them in.
		if e.Args[len(e.Args)-1].Type.Kind.IsComposite() {
			return 0
		}
	case e.Rows.Distinct && kind == groups.Count:
		return groups.CountDistinct
	case e.Rows.Distinct:
		return 0
	}
	return kind
}
