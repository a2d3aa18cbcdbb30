package warehouse

import (
	"context"

	"sluice/db/sqlite"
)

// CanWiden reports whether a load could make a long column a double, with every value still exact.
func (d *Database) CanWiden(ctx context.Context, table, column string) (bool, error) {
	if err := d.store.refuse("A dry run that widens a column"); err != nil {
		return false, err
	}
	return inspect(ctx, d, table, func(tx *transaction, _ description) bool {
		return tx.exactAsDouble("main."+sqlite.Quote(table), column)
	})
}
