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

// read lends a function the rows of a table, or those of a view as the actor may see them.
func (s *Service) read(ctx context.Context, actor access.Actor, database, name string, f func(browse.Reader) error) error {
	db, err := s.Open(ctx, actor, access.Read, database)
	if err != nil {
		return err
	}
	return db.Read(ctx, name, mayRead(actor), f)
}

func mayRead(actor access.Actor) func(database string) error {
	return func(database string) error { return actor.May(access.Read, access.Database(database)) }
}

// Browse returns one page of a table's rows.
func (s *Service) Browse(ctx context.Context, actor access.Actor, database, name string, view browse.View) (page browse.Page, err error) {
	ctx, cancel := whileWaiting(ctx)
	defer cancel()
	err = s.read(ctx, actor, database, name, func(r browse.Reader) (err error) {
		page, err = r.Page(ctx, view)
		return err
	})
	return page, err
}

// Timeline counts a view's rows by their time.
func (s *Service) Timeline(ctx context.Context, actor access.Actor, database, name string, view browse.View) (periods []browse.Period, err error) {
	ctx, cancel := whileWaiting(ctx)
	defer cancel()
	err = s.read(ctx, actor, database, name, func(r browse.Reader) (err error) {
		periods, err = r.Timeline(ctx, view)
		return err
	})
	return periods, err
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

// Scan streams all rows of a view, as storage.Database.Scan does.
func (s *Service) Scan(ctx context.Context, actor access.Actor, database, name string, view browse.View, emit func(*record.Batch) error) error {
	return s.read(ctx, actor, database, name, func(r browse.Reader) error { return r.Scan(ctx, view, emit) })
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
