package query

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sql/plan"
	"sluice/db/sql/syntax"
	"sluice/db/storage"
	"sluice/db/storage/sandbox"
	"sluice/jobs"
	"sluice/jobs/load"
	"sluice/jobs/query/inputs"
	"sluice/jobs/team/access"
)

func (s *Service) rules() inputs.Rules { return inputs.Rules{Catalog: s.Catalog, Storage: s.Storage} }

// define makes a view or a derived table. Bare names in its query are found in its own database.
func (w *statement) define(ctx context.Context, create *syntax.CreateView) error {
	noun := aView
	if create.Materialized {
		noun = aDerived
	}
	if err := w.checkName(noun, create.OrReplace, create.IfNotExists); err != nil || w.effect.Skipped {
		return err
	}
	if w.Dialect != syntax.Trino {
		return w.errorf("%s is kept in Trino's dialect, so define it with that engine", noun)
	}
	query := w.e.query(w.step)
	query.Database = w.effect.Place.Database
	definition := storage.Definition{
		SQL: w.Text(create.Query), Materialized: create.Materialized, AuthorID: w.e.Owner.UserID, AuthorIsLocal: w.e.Owner.Local,
	}
	checked, err := w.checkDefinition(ctx, w.effect.Place, &definition, query)
	if err != nil {
		return err
	}
	if w.Parameters > 0 {
		return w.errorf("%s cannot have a ? in its query", noun)
	}
	if err := checkViewColumns(checked); err != nil && !create.Materialized {
		return w.errorf("%s", err)
	}
	if create.Materialized || w.e.order.DryRun {
		if err := w.spool(ctx, w.e, query); err != nil {
			return err
		}
		return w.commit(ctx, load.Request{Output: replacing(checked), Definition: &definition}, create.OrReplace)
	}
	return w.change(ctx, func(writer *storage.Writer) error {
		return writer.DefineView(ctx, w.author(), w.Table, definition, columnsOf(checked))
	})
}

// checkViewColumns refuses columns of one name. A table tells them apart with a suffix, but a view has only their names.
func checkViewColumns(checked *plan.Plan) error {
	var names []string
	for _, column := range checked.Columns {
		name := strings.ToLower(column.Name)
		if slices.Contains(names, name) {
			return fault.New(fault.Invalid, "two columns are named %s; give one another name with AS", name)
		}
		names = append(names, name)
	}
	return nil
}

// checkDefinition checks a definition's query, and gives it the inputs that the query has now.
func (s *Service) checkDefinition(ctx context.Context, place storage.Place, definition *storage.Definition, query sandbox.Query) (checked *plan.Plan, err error) {
	definition.Inputs, checked, err = inputs.Of(ctx, s.Storage, query)
	reads := inputs.Places(place.Database, definition.Inputs)
	// A cycle also shows as a table that is missing, and is the better thing to say.
	if cycle := s.rules().CheckAcyclic(ctx, place, inputs.Places(place.Database, inputs.Direct(definition.Inputs)), 0); cycle != nil {
		return nil, cycle
	}
	if err == nil && definition.Materialized {
		err = s.rules().CheckAudience(ctx, place.Database, reads)
	}
	return checked, err
}

func (w *statement) refresh(ctx context.Context) error {
	if err := w.require(aDerived); err != nil || w.e.order.DryRun {
		return err
	}
	// The rest of the script goes on as whoever runs it.
	defer func(actor access.Actor) { w.e.actor = actor }(w.e.actor)
	entry, err := w.rebuild(ctx, w.e, w.effect.Place, w.target, w.author().LoadID)
	w.effect.Rows = entry.RowsAfter
	return err
}

// Rebuild is the work of a job that brings the derived table that it names up to date.
// Its report is a Report, whose Tried says what the query read.
func (s *Service) Rebuild(ctx context.Context, run *jobs.Run) error {
	e := &execution{Run: run}
	defer e.publish()
	defer os.Remove(s.Dir.Result(run.ID))
	place := storage.Place{Database: run.Database, Table: run.Table}
	table, err := s.Storage.Table(ctx, place)
	if err == nil && !table.IsDerived() {
		err = fault.New(fault.NotFound, "'%s' is no longer a derived table", place)
	}
	if err != nil {
		return err
	}
	entry, err := s.rebuild(ctx, e, place, table, run.LoadID)
	if err != nil {
		return err
	}
	e.report.Entry = &entry
	if entry.Counts.Unchanged == entry.RowsAfter && entry.RowsBefore == entry.RowsAfter {
		e.Logf("The query gives the same %s as before", rows(entry.RowsAfter))
	} else {
		e.Logf("%s now has %s", place, rows(entry.RowsAfter))
	}
	return nil
}

// rebuild runs a derived table's query as its author, and replaces its rows.
func (s *Service) rebuild(ctx context.Context, e *execution, place storage.Place, table storage.Table, loadID string) (entry storage.Entry, err error) {
	definition := *table.Definition
	request := load.Request{LoadID: loadID, Table: place.Table, Output: load.Output{Mode: record.Replace}, Definition: &definition, Rebuild: true}
	into := load.Place{Database: place.Database, TableID: table.ID}
	query := sandbox.Query{Database: place.Database, SQL: definition.SQL, MayRead: e.admit, Now: e.Now()}

	e.actor, err = s.Accounts.ByPrincipal(ctx, catalog.Principal{UserID: definition.AuthorID, Local: definition.AuthorIsLocal})
	if err == nil {
		err = e.actor.May(access.Write, access.Database(place.Database))
	}
	if err == nil {
		_, err = s.checkDefinition(ctx, place, &definition, query)
		e.report.Tried = definition.Inputs
	}
	if err != nil {
		request.Definition = table.Definition
		return entry, errors.Join(err, s.withhold(ctx, e, into, table, request))
	}
	if err := s.spool(ctx, e, query); err != nil {
		return entry, err
	}
	return s.loadResult(ctx, e, into, request)
}

// withhold empties a derived table whose rows came from a database that has since been closed to some of its readers.
func (s *Service) withhold(ctx context.Context, e *execution, into load.Place, table storage.Table, request load.Request) error {
	restrictions, err := s.Catalog.Restrictions(ctx)
	exposed := inputs.Exposed(restrictions, into.Database, inputs.Places(into.Database, table.Definition.Inputs))
	if err != nil || exposed == "" || table.Rows == 0 {
		return err
	}
	if err := s.storeEmpty(e, slices.Clone(table.Columns)); err != nil {
		return err
	}
	// Without its stamps it is behind, and so is rebuilt once that is allowed.
	emptied := *table.Definition
	emptied.Inputs = slices.Clone(emptied.Inputs)
	for i := range emptied.Inputs {
		emptied.Inputs[i].Stamp = "withheld"
	}
	request.LoadID, request.Definition = request.LoadID+"-withheld", &emptied
	if _, err := s.loadResult(ctx, e, into, request); err != nil {
		return err
	}
	e.Logf("The table is emptied until its readers may see what it is built from")
	return nil
}
