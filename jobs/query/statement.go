package query

import (
	"context"
	"errors"
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sql/plan"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
	"sluice/db/storage"
	"sluice/db/storage/naming"
	"sluice/db/trino"
	"sluice/jobs/load"
	"sluice/jobs/team/access"
)

// statement is one that writes, under way. In a dry run it makes the same
// checks, leaves the rows concerned as the job's result, and commits nothing.
type statement struct {
	*Service
	step
	e *execution
	// target is what has the name now, if Effect.Existed.
	target storage.Table
	effect Effect
}

func (s *Service) write(ctx context.Context, e *execution, step step) (Effect, error) {
	w := &statement{Service: s, step: step, e: e, effect: Effect{Action: step.Action, Place: step.place(e.Database)}}
	if err := w.findTarget(ctx); err != nil {
		return w.effect, err
	}
	if err := s.storeNothing(e); err != nil {
		return w.effect, err
	}
	var err error
	switch body := step.Body.(type) {
	case *syntax.CreateTable:
		err = w.createTable(ctx, body)
	case *syntax.CreateView:
		err = w.define(ctx, body)
	case *syntax.Insert:
		err = w.insert(ctx, body)
	case *syntax.Delete:
		err = w.deleteRows(ctx)
	case *syntax.Drop:
		err = w.drop(ctx, body)
	case *syntax.Refresh:
		err = w.refresh(ctx)
	}
	return w.effect, err
}

func (w *statement) findTarget(ctx context.Context) error {
	place := w.effect.Place
	if err := w.e.admit(place.Database); err != nil {
		return err
	}
	db, err := w.Storage.Database(ctx, place.Database)
	if err != nil {
		return err
	}
	w.target, err = db.Table(ctx, place.Table)
	if fault.KindOf(err) == fault.NotFound {
		return nil
	}
	w.effect.Existed, w.effect.WasView, w.effect.RowsBefore = true, w.target.IsView(), w.target.Rows
	return err
}

func (w *statement) errorf(format string, args ...any) error {
	return syntax.Errorf(w.Source, w.Span, format, args...)
}

func (w *statement) author() storage.Author {
	return storage.Author{LoadID: w.loadID(w.e.LoadID), JobID: w.e.ID}
}

// Nouns for what a name can stand for.
const (
	aTable   = "a table"
	aView    = "a view"
	aDerived = "a derived table"
)

func nounOf(table storage.Table) string {
	switch {
	case table.IsView():
		return aView
	case table.IsDerived():
		return aDerived
	}
	return aTable
}

// require refuses a name that is missing, or stands for another kind of thing.
func (w *statement) require(nouns ...string) error {
	if !w.effect.Existed {
		return w.errorf("there is no table %s", w.effect.Place)
	}
	if noun := nounOf(w.target); !slices.Contains(nouns, noun) {
		return w.errorf("%s is %s, and this statement is for %s", w.effect.Place, noun, nouns[0])
	}
	return nil
}

// checkName decides about a name that a CREATE is to give to a kind of thing.
func (w *statement) checkName(noun string, orReplace, ifNotExists bool) error {
	switch {
	case orReplace && ifNotExists:
		return w.errorf("OR REPLACE and IF NOT EXISTS cannot go together")
	case !w.effect.Existed:
		return naming.Check("table", w.Table)
	case ifNotExists:
		w.effect.Skipped = true
		return nil
	case !orReplace:
		return w.errorf("%s already exists; CREATE OR REPLACE takes its place", w.effect.Place)
	}
	return w.require(noun)
}

func (w *statement) createTable(ctx context.Context, create *syntax.CreateTable) error {
	if err := w.checkName(aTable, create.OrReplace, create.IfNotExists); err != nil || w.effect.Skipped {
		return err
	}
	if len(create.Properties) > 0 {
		w.e.Logf("The properties after WITH say how other engines lay a table out, and are not used here")
	}
	if create.Query == nil {
		if err := w.declareColumns(create.Columns); err != nil {
			return err
		}
		return w.commit(ctx, load.Request{Output: load.Output{Mode: record.Replace}}, create.OrReplace)
	}
	checked, err := w.Storage.CheckQuery(ctx, w.e.query(w.step))
	if err != nil {
		return err
	}
	if create.Columns != nil && len(create.Columns) != len(checked.Columns) {
		return w.errorf("%d columns are named, but the query has %d", len(create.Columns), len(checked.Columns))
	}
	if create.NoData {
		err = w.storeEmpty(w.e, columnsOf(checked))
	} else {
		err = w.spool(ctx, w.e, w.e.query(w.step))
	}
	if err != nil {
		return err
	}
	for i, column := range create.Columns {
		w.e.report.Columns[i].Name = column.Name
	}
	return w.commit(ctx, load.Request{Output: replacing(checked)}, create.OrReplace)
}

// declareColumns makes the result that of a query with the given columns and no rows.
func (w *statement) declareColumns(definitions []syntax.ColumnDefinition) error {
	var columns []record.Column
	for _, definition := range definitions {
		declared, err := types.Named(definition.Type)
		if err == nil && definition.NotNull {
			err = errors.New("NOT NULL is not supported; a check on the table does that")
		}
		if err != nil {
			return syntax.Errorf(w.Source, definition.Span, "%s", err)
		}
		columns = append(columns, record.Column{Name: definition.Name, Type: declared.Stored()})
	}
	return w.storeEmpty(w.e, columns)
}

// replacing has a new table keep its timestamps in the zone that the query's have, so that they fall on the same days.
func replacing(checked *plan.Plan) load.Output {
	output := load.Output{Mode: record.Replace}
	for _, column := range checked.Columns {
		if _, err := record.Zone(column.Type.Zone); err == nil && output.DefaultTimezone == "" {
			output.DefaultTimezone = column.Type.Zone
		}
	}
	return output
}

// commit loads the job's result into the statement's table.
func (w *statement) commit(ctx context.Context, request load.Request, mayExist bool) error {
	w.effect.Rows = w.e.report.Rows
	if w.e.order.DryRun {
		return nil
	}
	if !mayExist {
		request.Rules = []load.Rule{w.refuseExisting}
	}
	request.LoadID, request.Table = w.author().LoadID, w.Table
	entry, err := w.loadResult(ctx, w.e, load.Place{Database: w.effect.Place.Database, TableID: w.target.ID}, request)
	w.effect.RowsBefore = entry.RowsBefore
	return err
}

// refuseExisting is for a table that another job has made while this one ran its query.
func (w *statement) refuseExisting(_ context.Context, c *load.Case) (*load.Risk, error) {
	if c.Table != nil {
		return nil, fault.New(fault.Conflict, "Table '%s' already exists", w.effect.Place)
	}
	return nil, nil //nolint:nilnil // no risk
}

// change runs a function with the database's writer.
func (w *statement) change(ctx context.Context, apply func(*storage.Writer) error) error {
	w.e.publish()
	return w.Loader.WithWriter(ctx, w.effect.Place.Database, w.e, apply)
}

func (w *statement) deleteRows(ctx context.Context) error {
	if err := w.require(aTable); err != nil {
		return err
	}
	query := w.e.query(w.step)
	if !w.e.order.DryRun {
		query.Parsed = &w.Statement
		w.e.publish()
		entry, err := w.Loader.DeleteRows(ctx, w.effect.Place.Database, w.author(), query, w.e)
		w.effect.Rows, w.effect.RowsBefore = entry.Counts.Deleted, entry.RowsBefore
		return err
	}
	db, err := w.Storage.Database(ctx, w.effect.Place.Database)
	if err != nil {
		return err
	}
	if db.InTrino() {
		return trino.Unsupported("Deleting rows with SQL", db.Name())
	}
	err = w.spool(ctx, w.e, query)
	w.effect.Rows = w.e.report.Rows
	return err
}

func (w *statement) drop(ctx context.Context, drop *syntax.Drop) error {
	if drop.IfExists && !w.effect.Existed {
		w.effect.Skipped = true
		return nil
	}
	nouns := []string{aTable, aDerived}
	if drop.Materialized {
		nouns = []string{aDerived}
	} else if drop.View {
		nouns = []string{aView}
	}
	if err := w.require(nouns...); err != nil {
		return err
	}
	var err error
	w.effect.Breaks, err = w.breaks(ctx, w.e.actor, w.effect.Place)
	if err != nil || w.e.order.DryRun {
		return err
	}
	return w.change(ctx, func(writer *storage.Writer) error { return writer.Drop(ctx, w.author(), w.Table) })
}

func (s *Service) breaks(ctx context.Context, actor access.Actor, place storage.Place) ([]string, error) {
	if s.Breaks == nil {
		return nil, nil
	}
	return s.Breaks(ctx, actor, place)
}
