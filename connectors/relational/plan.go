package relational

import (
	"context"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"sluice/connectors"
	"sluice/db/fault"
	"sluice/db/record"
)

// plan is what a run finds out before it reads rows.
type plan struct {
	columns []Column
	// primary is the table's key if it is selected, and key the one that rows are known by.
	primary, key []string
	// followed is empty if the run reads every row.
	followed []string
	// layout sums up all of the above, where a change of it makes a merge start over.
	layout string
	// cursor is the run's, or nil if it starts over.
	cursor   record.Cursor
	reshaped bool
	// catchesUp says that the cursor has gone back to where the source began.
	catchesUp bool
}

func (p plan) catchingUp() plan {
	p.cursor, p.catchesUp = startOf(p.cursor), true
	return p
}

func (f *fetch) plan(ctx context.Context, sql string) (plan, error) {
	values := f.run.Options
	p := plan{cursor: f.run.Cursor}
	if !values.Bool(connectors.Incremental) && !f.run.Merges {
		return p, nil
	}
	var table structure
	var err error
	if values[tableOption] != "" {
		if _, err = each(ctx, f.session, table.add, f.Catalog.OneTable, values[schemaOption], values[tableOption]); err != nil {
			return p, err
		}
	} else if !values.Bool(connectors.Incremental) {
		return p, nil
	}
	if p.columns, err = each(ctx, f.session, func([]string) {}, subquery(sql)+" LIMIT 0"); err != nil {
		return p, err
	}
	p.primary, _ = find(p.columns, keyOption, table.primary) // A key that is not selected is of no use.
	if p.key, err = find(p.columns, keyOption, values.List(keyOption)); err != nil {
		return p, err
	}
	if len(p.key) == 0 {
		p.key = p.primary
	}
	return p, f.chooseFollowed(&p, table)
}

// chooseFollowed settles which columns the run follows, and from which cursor.
func (f *fetch) chooseFollowed(p *plan, table structure) (err error) {
	if p.followed, err = find(p.columns, columnsOption, f.run.Options.List(columnsOption)); err != nil {
		return err
	}
	unchosen := f.run.Options.Bool(connectors.Incremental) && len(p.followed) == 0
	merges := f.run.Merges && len(p.key)+len(f.run.MergeKeys) > 0
	earlier, resumed := p.cursor[columnKey]
	switch {
	case !unchosen:
	case resumed && (!merges || p.cursor[layoutKey] == ""):
		// The source has been following this column, and so goes on meaning the same.
		p.followed, err = find(p.columns, columnsOption, []string{earlier})
		return err
	case merges && indexOf(p.columns, table.lastChange()) >= 0:
		p.followed = []string{table.lastChange()}
	case merges:
		f.run.Log(fault.Notef("No column holds the time of last change, so every row is read and those that differ are merged").
			WithRemedy(fault.Choose("Name a column to follow", "in."+columnsOption)))
	case len(p.primary) == 1 && p.columns[indexOf(p.columns, p.primary[0])].Kind.whole():
		p.followed = p.primary
	default:
		return fault.Field(columnsOption, "this is required, since no integer primary key is among the columns; name one that grows, such as updated_at")
	}
	if !merges {
		return nil
	}
	// A new or altered column changes rows without touching their time of last change.
	p.layout = p.sum()
	if was := p.cursor[layoutKey]; was != "" && was != p.layout {
		f.run.Logf("The table's columns, its key or the column to follow have changed, so every row is read again")
		p.cursor, p.reshaped = nil, true
	}
	return nil
}

// sum is stored in cursors, so a change to it has every merging source read its table again.
func (p *plan) sum() string {
	hash := xxh3.New()
	for _, column := range p.columns {
		_, _ = fmt.Fprintf(hash, "%q %q %q,", column.Name, declared[column.Kind], column.Origin)
	}
	_, _ = fmt.Fprintf(hash, "%q %q", slices.Sorted(slices.Values(p.key)), p.followed)
	return fmt.Sprintf("%016x", hash.Sum64())
}
