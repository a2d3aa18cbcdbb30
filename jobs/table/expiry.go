package table

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"sluice/db/record"
	"sluice/db/storage"
	"sluice/db/storage/browse"
	"sluice/jobs/team/access"
)

const expiryInterval = time.Hour

// Expiring counts the rows that some settings would remove at once.
func (s *Service) Expiring(ctx context.Context, actor access.Actor, database, name string, settings storage.TableSettings) (int64, error) {
	db, err := s.Open(ctx, actor, access.Read, database)
	if err != nil || settings.ExpireDays <= 0 {
		return 0, err
	}
	return db.Count(ctx, name, browse.View{Range: record.Range{End: settings.ExpiredBefore(s.Clock.Now())}})
}

// RunExpiry removes expired rows now and every hour, until ctx ends. It also
// opens each database, which then drops the undo data that is too old.
func (s *Service) RunExpiry(ctx context.Context) {
	for {
		if err := s.expire(ctx); err != nil && ctx.Err() == nil {
			slog.Error("remove expired rows", "error", err)
		}
		select {
		case <-s.Clock.After(expiryInterval):
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) expire(ctx context.Context) error {
	databases, err := s.Storage.Databases(ctx)
	for _, db := range databases {
		tables, listErr := s.Tables(ctx, access.Owner, db.Name)
		err = errors.Join(err, listErr)
		for _, table := range tables {
			if table.Settings.ExpireDays > 0 {
				err = errors.Join(err, s.change(ctx, access.Owner, db.Name, func(writer *storage.Writer) error { return writer.Expire(ctx, table.Name) }))
			}
		}
	}
	return err
}
