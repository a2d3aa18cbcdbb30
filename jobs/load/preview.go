package load

import (
	"context"
	"errors"

	"sluice/db/warehouse"
)

// Preview takes the path of Commit and loads nothing. existing is the table
// that the load would go to, or nil.
func Preview(ctx context.Context, request Request, existing *warehouse.Table, rows int) (Sample, error) {
	return Sample{}, errors.ErrUnsupported
}
