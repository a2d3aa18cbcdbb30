package load

import (
	"context"
	"errors"

	"sluice/db/warehouse"
)

// Commit loads the request's files in one transaction. The same LoadID again
// returns the first result.
func Commit(ctx context.Context, writer *warehouse.Writer, request Request, observer Observer) (warehouse.Entry, error) {
	return warehouse.Entry{}, errors.ErrUnsupported
}
