package query

import (
	"context"
	"time"

	"sluice/db/sql/syntax"
	"sluice/db/storage/sandbox"
	"sluice/jobs/team/access"
)

// checkTime bounds a check, which is asked for as people type.
const checkTime = 3 * time.Second

// FindMistake returns the first mistake that shows in an order's SQL without running it. Of a script it
// checks the syntax, and the query of the first statement, since the others may read what that makes.
func (s *Service) FindMistake(ctx context.Context, actor access.Actor, order Order) error {
	statements, err := syntax.ParseScript(order.SQL, syntax.DialectOf(order.Engine))
	if err != nil || len(statements) == 0 {
		return err
	}
	query := statements[0].Query()
	if query == nil {
		return nil
	}
	statements[0].Body = query
	_, err = s.Storage.CheckQuery(ctx, sandbox.Query{
		Database: order.Database, Parsed: &statements[0], Timeout: checkTime,
		MayRead: func(database string) error { return actor.May(access.Read, access.Database(database)) },
	})
	return err
}
