package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs/health/check"
	"sluice/jobs/query"
	"sluice/jobs/source/config"
	"sluice/jobs/team/access"
)

const checksFolder = "checks"

type checksFile struct {
	Checks []check.Definition `yaml:"checks"`
}

// checksThing is all the checks of one table.
type checksThing struct {
	entry
	storage.Place
	// checks have no ids if they were read, and are then in the order of their file.
	checks []catalog.Check
}

func newChecks(place storage.Place) *checksThing {
	e := entry{family: "checks", noun: "check list", name: place.String(), folder: path.Join(checksFolder, place.Database), label: place.Table}
	return &checksThing{entry: e, Place: place}
}

func (s *Service) storedChecks(ctx context.Context, actor access.Actor) (things []thing, _ error) {
	all, err := s.Checks.List(ctx, actor, "", "")
	var t *checksThing
	for _, c := range all {
		if place := (storage.Place{Database: c.Database, Table: c.Table}); t == nil || t.Place != place {
			t = newChecks(place)
			things = append(things, t)
		}
		t.checks = append(t.checks, c)
	}
	return things, err
}

func (r *reader) checks(file string) (thing, error) {
	database, table, err := tableIn(file)
	if err != nil {
		return nil, err
	}
	var parsed checksFile
	t := newChecks(storage.Place{Database: database, Table: table})
	t.lines, err = r.parse(file, &parsed)
	if err != nil {
		return nil, err
	}
	var problems []error
	for i, given := range parsed.Checks {
		tidy, err := check.Tidy(given)
		problems = append(problems, inCheck(i, err))
		t.checks = append(t.checks, catalog.Check{CheckDefinition: tidy})
	}
	return t, inFile(file, t.lines, errors.Join(problems...))
}

// inCheck puts mistakes at one check of a file. A place in its SQL is none in the file.
func inCheck(i int, err error) error {
	return relocated(err, func(note *fault.Note) {
		if note.Position.Line != 0 {
			note.Text, note.Field, note.Position = note.Position.String()+" of its SQL: "+note.Text, "sql", fault.Position{}
		}
		note.Field = strings.TrimSuffix(fmt.Sprintf("checks[%d].%s", i, note.Field), ".")
	})
}

// subjectOf is the same for two versions of one check.
func subjectOf(d check.Definition) string {
	if d.Kind == catalog.SQLCheck {
		return check.Describe(d)
	}
	return fmt.Sprint(d.Columns, d.Kind)
}

func (t *checksThing) write(w *writer) {
	definitions := []check.Definition{}
	for _, c := range t.checks {
		c.SQL = tidySQL(c.SQL)
		definitions = append(definitions, c.CheckDefinition)
	}
	slices.SortFunc(definitions, func(a, b check.Definition) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	})
	var b config.Block
	b.Add("checks", definitions)
	w.yaml(checksSchema, b)
}

// prepare keeps the checks that the file lacks, unless they are to be pruned.
func (t *checksThing) prepare(a *applier, present thing) error {
	before, exists := present.(*checksThing)
	if !exists || a.Prune {
		return nil
	}
	given := slices.Clone(t.checks)
	for _, c := range before.checks {
		succeeds := func(other catalog.Check) bool {
			isNew := !before.has(other.CheckDefinition)
			return alike(other.CheckDefinition, c.CheckDefinition) || isNew && subjectOf(other.CheckDefinition) == subjectOf(c.CheckDefinition)
		}
		if !slices.ContainsFunc(given, succeeds) {
			t.checks = append(t.checks, c)
			a.notef("The check '%s: %s' is in no file, and stays.", t.Place, check.Describe(c.CheckDefinition))
		}
	}
	return nil
}

func alike(a, b check.Definition) bool {
	a.SQL, b.SQL = tidySQL(a.SQL), tidySQL(b.SQL)
	return check.Same(a, b)
}

func (t *checksThing) has(d check.Definition) bool {
	return slices.ContainsFunc(t.checks, func(c catalog.Check) bool { return alike(c.CheckDefinition, d) })
}

func (t *checksThing) save(ctx context.Context, a *applier, present thing) error {
	var problems []error
	if before, exists := present.(*checksThing); exists {
		for _, c := range before.checks {
			if !slices.ContainsFunc(t.checks, func(kept catalog.Check) bool { return check.Same(kept.CheckDefinition, c.CheckDefinition) }) {
				problems = append(problems, a.Checks.Delete(ctx, a.actor, c.ID))
			}
		}
	}
	for i, c := range t.checks {
		_, err := a.Checks.Declare(ctx, a.actor, t.Database, t.Table, c.CheckDefinition)
		problems = append(problems, inCheck(i, err))
	}
	return errors.Join(problems...)
}

// verify holds each new check against its table, if that and the one that it refers to are loaded.
func (t *checksThing) verify(ctx context.Context, a *applier, present thing) error {
	if view, isView := byKey(a.wanted)[newView(t.Place, "", false).key()].(*viewThing); isView && !view.Materialized {
		return fault.New(fault.Invalid, "'%s' is a view, which has no rows of its own to check", t.Place)
	}
	before, exists := present.(*checksThing)
	var problems []error
	for i, c := range t.checks {
		if exists && before.has(c.CheckDefinition) {
			continue
		}
		unloaded := a.Queries.Unloaded(ctx, t.Database, t.readBy(ctx, a, c.CheckDefinition))
		if unloaded == (storage.Place{}) && !a.redefines(t.Place) {
			problems = append(problems, inCheck(i, a.Checks.Fits(ctx, a.actor, t.Database, t.Table, c.CheckDefinition)))
		} else if unloaded != (storage.Place{}) && unloaded != t.Place && check.StopsLoads(c.CheckDefinition) {
			a.notef("Until %s is loaded, the check '%s' stops loads into %s.", unloaded, check.Describe(c.CheckDefinition), t.Place)
		}
	}
	return errors.Join(problems...)
}

// readBy returns a check's table, and then the others that it is found to read.
func (t *checksThing) readBy(ctx context.Context, a *applier, d check.Definition) []storage.Input {
	read := []storage.Input{{Table: t.Table}}
	if parent, _ := check.Referenced(d); parent != "" {
		read = append(read, storage.Input{Table: parent})
	}
	if d.Kind == catalog.SQLCheck {
		flow, _ := a.Queries.Flow(ctx, a.actor, query.Order{Spec: query.Spec{SQL: d.SQL}, Database: t.Database, Early: true}) // Fits reports the mistake.
		read = append(read, flow.Inputs...)
	}
	return read
}

// redefines reports whether the order gives a derived table another query, and so perhaps other columns.
func (a *applier) redefines(place storage.Place) bool {
	return slices.ContainsFunc(a.steps, func(s step) bool {
		view, isView := s.wanted.(*viewThing)
		return isView && view.Place == place
	})
}

func (t *checksThing) remove(ctx context.Context, a *applier) error {
	return newChecks(t.Place).save(ctx, a, t)
}
