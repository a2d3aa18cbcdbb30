package transfer

import (
	"context"

	"sluice/db/catalog"
	"sluice/db/warehouse"
)

// Committed returns a load's entry in a database's ledger, if it took effect.
func (s *Service) Committed(ctx context.Context, database, loadID string) (warehouse.Entry, bool, error) {
	return s.committed(ctx, catalog.Work{Database: database, LoadID: loadID})
}
