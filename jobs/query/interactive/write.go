package interactive

import (
	"cmp"
	"context"
	"errors"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
	"sluice/jobs/query"
	"sluice/jobs/query/metadata"
)

// write runs a statement as a job, and waits for it.
func (e *execution) write(ctx context.Context, parsed syntax.Statement, args arguments) (Outcome, error) {
	action, target := describeWrite(parsed)
	if action == "" {
		return Outcome{}, fault.New(fault.Invalid, "a prepared statement cannot run another")
	}
	if e.session.InTransaction {
		return Outcome{}, fault.New(fault.Invalid, "a statement that writes is committed at once, so it cannot be part of a transaction; turn on autocommit")
	}
	order := query.Order{Database: cmp.Or(e.session.Database, target.Database)}
	if order.Database == "" {
		return Outcome{}, errNoDatabase
	}
	values := make([]string, len(args.values))
	for i, value := range args.values {
		values[i] = args.in.Text(value)
	}
	sql, err := parsed.Bind(values)
	if err != nil {
		return Outcome{}, err
	}
	order.SQL = sql
	job, err := e.queries.Issue(ctx, e.actor, order)
	if err != nil {
		return Outcome{}, err
	}
	ended, err := e.queries.Queue.Await(ctx, job.ID)
	if ctx.Err() != nil {
		_, err = e.queries.Queue.Kill(context.WithoutCancel(ctx), job.ID)
		return Outcome{}, errors.Join(context.Cause(ctx), err)
	}
	if err != nil {
		return Outcome{}, err
	}
	if ended.Status != catalog.Success {
		return Outcome{}, fault.New(fault.Invalid, "%s (job %d)", cmp.Or(ended.Error, "the statement was stopped"), job.ID)
	}
	var rows int64
	for _, effect := range query.ReportOf(ended).Effects {
		rows += effect.Rows
	}
	count := metadata.Listing("rows bigint")
	count.Rows = append(count.Rows, []types.Value{rows})
	return Outcome{Action: action, Rows: &rows}, e.list(ctx, count, nil, nil)
}

// describeWrite returns no action for a statement that does not write.
func describeWrite(parsed syntax.Statement) (action string, target syntax.TableName) {
	switch body := parsed.Body.(type) {
	case *syntax.CreateTable:
		return "CREATE TABLE", body.Name
	case *syntax.CreateView:
		return "CREATE VIEW", body.Name
	case *syntax.Insert:
		return "INSERT", body.Name
	case *syntax.Delete:
		return "DELETE", body.Name
	case *syntax.Drop:
		if body.View {
			return "DROP VIEW", body.Name
		}
		return "DROP TABLE", body.Name
	case *syntax.Refresh:
		return "REFRESH MATERIALIZED VIEW", body.Name
	}
	return "", target
}
