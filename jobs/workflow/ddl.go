package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice/db/fault"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow/dig"
)

// change is one step of a td_ddl> task.
type change struct {
	words string
	apply func(context.Context) error
}

// unlessGone passes over the error that there was nothing to drop.
func unlessGone(err error) error {
	if fault.KindOf(err) == fault.NotFound {
		return nil
	}
	return err
}

// prepareDDL orders the changes as Digdag does, whatever the order of the keys.
func (s *session) prepareDDL(step *dig.Step) action {
	if step.Command.Text != "" {
		step.Fail(step.Command.Errorf("%s takes no value; put lists such as create_tables: [a, b] beside it", step.Operator))
	}
	var changes []change
	for _, node := range step.Lists("drop_databases", "empty_databases") {
		name := s.database(step, node, access.Write)
		changes = append(changes, change{"drop database " + name,
			func(ctx context.Context) error { return unlessGone(s.Tables.DeleteDatabase(ctx, s.actor, name)) }})
	}
	for _, node := range step.Lists("create_databases", "empty_databases") {
		name := s.database(step, node, access.Create)
		changes = append(changes, change{"create database " + name,
			func(ctx context.Context) error { return s.Tables.EnsureDatabase(ctx, s.actor, name) }})
	}
	for _, node := range step.Lists("drop_tables", "empty_tables") {
		p := s.table(step, node)
		changes = append(changes, change{"drop table " + p.String(),
			func(ctx context.Context) error {
				return unlessGone(s.Tables.DeleteTable(ctx, s.actor, p.database, p.table))
			}})
	}
	for _, node := range step.Lists("create_tables", "empty_tables") {
		p := s.table(step, node)
		changes = append(changes, change{words: "create table " + p.String(),
			apply: func(ctx context.Context) error { return s.Tables.EnsureTable(ctx, s.actor, p.database, p.table, "") }})
	}
	for _, node := range step.Lists("rename_tables") {
		changes = append(changes, s.rename(step, node))
	}
	return action{do: func(ctx context.Context, task *running) error { return task.apply(ctx, changes) }}
}

func (s *session) rename(step *dig.Step, node *dig.Node) change {
	if node.Only("from", "to") != nil || len(node.Items) != 2 {
		step.Fail(node.Errorf("each item of rename_tables must be {from: OLD, to: NEW}"))
		return change{}
	}
	from, to := s.table(step, node.Member("from")), s.table(step, node.Member("to"))
	if from.database != to.database {
		step.Fail(node.Errorf("a table cannot be renamed into another database"))
	}
	return change{words: fmt.Sprintf("rename table %s to %s", from, to.table),
		apply: func(ctx context.Context) error {
			return s.Tables.Rename(ctx, s.actor, from.database, from.table, to.table, true)
		}}
}

// apply makes the changes that no earlier try has: a rename made twice would overwrite a table.
func (r *running) apply(ctx context.Context, changes []change) error {
	r.state.Changes = true
	made := slices.Clone(r.state.Steps)
	for _, c := range changes {
		if i := slices.Index(made, c.words); i >= 0 {
			made = slices.Delete(made, i, i+1)
			continue
		}
		r.logf("will %s", c.words)
		if err := c.apply(ctx); err != nil {
			return fmt.Errorf("%s: %w", c.words, err)
		}
		r.state.Steps = append(r.state.Steps, c.words)
		if err := errors.Join(r.save(ctx), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
