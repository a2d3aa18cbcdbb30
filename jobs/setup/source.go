package setup

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"sluice/connectors"
	"sluice/connectors/file"
	"sluice/connectors/fileset"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/source"
	"sluice/jobs/source/config"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
)

const sourcesFolder = "sources"

// noUpload leaves a new source of uploads like one whose last file has expired. Its next file comes with its next run.
const noUpload = "none"

// sourceFile is what a source's file has beside its load config.
type sourceFile struct {
	Name      string       `yaml:"name" help:"The default is the file's name."`
	Database  string       `yaml:"database"`
	Table     string       `yaml:"table" help:"* for a source of many tables."`
	Schedule  scheduleFile `yaml:"schedule"`
	Paused    *bool        `yaml:"paused" help:"Left out, it stays as it is."`
	InferTime bool         `yaml:"infer_time" help:"Take the table's time from its first timestamp column, as connector:create does."`
}

type sourceThing struct {
	entry
	source.Definition
	pausing
	id   int64
	spec connectors.Spec
}

func newSource(definition source.Definition) *sourceThing {
	return &sourceThing{entry: entry{family: "source", noun: "source", name: definition.Name, folder: sourcesFolder}, Definition: definition}
}

func (s *Service) storedSources(ctx context.Context, actor access.Actor) (things []thing, _ error) {
	all, err := s.Sources.List(ctx, actor, catalog.SourceFilter{})
	for _, saved := range all {
		definition, err := source.DefinitionOf(saved.Source)
		if err != nil {
			return nil, err
		}
		in := &definition.Config.In
		in.Authentication = cmp.Or(s.Authentications.NameOf(ctx, actor, in.Authentication), in.Authentication)
		t := newSource(definition)
		t.id, t.spec, t.paused, t.secrets = saved.ID, s.spec(saved.Type), saved.Paused, s.opened(actor, saved.SavedBy.UserID, saved.Secrets)
		if !s.Sources.MayChange(ctx, actor, saved.Source) {
			t.withheld = "it reads with credentials or paths that are not shared"
		}
		things = append(things, t)
	}
	return things, err
}

func (r *reader) source(name string) (thing, error) {
	if err := checkEnding(name, yamlEnding); err != nil {
		return nil, err
	}
	var parsed sourceFile
	c, lines, err := config.ParseBeside([]byte(r.Files[name]), &parsed)
	plan, badSchedule := parsed.Schedule.plan()
	if err := errors.Join(err, badSchedule); err != nil {
		return nil, inFile(name, lines, err)
	}
	t := newSource(source.Definition{
		Name: nameIn(name, parsed.Name), Config: c, Database: parsed.Database, Table: parsed.Table, Schedule: plan, InferTime: parsed.InferTime,
	})
	t.lines, t.pausing = lines, pausingOf(parsed.Paused)
	return t, nil
}

func (t *sourceThing) write(w *writer) {
	var b config.Block
	b.Add("name", t.name)
	b.Add("database", t.Database)
	b.Add("table", t.Table)
	b.Add("schedule", scheduleBlock(t.Schedule))
	b.Add("paused", t.paused)
	b.Add("infer_time", t.InferTime)
	c := t.Config
	own := runner.InOptions(t.spec, c)
	c.In.Options = w.hidden(own, c.In.Options)
	if c.In.Type == file.UploadType {
		delete(c.In.Options, file.UploadsOption)
	}
	b.Join(c.Tidy(own, t.spec.Source))
	w.yaml(sourceSchema, b)
}

func (t *sourceThing) prepare(a *applier, present thing) (err error) {
	in := &t.Config.In
	t.spec = a.spec(cmp.Or(in.Type, a.typeOf(in.Authentication)))
	in.Type = cmp.Or(t.spec.Type, in.Type)
	if t.spec.Type == "" {
		return nil // Saving it says what is wrong.
	}
	for _, warning := range t.Config.Warnings {
		a.notef("%s: %s.", t.file, warning)
	}
	// A secret may have one of Treasure Data's names.
	adapted := option.Values{}
	for name, value := range in.Options {
		adapted[cmp.Or(t.spec.Aliases[name], name)] = value
	}
	in.Options, err = a.fill("in", t.spec.Authentication, adapted, present)
	t.startIn(a.Directory)
	uploads := noUpload
	if before, exists := present.(*sourceThing); exists {
		t.inherit(a, &t.entry, before.pausing)
		uploads = cmp.Or(before.Config.In.Options[file.UploadsOption], noUpload)
	}
	if in.Type == file.UploadType {
		in.Options[file.UploadsOption] = uploads
	}
	return err
}

// startIn has relative paths start in the set-up's folder, if that is on this machine.
func (t *sourceThing) startIn(directory string) {
	in := t.Config.In
	if directory == "" || in.Authentication != "" {
		return
	}
	prefix := in.Options[fileset.PrefixOption]
	if in.Type == file.LocalType && in.Options[connectors.Folder] == "" && prefix != "" && !filepath.IsAbs(prefix) {
		in.Options[connectors.Folder] = directory
	}
	if path := in.Options[connectors.File]; path != "" && !filepath.IsAbs(path) {
		in.Options[connectors.File] = filepath.Join(directory, path)
	}
}

// formerSource returns the one source among some that loads the same table from the same connector, or nil.
// A new source is that one under another name, and would load its rows again without its cursor.
func formerSource(wanted thing, among map[string]thing) (former thing) {
	t, isSource := wanted.(*sourceThing)
	if !isSource {
		return nil
	}
	for _, candidate := range among {
		other, isSource := candidate.(*sourceThing)
		if !isSource || other.withheld != "" || other.Database != t.Database || other.Table != t.Table {
			continue
		}
		if in, otherIn := t.Config.In, other.Config.In; in.Type != otherIn.Type && (in.Type != "" || in.Authentication != otherIn.Authentication) {
			continue
		}
		if former != nil {
			return nil
		}
		former = other
	}
	return former
}

func (t *sourceThing) save(ctx context.Context, a *applier, present thing) error {
	if a.lacksAuthentication(t.Config.In.Authentication) {
		return nil
	}
	change := source.Edit{Definition: t.Definition}
	if before, exists := present.(*sourceThing); exists {
		change.ID = before.id
	}
	var saved catalog.Source
	err := a.asking(&t.entry, func(given answer) (err error) {
		change.Cursor, change.ModeConfirmed = given.cursor, given.confirmed
		saved, err = a.Sources.Save(ctx, a.actor, change)
		return err
	})
	if err != nil {
		return err
	}
	if former := formerSource(t, a.unwanted); change.ID == 0 && former != nil {
		a.answer(&t.entry, fault.Field(source.ConfirmMode, "the %s, which is in no file, loads the same table, so rows may be loaded twice. "+
			"If this is its new name, pruning renames it and keeps its cursor", former.about().title()), &answer{})
	}
	return a.Sources.SetPaused(ctx, a.actor, saved.ID, t.paused)
}

func (t *sourceThing) remove(ctx context.Context, a *applier) error {
	return a.Sources.Delete(ctx, a.actor, t.id)
}
