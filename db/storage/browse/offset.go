package browse

import (
	"cmp"
	"fmt"
	"strconv"

	"sluice/db/fault"
	"sluice/db/record"
)

// maxSkippedRows bounds paging by offset, which sorts all the rows that it skips.
const maxSkippedRows = 100_000

// pageByOffset is for rows without ids. A page's key is the number of rows before its
// edge. read runs the view's query with a clause at its end.
func pageByOffset(view View, columns []record.Column, read func(clause string, emit func(*record.Batch) error) error) (Page, error) {
	key, limit := cmp.Or(view.After, view.Before, "0"), view.pageRows()
	edge, err := strconv.ParseUint(key, pageKeyBase, 31)
	if err != nil {
		return Page{}, badKey(key)
	}
	skipped := int(edge)
	if view.After == "" {
		skipped = max(skipped-limit, 0)
	}
	if skipped > maxSkippedRows {
		return Page{}, fault.New(fault.TooLarge, "Paging on Trino and in views ends after %d rows. Filter the rows, or export them", maxSkippedRows)
	}
	page, size := Page{Grid: record.Grid{Columns: columns}}, 0
	if skipped > 0 {
		page.Previous = strconv.FormatInt(int64(skipped), pageKeyBase)
	}
	err = read(fmt.Sprintf(" OFFSET %d LIMIT %d", skipped, limit+1), func(batch *record.Batch) error {
		for row := range batch.Len() {
			if len(page.Rows) == limit || size >= maxPageBytes {
				page.Next = strconv.FormatInt(int64(skipped+len(page.Rows)), pageKeyBase)
				break
			}
			page.Rows = append(page.Rows, batch.Row(row))
		}
		size += len(batch.Data)
		return nil
	})
	return page, err
}

// direction has nulls as the lowest values, as they are in a table in a file.
func direction(view View) string {
	if view.Descending {
		return " DESC NULLS LAST"
	}
	return " NULLS FIRST"
}
