// Package check keeps what must hold for a table. A check judges each load inside
// its transaction, and runs again by itself when its table changes in any other way.
package check

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/db/storage/naming"
	"sluice/db/trino"
	"sluice/jobs/kind"
	"sluice/jobs/load"
	"sluice/jobs/schedule"
	"sluice/jobs/table"
	"sluice/jobs/team/access"
)

// Definition is a check as a person wrote it.
type Definition = catalog.CheckDefinition

// mostChecks bounds what the checks of one table add to its loads.
const mostChecks = 200

type Service struct {
	Catalog   *catalog.Catalog
	Kinds     *kind.Registry
	Storage   *storage.Storage
	Tables    *table.Service
	Loader    *load.Loader
	Scheduler *schedule.Scheduler
	Clock     clockwork.Clock

	changed chan struct{}
}

// Register has the checks judge every load and every DELETE, and hear of every change.
func (s *Service) Register() {
	s.Loader.Rules = append(s.Loader.Rules, s.judge)
	s.Loader.DeletionRule = s.judgeDeletion
	s.Scheduler.Add(schedule.Subject{Name: catalog.CheckSubject, Describe: s.describe})
	s.changed = make(chan struct{}, 1)
	s.Storage.Listen(func(storage.Notice) {
		select {
		case s.changed <- struct{}{}:
		default:
		}
	})
}

func (s *Service) describe(ctx context.Context, id int64) (schedule.Description, error) {
	c, err := s.Catalog.Check(ctx, id)
	name := fmt.Sprintf("%s.%s: %s", c.Database, c.Table, Describe(c.CheckDefinition))
	return schedule.Description{
		Name: name, Title: fmt.Sprintf("Check '%s'", name), Path: fmt.Sprintf("/databases/%s/%s/checks", c.Database, c.Table),
		Database: c.Database, Table: c.Table, Problem: c.Problem,
	}, err
}

// List returns the checks of a table, or with no table of a database, or with neither all that the actor may read.
func (s *Service) List(ctx context.Context, actor access.Actor, database, table string) ([]catalog.Check, error) {
	if err := actor.May(access.Read, access.Database(database)); err != nil {
		return nil, err
	}
	checks, err := s.Catalog.Checks(ctx, database, table)
	if err != nil {
		return nil, err
	}
	// A mistyped name must not look like a table on which nothing fails.
	if len(checks) == 0 && table != "" {
		_, err = s.Tables.Table(ctx, actor, database, table)
	} else if len(checks) == 0 && database != "" {
		_, err = s.Storage.Database(ctx, database)
	}
	return slices.DeleteFunc(checks, func(c catalog.Check) bool { return !actor.Can(access.Read, access.Database(c.Database)) }), err
}

// Add gives a table a check, and runs it. A check that the table has already only takes the new Warn.
func (s *Service) Add(ctx context.Context, actor access.Actor, database, table string, d Definition) (Outcome, error) {
	db, err := s.Tables.Open(ctx, actor, access.Write, database)
	if err != nil {
		return Outcome{}, err
	}
	d, err = Tidy(d)
	if err != nil {
		return Outcome{}, err
	}
	if err := s.checkFits(ctx, db, table, d); err != nil {
		return Outcome{}, err
	}
	c, err := s.save(ctx, database, table, d)
	if err != nil {
		return Outcome{}, err
	}
	// Whoever adds the check sees its result, and needs no alert.
	return s.runAndRecord(ctx, c, true)
}

// Declare is Add for a table that may not be there yet, whose first load the check then judges. It runs nothing.
func (s *Service) Declare(ctx context.Context, actor access.Actor, database, table string, d Definition) (catalog.Check, error) {
	for _, err := range []error{actor.May(access.Create, access.Database(database)), naming.Check("database", database), naming.Check("table", table)} {
		if err != nil {
			return catalog.Check{}, err
		}
	}
	d, err := Tidy(d)
	if err != nil {
		return catalog.Check{}, err
	}
	db, err := s.Storage.Database(ctx, database)
	if err == nil {
		err = checkEngine(db, d)
	}
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return catalog.Check{}, err
	}
	return s.save(ctx, database, table, d)
}

// Fits refuses a tidy check that could not run on a table that exists.
func (s *Service) Fits(ctx context.Context, actor access.Actor, database, table string, d Definition) error {
	db, err := s.Tables.Open(ctx, actor, access.Read, database)
	if err != nil {
		return err
	}
	return s.checkFits(ctx, db, table, d)
}

func checkEngine(db *storage.Database, d Definition) error {
	if db.InTrino() && StopsLoads(d) {
		return fault.New(fault.Invalid, "%w. A check that only warns works there", trino.Unsupported("A check that stops a load", db.Name()))
	}
	return nil
}

// checkFits refuses a check that could not run on the table as it is.
func (s *Service) checkFits(ctx context.Context, db *storage.Database, name string, d Definition) error {
	table, err := db.Table(ctx, name)
	if err != nil {
		return err
	}
	if table.IsView() {
		return fault.New(fault.Invalid, "'%s' is a view, which has no rows of its own to check. Check the tables that it reads, or keep it as a table", name)
	}
	for _, column := range d.Columns {
		if _, err := naming.FindColumn(name, table.Columns, column); err != nil {
			return fault.Field("columns", "%s", err)
		}
	}
	if err := checkEngine(db, d); err != nil || d.Kind == catalog.FreshCheck {
		return err
	}
	_, err = s.Storage.CheckQuery(ctx, queryIn(db.Name(), offenders(d, table, name)))
	if isMistake(err) && d.Kind != catalog.SQLCheck {
		return fault.Field(string(d.Kind), "%s", causeOf(d, err))
	}
	return err
}

// save is one transaction, so that two calls do not add the same check.
func (s *Service) save(ctx context.Context, database, table string, d Definition) (c catalog.Check, err error) {
	err = s.Catalog.Atomically(ctx, func(ctx context.Context) error {
		c, err = s.addOrUpdate(ctx, database, table, d)
		return err
	})
	return c, err
}

func (s *Service) addOrUpdate(ctx context.Context, database, table string, d Definition) (catalog.Check, error) {
	checks, err := s.Catalog.Checks(ctx, database, table)
	if err != nil {
		return catalog.Check{}, err
	}
	c := catalog.Check{Database: database, Table: table, CheckResult: catalog.CheckResult{Status: catalog.CheckWaiting}}
	if at := slices.IndexFunc(checks, func(c catalog.Check) bool { return Same(c.CheckDefinition, d) }); at >= 0 {
		c = checks[at]
	} else if len(checks) >= mostChecks {
		return c, fault.New(fault.Invalid, "A table can have %d checks", mostChecks)
	}
	c.CheckDefinition = d
	err = s.Catalog.SaveCheck(ctx, &c)
	return c, err
}

// Same reports whether two tidy checks ask the same, whatever they do about it.
func Same(a, b Definition) bool {
	a.Warn = b.Warn
	return reflect.DeepEqual(a, b)
}

// Find returns a check on whose database the actor may do an action.
func (s *Service) Find(ctx context.Context, actor access.Actor, action access.Action, id int64) (catalog.Check, error) {
	c, err := s.Catalog.Check(ctx, id)
	if err != nil {
		return catalog.Check{}, err
	}
	if err := actor.May(action, access.Database(c.Database)); err != nil {
		return catalog.Check{}, access.Hide(err, fmt.Sprint("Check ", id))
	}
	return c, nil
}

// NameOf returns a check's table and what it asks, or "" if the actor can see no such check.
func (s *Service) NameOf(ctx context.Context, actor access.Actor, id int64) string {
	if _, err := s.Find(ctx, actor, access.Read, id); err != nil {
		return ""
	}
	described, _ := s.describe(ctx, id) // it was just found
	return described.Name
}

func (s *Service) Delete(ctx context.Context, actor access.Actor, id int64) error {
	if _, err := s.Find(ctx, actor, access.Write, id); err != nil {
		return err
	}
	return s.Catalog.DeleteCheck(ctx, id)
}
