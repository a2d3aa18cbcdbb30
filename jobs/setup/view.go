package setup

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs/query"
	"sluice/jobs/query/declared"
	"sluice/jobs/query/inputs"
	"sluice/jobs/source/config"
	"sluice/jobs/team/access"
)

const (
	viewsFolder   = "views"
	derivedFolder = "derived"
)

// viewThing is a view or a derived table.
type viewThing struct {
	entry
	query.Definition
	// linesAbove counts those of its file before the query, which hold comments.
	linesAbove int
	// reads has the tables that a stored one names.
	reads []storage.Place
}

func newView(place storage.Place, sql string, materialized bool) *viewThing {
	t := &viewThing{Definition: query.Definition{Place: place, SQL: sql, Materialized: materialized}}
	t.entry = entry{family: "view", noun: "view", name: place.String(), folder: path.Join(viewsFolder, place.Database), label: place.Table}
	if materialized {
		t.noun, t.folder = "derived table", path.Join(derivedFolder, place.Database)
	}
	return t
}

func (s *Service) storedViews(ctx context.Context, actor access.Actor) (things []thing, _ error) {
	views, err := s.madeViews(ctx, actor)
	if err != nil {
		return nil, err
	}
	if err := s.addDeclared(ctx, actor, views); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(views)) {
		things = append(things, views[name])
	}
	return things, nil
}

func (s *Service) madeViews(ctx context.Context, actor access.Actor) (map[string]*viewThing, error) {
	names, err := s.Storage.DatabaseNames()
	views := map[string]*viewThing{}
	for _, name := range names {
		db, err := s.Tables.Open(ctx, actor, access.Read, name)
		if fault.KindOf(err) == fault.NotFound {
			continue
		}
		if err != nil {
			return nil, err
		}
		tables, err := db.Definitions(ctx)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			t := newView(storage.Place{Database: name, Table: table.Name}, query.VisibleSQL(actor, name, table), table.IsDerived())
			t.reads = inputs.Places(name, inputs.Direct(table.Definition.Inputs))
			if t.SQL == "" {
				t.withheld = "it reads a restricted database"
			}
			if table.IsDerived() {
				t.lasting = "pruning removes no table"
			}
			views[t.name] = t
		}
	}
	return views, err
}

// addDeclared lays the views that are yet to be made or dropped over those that are there.
func (s *Service) addDeclared(ctx context.Context, actor access.Actor, views map[string]*viewThing) error {
	all, err := s.Catalog.DeclaredViews(ctx)
	checker := s.Views.NewChecker(all)
	for _, view := range all {
		t := newView(declared.PlaceOf(view), view.SQL, view.Materialized)
		if view.SQL == "" || !actor.Can(access.Read, access.Database(view.Database)) {
			delete(views, t.name)
			continue
		}
		if made := views[t.name]; made != nil {
			t.lasting = made.lasting
		}
		found := checker.Check(ctx, actor, t.Place)
		switch {
		case found.Waits() && !actor.Can(access.Read, access.Database(found.Awaits.Database)), fault.KindOf(found.Mistake) == fault.NotFound:
			t.SQL, t.withheld = "", "it reads a restricted database"
		case found.Waits():
			t.remarks = []string{fmt.Sprintf("The %s is made once %s is loaded.", t.title(), found.Awaits)}
		default:
			t.unmade = view.Tried != ""
		}
		views[t.name] = t
	}
	return err
}

func (r *reader) view(file string) (thing, error) {
	database, table, err := tableIn(file)
	if err == nil {
		err = checkEnding(file, sqlEnding)
	}
	if err != nil {
		return nil, err
	}
	text := tidySQL(r.Files[file])
	sql, err := query.KeptSQL(text)
	if err != nil {
		return nil, err
	}
	t := newView(storage.Place{Database: database, Table: table}, sql, strings.HasPrefix(file, derivedFolder+"/"))
	before, _, _ := strings.Cut(text, sql)
	t.linesAbove = strings.Count(before, "\n")
	return t, nil
}

func (t *viewThing) write(w *writer) { w.sql(t.SQL) }

func (t *viewThing) save(ctx context.Context, a *applier, _ thing) error {
	a.databases[t.Database] = true
	return a.Views.Declare(ctx, a.actor, t.Definition)
}

func (t *viewThing) verify(ctx context.Context, a *applier, _ thing) error {
	if a.views == nil {
		all, err := a.Catalog.DeclaredViews(ctx)
		if err != nil {
			return err
		}
		a.views = a.Views.NewChecker(all)
	}
	found := a.views.Check(ctx, a.actor, t.Place)
	if found.Waits() && !a.fills(found.Awaits) {
		a.notef("%s: no source here loads %s.", t.file, found.Awaits)
	}
	return relocated(found.Mistake, func(note *fault.Note) {
		if note.Position.Line != 0 {
			note.Position.Line += t.linesAbove
		}
	})
}

// fills reports whether a source may load a table.
func (a *applier) fills(place storage.Place) bool {
	return slices.ContainsFunc(slices.Concat(a.wanted, a.present), func(t thing) bool {
		s, isSource := t.(*sourceThing)
		return isSource && s.Database == place.Database && (s.Table == place.Table || s.Table == config.AllTables)
	})
}

func (t *viewThing) remove(ctx context.Context, a *applier) error {
	for _, present := range a.present {
		reader, isView := present.(*viewThing)
		stays := !slices.ContainsFunc(a.steps, func(s step) bool { return s.present == present })
		if isView && stays && reader.withheld == "" && slices.Contains(reader.reads, t.Place) {
			return fault.New(fault.Conflict, "the %s reads it", reader.title())
		}
	}
	return a.Views.Declare(ctx, a.actor, query.Definition{Place: t.Place})
}
