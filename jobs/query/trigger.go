package query

import (
	"context"
	"slices"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/sql/plan"
	"sluice/db/sql/types"
	"sluice/db/storage"
	"sluice/db/storage/sandbox"
	"sluice/jobs/query/inputs"
	"sluice/jobs/team/access"
)

// Flow returns the tables that an order reads and writes, without running it. It
// leaves its own outputs out of its inputs, so that it never sets itself off.
// After a mistake in the SQL, the inputs are those found so far.
func (s *Service) Flow(ctx context.Context, actor access.Actor, order Order) (*inputs.Trigger, error) {
	flow := &inputs.Trigger{}
	if into := order.Into; into != nil {
		flow.Outputs = append(flow.Outputs, inputs.At(order.Database, into.Database, into.Table))
	}
	steps, mistake := order.steps()
	// made stands in for the tables that earlier statements will have created.
	made := map[storage.Place]*plan.Table{}
	for _, step := range steps {
		if step.Action != "" {
			flow.Outputs = append(flow.Outputs, storage.Input{Database: step.Database, Table: step.Table})
		}
		if step.query == nil || mistake != nil {
			continue
		}
		var read []storage.Input
		var checked *plan.Plan
		read, checked, mistake = inputs.Of(ctx, s.Storage, sandbox.Query{
			Database: order.Database, DatabaseToCome: order.Early, Parsed: step.reading(),
			MayRead: func(database string) error { return actor.May(access.Read, access.Database(database)) },
			Tables: func(database, name string) (*plan.Table, error) {
				return made[storage.Place{Database: database, Table: name}], nil
			},
		})
		flow.Inputs = append(flow.Inputs, read...)
		if mistake == nil && slices.Contains([]Action{CreateTable, CreateView, CreateDerived}, step.Action) {
			made[step.place(order.Database)] = StandIn(step.place(order.Database), checked)
		}
	}
	outputs := inputs.Places(order.Database, flow.Outputs)
	flow.Inputs = slices.DeleteFunc(flow.Inputs, func(input storage.Input) bool { return slices.Contains(outputs, input.Place(order.Database)) })
	return flow, mistake
}

// StandIn is an empty table with a query's columns, and a time.
func StandIn(place storage.Place, checked *plan.Plan) *plan.Table {
	table := &plan.Table{Database: place.Database, Name: place.Table, Rows: [][]types.Value{}}
	for _, column := range checked.Columns {
		table.Columns = append(table.Columns, plan.TableColumn{Name: column.Name, Type: column.Type})
	}
	if !slices.ContainsFunc(table.Columns, func(column plan.TableColumn) bool { return column.Name == "time" }) {
		table.Columns = append(table.Columns, plan.TableColumn{Name: "time", Type: types.Of(types.Bigint)})
	}
	return table
}

// triggerFor checks a query that is to run when its tables change. It first runs at their next change.
func (s *Service) triggerFor(ctx context.Context, actor access.Actor, saved Saved) (*inputs.Trigger, error) {
	if saved.Schedule.Cron != "" {
		return nil, fault.Field("schedule", "A query runs on a schedule or when its tables change, not both")
	}
	flow, err := s.Flow(ctx, actor, saved.Order)
	waits := saved.Early && s.Unloaded(ctx, saved.Database, flow.Inputs) != storage.Place{}
	if err != nil && !waits {
		return nil, fault.Field("query", "%w", err)
	}
	if len(flow.Inputs) == 0 {
		return nil, fault.Field("query", "It reads no table other than those it writes, so no change would ever run it")
	}
	for _, output := range inputs.Places(saved.Database, flow.Outputs) {
		if err := s.rules().CheckAcyclic(ctx, output, inputs.Places(saved.Database, flow.Inputs), saved.ID); err != nil {
			return nil, fault.Field("query", "%w", err)
		}
	}
	return flow, nil
}

// RunOnChange starts a saved query whose tables have changed, as whoever saved it. The
// job is stored together with the stamps that it is for, so each change runs it once.
func (s *Service) RunOnChange(ctx context.Context, q catalog.SavedQuery) (catalog.Job, error) {
	saved, trigger := savedOf(q), inputs.TriggerOf(q)
	for i, input := range trigger.Inputs {
		trigger.Inputs[i].Stamp = inputs.StampOf(s.Storage.Table(ctx, input.Place(q.Database)))
	}
	// A view may have come to read other tables. If the query no longer works, its job says why.
	if actor, err := s.Accounts.ByPrincipal(ctx, q.SavedBy); err == nil {
		flow, err := s.Flow(ctx, actor, saved.Order)
		if err == nil {
			trigger = flow
		}
		// It also follows a table that it has yet to find, so that it runs again when that comes.
		for _, input := range flow.Inputs {
			if !slices.Contains(inputs.Places(q.Database, trigger.Inputs), input.Place(q.Database)) {
				trigger.Inputs = append(trigger.Inputs, input)
			}
		}
	}
	saved.ScheduledAt = s.Clock.Now()
	return s.Queue.SubmitWith(saved.job(q.SavedBy), func(job *catalog.Job) error {
		return s.Catalog.CreateTriggeredJob(ctx, job, q, trigger.Encode())
	})
}
