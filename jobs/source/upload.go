package source

import (
	"context"
	"slices"
	"strings"

	"sluice/connectors/file"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
)

// NewFiles is the next files of an upload source, and the answers to the questions that they raised.
type NewFiles struct {
	Uploads []string
	Answers []fault.Remedy
}

// settings returns what the answers set for one run only, or else for good.
func (f NewFiles) settings(once bool) (settings []fault.Setting) {
	for _, answer := range f.Answers {
		if answer.Once == once {
			settings = append(settings, answer.Settings...)
		}
	}
	return settings
}

func (f NewFiles) sets(key string) bool {
	return slices.ContainsFunc(f.settings(false), func(s fault.Setting) bool { return s.Key == key })
}

// uploadSource returns a source that reads uploads, if the actor may run it.
func (s *Service) uploadSource(ctx context.Context, actor access.Actor, id int64) (catalog.Source, error) {
	saved, err := s.get(ctx, actor, access.Write, id)
	if err == nil && saved.Type != file.UploadType {
		err = fault.New(fault.Invalid, "'%s' does not read uploaded files", saved.Name)
	}
	return saved, err
}

// withFiles returns the edit that gives a source its next files.
func withFiles(saved catalog.Source, files NewFiles) (Edit, error) {
	definition, err := DefinitionOf(saved)
	if err != nil {
		return Edit{}, err
	}
	// A character set is an answer about one file, so each upload starts from UTF-8.
	definition.Config.In.Parser.Charset = ""
	uploads := fault.Setting{Key: "in." + file.UploadsOption, Value: strings.Join(files.Uploads, ",")}
	definition.Config, err = definition.Config.WithSettings(append(files.settings(false), uploads))
	return Edit{ID: saved.ID, Definition: definition, Cursor: KeepCursor}, err
}

// RunWithUploads gives an upload source new files and runs it, with the saved
// settings and placement, as far as the answers leave them.
func (s *Service) RunWithUploads(ctx context.Context, actor access.Actor, id int64, files NewFiles) (catalog.Job, error) {
	saved, err := s.uploadSource(ctx, actor, id)
	if err != nil {
		return catalog.Job{}, err
	}
	// Each file gets a run of its own, so the files of a waiting run must not be swapped.
	busy, err := s.Catalog.Jobs(ctx, catalog.JobFilter{SourceID: id, Statuses: catalog.Unfinished})
	if err != nil {
		return catalog.Job{}, err
	}
	if len(busy) > 0 {
		return catalog.Job{}, fault.New(fault.Conflict, "%w", &catalog.BusyError{Job: busy[0]})
	}
	change, err := withFiles(saved, files)
	if err != nil {
		return catalog.Job{}, err
	}
	saved, err = s.Save(ctx, actor, change)
	if err != nil {
		return catalog.Job{}, err
	}
	return s.submit(ctx, saved, nil, func(_ *catalog.Work, spec *runner.Spec) (err error) {
		spec.Config, err = spec.Config.WithSettings(files.settings(true))
		return err
	})
}
