package relational

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"sluice/connectors"
	"sluice/db/fault"
	"sluice/db/record"
)

// The keys of a cursor.
const (
	columnKey   = record.CursorColumn
	positionKey = record.CursorPosition
	// floorKey is how far back rows were remembered, which a raised lookback must not pass.
	floorKey = record.CursorOverlap
	// identityKey keeps the columns by which rows were remembered, in case the table's key changes.
	identityKey = "known_by"
	// layoutKey is plan.layout.
	layoutKey = "layout"
)

// increment follows one column from a run's cursor to the next.
type increment struct {
	column string
	index  int
	// identity is the columns that tell a loaded row, or none for all its values.
	identity []string
	// order is the SQL that sorts the rows, if any does.
	order []string
	// keysRepeat says that a key may be in several rows.
	keysRepeat bool
	merges     bool
	nulls      int64
	follower
}

// selection is a WHERE clause and its arguments. The zero value selects every row.
type selection struct {
	clause string
	args   []string
}

// follower is how a cursor moves along one type of column.
type follower interface {
	// where selects the rows to read, given the column's quoted name.
	where(dialect Dialect, column string) selection
	advance(value []byte)
	// finish writes the new position, after which where is that of the next run.
	finish(cursor record.Cursor) *connectors.Overlap
}

func subquery(sql string) string { return "SELECT * FROM (\n" + sql + "\n) AS source" }

func (f *fetch) planIncrement(p plan) (_ *increment, err error) {
	columns, primary, key, followed := p.columns, p.primary, p.key, p.followed
	i := &increment{column: followed[0], index: indexOf(columns, followed[0]), merges: p.layout != ""}
	if len(key) > 0 {
		i.identity = slices.Compact(slices.Sorted(slices.Values(slices.Concat(key, followed))))
	}
	if err := i.resume(p.cursor, columns); err != nil {
		return nil, err
	}
	// Where a key may come twice, a merge must meet its newest version last.
	mergesOnOthers := len(f.run.MergeKeys) > 0 && !slices.EqualFunc(f.run.MergeKeys, primary, strings.EqualFold)
	i.keysRepeat = len(key) == 0 || !slices.Equal(key, primary) || mergesOnOthers
	if order := f.run.Options[orderOption]; order != "" {
		i.order = []string{order}
	} else if i.keysRepeat {
		for _, name := range followed {
			i.order = append(i.order, f.quote(name))
		}
	}
	switch kind := columns[i.index].Kind; {
	case kind == Text:
		i.order = slices.Compact(slices.Insert(i.order, 0, f.quote(i.column)))
		i.follower = newTextFollower(f.run, p, i.column, slices.Equal(primary, followed[:1]))
	case kind.whole(), kind == Timestamp, kind == Date:
		i.follower, err = newScaleFollower(f.run, p.cursor, i.column, kind)
	default:
		err = fault.Field(columnsOption, "%s is not an integer, a timestamp, a date or plain text, so a cursor cannot follow it", i.column)
	}
	return i, err
}

// resume keeps to what the cursor was made with.
func (i *increment) resume(cursor record.Cursor, columns []Column) error {
	was, found := cursor[columnKey]
	if !found {
		return nil
	}
	if was != i.column {
		return fault.Field(columnsOption, "the cursor follows %s, not %s; reset the cursor, or name %[1]s again", was, i.column)
	}
	i.identity = strings.FieldsFunc(cursor[identityKey], func(r rune) bool { return r == ',' })
	for _, name := range i.identity {
		if indexOf(columns, name) < 0 {
			return fault.New(fault.Invalid, "loaded rows are known by the column %s, which the result no longer has; select it again, or reset the cursor", name)
		}
	}
	return nil
}

// narrow returns the statement for some rows. It sorts on the outside, since MariaDB drops the order of a subquery.
func (i *increment) narrow(all string, rows selection) string {
	clauses := rows.clause
	if len(i.order) > 0 {
		clauses += " ORDER BY " + strings.Join(i.order, ", ")
	}
	if clauses == "" {
		return all
	}
	return subquery(all) + clauses
}

func (i *increment) see(row [][]byte) {
	if value := row[i.index]; value != nil {
		i.advance(value)
	} else {
		i.nulls++
	}
}

// tellLimits says which edits a run cannot tell from old rows, or from new ones.
func (i *increment) tellLimits(job connectors.Job) {
	if len(i.identity) == 0 {
		job.Log(fault.Notef("No key is known, so rows are told apart by all their values, and one that is edited while runs still reread it stops the run").
			WithRemedy(fault.Choose("Name the key, and reset the cursor", "in."+keyOption)))
	} else {
		job.Logf("Rows are known by %s. An edit to other columns alone is loaded only by a merge, and only while runs still reread the row", strings.Join(i.identity, ", "))
	}
	if i.nulls > 0 {
		job.Logf("Rows whose %s is NULL (%s) are read by every run, and loaded once", i.column, humanize.Comma(i.nulls))
	}
}

func (i *increment) result() (record.Cursor, *connectors.Overlap) {
	cursor := record.Cursor{columnKey: i.column}
	if len(i.identity) > 0 {
		cursor[identityKey] = strings.Join(i.identity, ",")
	}
	overlap := i.finish(cursor)
	overlap.Key, overlap.InOrder, overlap.ForGood = i.identity, i.keysRepeat, true
	return cursor, overlap
}

func (k Kind) whole() bool { return k == Integer || k == WideInteger }

func indexOf(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
}

// find returns an option's names as the result spells them.
func find(columns []Column, option string, names []string) ([]string, error) {
	var found, known []string
	for _, column := range columns {
		known = append(known, column.Name)
	}
	for _, name := range names {
		at := slices.Index(known, name)
		if at < 0 {
			at = slices.IndexFunc(known, func(other string) bool { return strings.EqualFold(other, name) })
		}
		if at < 0 {
			return nil, fault.Field(option, "%q is not among the selected columns%s", name, fault.Suggest(name, known))
		}
		if slices.Contains(known[at+1:], known[at]) {
			return nil, fault.Field(option, "two columns are named %s; rename one with AS", name)
		}
		found = append(found, known[at])
	}
	return found, nil
}
