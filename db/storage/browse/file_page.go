package browse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
	"sluice/db/storage/value"
)

// Page has for a page's key the row beside it, so a deep page costs no more than the first.
func (f File) Page(_ context.Context, view View) (Page, error) {
	p := pager{fileSelection: f.selection(view), limit: view.pageRows()}
	page := p.page(view)
	return page, p.err
}

type pager struct {
	*fileSelection
	limit int
	// batch has the table's columns and then the row id.
	batch record.Batch
	// more is set if there are rows beyond the batch.
	more bool
}

func (p *pager) page(view View) Page {
	key := cmp.Or(view.After, view.Before)
	anchor, err := strconv.ParseInt(cmp.Or(key, "0"), pageKeyBase, 64)
	if err != nil {
		p.fail(badKey(key))
	}
	backward := view.After == "" && view.Before != ""
	descending := view.Descending != backward
	for range len(p.Columns) + 1 {
		p.batch.AddVector(record.Field{})
	}
	if key == "" {
		p.fetch("true", descending)
	} else {
		for _, condition := range p.beyond(anchor, descending) {
			p.fetch(condition, descending)
		}
		// The key is from before a replace, so start again.
		if p.err == nil && p.batch.Len() == 0 {
			p.batch.Reset()
			return p.page(View{Descending: view.Descending})
		}
	}
	if p.err != nil {
		return Page{}
	}

	page := Page{Grid: p.grid()}
	if p.more {
		page.Next = p.key(p.batch.Len() - 1)
	}
	if key != "" {
		page.Previous = p.key(0)
	}
	if backward {
		slices.Reverse(page.Rows)
		page.Next, page.Previous = page.Previous, page.Next
	}
	return page
}

// beyond returns conditions for the rows past the anchor, in order. Each can use
// an index, which their disjunction could not. Nulls are the lowest values.
func (p *pager) beyond(anchor int64, descending bool) []string {
	past := ">"
	if descending {
		past = "<"
	}
	from := fmt.Sprintf("FROM %s WHERE _rowid_ = %d", sqlite.Quote(p.Name), anchor)
	if p.number("SELECT 1 "+from) == 0 {
		return nil
	}
	later := fmt.Sprintf("_rowid_ %s %d", past, anchor)
	if p.sortKey == naming.RowID {
		return []string{later}
	}
	value := fmt.Sprintf("(SELECT %s %s)", p.sortKey, from)
	ties := fmt.Sprintf("%s IS %s AND %s", p.sortKey, value, later)
	rest := p.sortKey + past + value
	switch null := p.number("SELECT "+value+" IS NULL") != 0; {
	case null && descending:
		return []string{ties}
	case null:
		return []string{ties, p.sortKey + " IS NOT NULL"}
	case descending:
		return []string{ties, rest, p.sortKey + " IS NULL"}
	}
	return []string{ties, rest}
}

// fetch adds the rows that match a condition, until the page is full.
func (p *pager) fetch(condition string, descending bool) {
	if p.err != nil || p.more {
		return
	}
	stmt, err := p.conn.Prepare(fmt.Sprintf("%s LIMIT %d", p.rows(condition, descending), p.limit+1))
	p.err = err
	if err != nil {
		return
	}
	defer stmt.Close()
	for p.err = stmt.Bind(p.args...); p.err == nil; p.err = stmt.AppendRow(&p.batch, 0) {
		p.more, p.err = stmt.Step()
		if !p.more || p.batch.Len() == p.limit || len(p.batch.Data) >= maxPageBytes {
			return
		}
	}
}

func (p *pager) key(row int) string {
	return strconv.FormatInt(p.batch.Vectors[len(p.Columns)].Cells[row].Int(), pageKeyBase)
}

func (p *pager) grid() record.Grid {
	columns := p.Columns
	value.RestoreKinds(&p.batch, columns)
	grid := record.Grid{Columns: columns}
	for row := range p.batch.Len() {
		grid.Rows = append(grid.Rows, p.batch.Row(row)[:len(columns)])
	}
	return grid
}
