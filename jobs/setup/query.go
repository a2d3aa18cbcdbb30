package setup

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sql/syntax"
	"sluice/db/storage"
	"sluice/db/storage/naming"
	"sluice/jobs/export/destination"
	"sluice/jobs/query"
	"sluice/jobs/source/config"
	"sluice/jobs/team/access"
)

const (
	queriesFolder = "queries"
	hiveEngine    = "hive"
)

// queryFile goes with a file of the same name that has the SQL.
type queryFile struct {
	Name       string        `yaml:"name" help:"The default is the file's name."`
	Database   string        `yaml:"database"`
	Engine     string        `yaml:"engine" help:"hive has the SQL read by Hive's rules."`
	Schedule   scheduleFile  `yaml:"schedule"`
	OnChange   bool          `yaml:"on_change" help:"Run when a table that it reads changes, in place of a schedule."`
	Paused     *bool         `yaml:"paused" help:"Left out, it stays as it is."`
	Priority   int           `yaml:"priority"`
	RetryLimit int           `yaml:"retry_limit"`
	Into       *intoFile     `yaml:"into" help:"The table that receives the result."`
	Export     *exportFile   `yaml:"export" help:"The place outside Sluice that receives the result."`
	Chart      catalog.Chart `yaml:"chart"`
}

type intoFile struct {
	Database  string      `yaml:"database"`
	Table     string      `yaml:"table"`
	Mode      record.Mode `yaml:"mode"`
	MergeKeys []string    `yaml:"merge_keys"`
}

type exportFile struct {
	Type           string        `yaml:"type" help:"The connector."`
	Authentication string        `yaml:"td_authentication_id" help:"The name of an authentication or a destination."`
	Options        option.Values `yaml:"options" help:"Without an authentication, also the address and the secrets."`
}

type queryThing struct {
	entry
	pausing
	// saved has its Export only if it is stored. export is the form of that.
	saved  query.Saved
	export *exportFile
	spec   connectors.Spec
	chart  catalog.Chart
}

func newQuery(saved query.Saved) *queryThing {
	return &queryThing{entry: entry{family: "query", noun: "query", name: saved.Name, folder: queriesFolder}, saved: saved}
}

func (s *Service) storedQueries(ctx context.Context, actor access.Actor) (things []thing, _ error) {
	all, err := s.Queries.List(ctx, actor)
	for _, saved := range all {
		t := newQuery(saved)
		t.paused = saved.Paused
		chart, err := s.Charts.Of(ctx, actor, saved.ID)
		if err := errors.Join(err, s.addExport(ctx, actor, t)); err != nil {
			return nil, err
		}
		t.chart = chart
		things = append(things, t)
	}
	return things, err
}

func (s *Service) addExport(ctx context.Context, actor access.Actor, t *queryThing) error {
	d := t.saved.Export
	if d == nil {
		return nil
	}
	form := d.Form()
	t.spec = s.spec(d.Type)
	t.export = &exportFile{Type: d.Type, Authentication: cmp.Or(s.Authentications.NameOf(ctx, actor, form.Authentication), form.Authentication), Options: form.Options}
	if s.Destinations.MayUse(ctx, actor, d) != nil {
		t.withheld = "it exports through an authentication that is not shared"
	}
	if d.Credentials == nil {
		return nil
	}
	stored, err := s.Catalog.SavedQuery(ctx, t.saved.ID)
	t.secrets = s.opened(actor, stored.SavedBy.UserID, d.Credentials.Secrets)
	return err
}

func (r *reader) query(file string) (thing, error) {
	_, hasSettings := r.Files[stemOf(file)+yamlEnding]
	sql, hasSQL := r.Files[stemOf(file)+sqlEnding]
	switch isSQL := path.Ext(file) == sqlEnding; {
	case isSQL && !hasSettings:
		return nil, fault.New(fault.Invalid, "a query also needs %s, which names its database", stemOf(file)+yamlEnding)
	case isSQL:
		return nil, nil //nolint:nilnil // It is read with its settings.
	case path.Ext(file) == yamlEnding && !hasSQL:
		return nil, fault.New(fault.Invalid, "a query also needs %s, which holds its SQL", stemOf(file)+sqlEnding)
	}
	var parsed queryFile
	lines, err := r.parse(file, &parsed)
	if err != nil {
		return nil, err
	}
	saved := query.Saved{Name: nameIn(file, parsed.Name), OnChange: parsed.OnChange}
	saved.Database, saved.Early = parsed.Database, true
	saved.Spec = query.Spec{SQL: tidySQL(sql), Engine: parsed.Engine, Priority: parsed.Priority, RetryLimit: parsed.RetryLimit}
	if into := parsed.Into; into != nil {
		saved.Into = &query.Destination{Database: cmp.Or(into.Database, saved.Database), Table: into.Table, Mode: into.Mode, MergeKeys: into.MergeKeys}
	}
	saved.Schedule, err = parsed.Schedule.plan()
	_, mistake := syntax.ParseScript(saved.SQL, syntax.DialectOf(saved.Engine))
	t := newQuery(saved)
	t.lines, t.pausing, t.export, t.chart = lines, pausingOf(parsed.Paused), parsed.Export, parsed.Chart
	return t, inFile(file, lines, errors.Join(err, parsed.check(), inFile(stemOf(file)+sqlEnding, nil, mistake)))
}

func (f queryFile) check() error {
	var problems []error
	if err := naming.Check("database", f.Database); err != nil {
		problems = append(problems, fault.Field("database", "%w", err))
	}
	if !slices.Contains([]string{"", "presto", "trino", hiveEngine}, f.Engine) {
		problems = append(problems, fault.Field("engine", "must be %s, or be left out", hiveEngine))
	}
	return errors.Join(problems...)
}

func (t *queryThing) write(w *writer) {
	var b config.Block
	b.Add("name", t.name)
	b.Add("database", t.saved.Database)
	if syntax.DialectOf(t.saved.Engine) != syntax.Trino {
		b.Add("engine", hiveEngine)
	}
	b.Add("schedule", scheduleBlock(t.saved.Schedule))
	b.Add("on_change", t.saved.OnChange)
	b.Add("paused", t.paused)
	b.Add("priority", t.saved.Priority)
	b.Add("retry_limit", t.saved.RetryLimit)
	if t.saved.Into != nil {
		into := *t.saved.Into
		if into.Mode == record.Append {
			into.Mode = ""
		}
		b.Add("into", into)
	}
	if t.export != nil {
		var export config.Block
		export.Add("type", t.export.Type)
		export.Add(destination.AuthenticationField, t.export.Authentication)
		export.Add("options", w.options(slices.Concat(t.credentials(), destinationOptions(t.spec)), t.export.Options))
		b.Add("export", export)
	}
	if t.chart != (catalog.Chart{}) {
		b.Add("chart", t.chart)
	}
	w.yaml(querySchema, b)
	w.sql(t.saved.SQL)
}

// credentials declares those that its export holds itself.
func (t *queryThing) credentials() option.Set {
	if t.export.Authentication != "" {
		return nil
	}
	return t.spec.Authentication
}

func (t *queryThing) prepare(a *applier, present thing) (err error) {
	if before, exists := present.(*queryThing); exists {
		t.inherit(a, &t.entry, before.pausing)
	}
	if t.export == nil {
		return nil
	}
	t.spec = a.spec(cmp.Or(t.export.Type, a.typeOf(t.export.Authentication)))
	t.export.Type = cmp.Or(t.spec.Type, t.export.Type)
	if t.spec.Type != "" {
		t.export.Options, err = a.fill("export.options", t.credentials(), t.export.Options, present)
	}
	return err
}

func (t *queryThing) save(ctx context.Context, a *applier, present thing) (err error) {
	saved := t.saved
	saved.Paused = t.paused
	var previous *destination.Destination
	if before, exists := present.(*queryThing); exists {
		saved.ID, previous = before.saved.ID, before.saved.Export
	}
	if export := t.export; export != nil {
		if a.lacksAuthentication(export.Authentication) {
			return nil
		}
		form := destination.Form{Type: export.Type, Authentication: export.Authentication, Options: export.Options}
		saved.Export, err = a.Destinations.Prepare(ctx, a.actor, form, previous)
		if err != nil {
			return err
		}
	}
	a.databases[saved.Database] = true
	id, err := a.Queries.Save(ctx, a.actor, saved)
	if err != nil {
		return err
	}
	return a.Charts.Set(ctx, a.actor, id, t.chart)
}

// verify only warns, as the editor does: the tables may be others by the time that the query runs.
func (t *queryThing) verify(ctx context.Context, a *applier, _ thing) error {
	flow, mistake := a.Queries.Flow(ctx, a.actor, t.saved.Order)
	if mistake != nil && a.Queries.Unloaded(ctx, t.saved.Database, flow.Inputs) == (storage.Place{}) {
		a.notef("The %s does not fit the tables as they are now. %s", t.title(), inFile(stemOf(t.file)+sqlEnding, nil, mistake))
	}
	return nil
}

func (t *queryThing) remove(ctx context.Context, a *applier) error {
	return a.Queries.Delete(ctx, a.actor, t.saved.ID)
}
