package emit

import (
	"slices"
	"time"

	"sluice/db/sql/library"
	"sluice/db/sql/plan"
	"sluice/db/sql/types"
	"sluice/db/sqlite"
)

// This file has the cases in which SQLite can use a zoned column as it is stored: the
// zone's clock and then its offset. They spare a call of Go for each row.

// storedZoned returns the stored text of a zoned column, or "" for any other expression.
func (s *sqliteWriter) storedZoned(e *plan.Expr) string {
	if e.Op != plan.Reference || e.Type.Kind != types.Zoned {
		return ""
	}
	return s.raw[e.Column]
}

// onStoredZoned spells a call whose first argument is such a column, or returns "".
func (s *sqliteWriter) onStoredZoned(e *plan.Expr) string {
	if e.Op != plan.Call || len(e.Args) == 0 || s.storedZoned(e.Args[0]) == "" {
		return ""
	}
	stored, zone := s.storedZoned(e.Args[0]), types.Zone(e.Args[0].Type.Zone)
	switch {
	case e.Site.Name == library.StoredText:
		return stored
	case e.Site.Name == "cast" && e.Type.Kind == types.Date:
		return "substr(" + stored + ", 1, 10)"
	case !slices.Contains([]string{"=", "<>", "<", "<=", ">", ">=", "between", "is null"}, e.Site.Name):
		return ""
	}
	args := []string{stored}
	for _, arg := range e.Args[1:] {
		moment, constant := arg.Value.(time.Time)
		if !constant || nearChangeOfClocks(moment.In(zone)) {
			return ""
		}
		args = append(args, literal(types.StoredText(moment.In(zone))))
	}
	return s.fill(template(e), args)
}

// nearChangeOfClocks reports whether the zone's clocks may show an earlier moment as later than t, or the reverse.
func nearChangeOfClocks(t time.Time) bool {
	const day = 24 * time.Hour
	start, end := t.ZoneBounds()
	return !start.IsZero() && t.Sub(start) < day || !end.IsZero() && end.Sub(t) < day
}

// fromStoredZoned gives such a column the form of other zoned values.
func (s *sqliteWriter) fromStoredZoned(e *plan.Expr) string {
	zone := types.Zone(e.Type.Zone).String()
	return s.define(sqlite.Function{
		Quick: func(out, text []byte) ([]byte, bool) { return types.AppendStoredZoned(out, text, zone) },
		Call:  s.attempting(e.At, func(args []any) any { return types.ToSQLite(e.Type, types.FromSQLite(e.Type, args[0])) }),
	}, []string{s.storedZoned(e)})
}
