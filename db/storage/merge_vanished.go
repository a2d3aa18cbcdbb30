package storage

import (
	"context"
	"slices"

	"sluice/db/record"
	"sluice/db/sqlite"
)

// ownColumns returns the table's columns that the load's origin has filled before.
// An arriving row that lacks one has no value there any more. Other columns
// belong to someone else, so a merge without them leaves them alone.
func (l *Load) ownColumns() []string {
	return l.before.filledBy(l.plan.Origin)
}

// FilledBy returns the columns of a table that a merge from an origin sets, even if its rows lack them.
func (d *Database) FilledBy(ctx context.Context, table, origin string) ([]string, error) {
	t, err := d.describe(ctx, table)
	return t.filledBy(origin), err
}

func (t description) filledBy(origin string) (names []string) {
	for _, column := range t.Columns {
		if _, own := t.Filled[origin][column.Name]; own {
			names = append(names, column.Name)
		}
	}
	return names
}

// noteFilled records the columns that the load's origin has filled, and reports
// those of a merge that have vanished since its last rows.
func (l *Load) noteFilled(outcome Outcome) {
	if l.plan.Origin == "" || l.written == 0 {
		return
	}
	filled, declared := map[string]bool{}, setOf(outcome.Declared)
	if l.plan.Mode == record.Merge {
		for _, name := range l.ownColumns() {
			present := l.before.Filled[l.plan.Origin][name]
			if present && !l.arrived[name] && !declared[name] && (!outcome.Sparse || l.hasCleared(name)) {
				l.entry.Vanished = append(l.entry.Vanished, name)
			}
			filled[name] = present && !slices.Contains(l.entry.Vanished, name)
		}
	}
	for name := range l.arrived {
		filled[name] = true
	}
	l.table.Filled = l.table.Filled.with(l.plan.Origin, filled)
}

// hasCleared reports whether the merge has emptied a column in a row that had a value there.
func (l *Load) hasCleared(column string) bool {
	if l.kept != keptRows {
		return false
	}
	return l.number("SELECT 1 FROM "+l.keptSQL()+" k CROSS JOIN "+l.targetSQL()+" t ON t._rowid_ = k._rowid_ WHERE k."+sqlite.Quote(column)+" IS NOT NULL LIMIT 1") != 0
}

// fills has, for each origin, the columns that it has filled. Those that have vanished from it are false.
type fills map[string]map[string]bool

// with returns a copy in which an origin has other columns.
func (f fills) with(origin string, columns map[string]bool) fills {
	next := fills{origin: columns}
	for other, columns := range f {
		if other != origin {
			next[other] = columns
		}
	}
	return next
}

// renamed returns a copy in which a column has another name.
func (f fills) renamed(from, to string) fills {
	next := fills{}
	for origin, columns := range f {
		next[origin] = map[string]bool{}
		for name, present := range columns {
			if name == from {
				next[origin][to] = present
			} else if name != to {
				next[origin][name] = present
			}
		}
	}
	return next
}
