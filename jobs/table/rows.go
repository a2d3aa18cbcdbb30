package table

import (
	"context"
	"slices"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/browse"
	"sluice/jobs/team/access"
)

// viewTimeout cuts off a search or sort that a person is waiting for.
const viewTimeout = time.Minute

func whileWaiting(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, viewTimeout, fault.New(fault.TooLarge,
		"This view takes more than a minute. Narrow its time range, index the column, or run a query"))
}

// Browse returns one page of a table's rows.
func (s *Service) Browse(ctx context.Context, actor access.Actor, database, name string, view browse.View) (browse.Page, error) {
	db, err := s.Open(ctx, actor, access.Read, database)
	if err != nil {
		return browse.Page{}, err
	}
	ctx, cancel := whileWaiting(ctx)
	defer cancel()
	return db.Browse(ctx, name, view)
}

// Timeline counts a view's rows by their time.
func (s *Service) Timeline(ctx context.Context, actor access.Actor, database, name string, view browse.View) ([]browse.Period, error) {
	db, err := s.Open(ctx, actor, access.Read, database)
	if err != nil {
		return nil, err
	}
	ctx, cancel := whileWaiting(ctx)
	defer cancel()
	return db.Timeline(ctx, name, view)
}

// Tail returns the rows that were loaded last, in the order of their loading.
func (s *Service) Tail(ctx context.Context, actor access.Actor, database, name string, count int) (record.Grid, error) {
	page, err := s.Browse(ctx, actor, database, name, browse.View{Limit: max(count, 1), Descending: true})
	if count < 1 {
		page.Rows = nil
	}
	slices.Reverse(page.Rows)
	return page.Grid, err
}

// Scan streams all rows of a view, as warehouse.Database.Scan does.
func (s *Service) Scan(ctx context.Context, actor access.Actor, database, name string, view browse.View, emit func(*record.Batch) error) error {
	db, err := s.Open(ctx, actor, access.Read, database)
	if err != nil {
		return err
	}
	return db.Scan(ctx, name, view, emit)
}

// Copy writes a consistent copy of a database's file, without its undo data, to a
// path that is not yet in use.
func (s *Service) Copy(ctx context.Context, actor access.Actor, database, path string) error {
	db, err := s.Open(ctx, actor, access.Read, database)
	if err != nil {
		return err
	}
	return db.Export(ctx, path)
}
