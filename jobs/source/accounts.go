package source

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/config"
	"sluice/jobs/team/access"
)

// SaveAuthentication stores an authentication. If sources or workflows use it and it now opens another
// account, it returns fault.Unconfirmed until a choice says what becomes of the sources' cursors.
func (s *Service) SaveAuthentication(ctx context.Context, actor access.Actor, form authentication.Form, choice CursorChoice) (catalog.Authentication, error) {
	moved, tasks, err := s.movedBy(ctx, actor, form)
	if err != nil {
		return catalog.Authentication{}, err
	}
	if len(moved)+len(tasks) > 0 && choice != KeepCursor && choice != ResetCursor {
		return catalog.Authentication{}, otherAccountQuestion(actor, moved, tasks)
	}
	// Once the account has changed, every cursor must follow.
	ctx = context.WithoutCancel(ctx)
	saved, err := s.Runner.Authentications.Save(ctx, actor, form)
	if err != nil || choice != ResetCursor {
		return saved, err
	}
	for _, source := range moved {
		if err := s.startOver(ctx, source); err != nil {
			return saved, err
		}
	}
	return saved, nil
}

// movedBy returns the sources and the workflows' tasks that a form would turn to another account.
func (s *Service) movedBy(ctx context.Context, actor access.Actor, form authentication.Form) ([]catalog.Source, []catalog.Loader, error) {
	if form.ID == 0 {
		return nil, nil, nil
	}
	changes, err := s.Runner.Authentications.ChangesAccount(ctx, actor, form)
	if err != nil || !changes {
		return nil, nil, err
	}
	sources, err := s.Catalog.Sources(ctx, catalog.SourceFilter{AuthenticationID: form.ID})
	if err != nil {
		return nil, nil, err
	}
	tasks, err := s.Catalog.TasksReading(ctx, form.ID)
	return sources, tasks, err
}

func otherAccountQuestion(actor access.Actor, sources []catalog.Source, tasks []catalog.Loader) error {
	var users []string
	if len(sources) > 0 {
		users = append(users, nameSources(actor, sources))
	}
	aboutTasks := ""
	if len(tasks) > 0 {
		users = append(users, nameLoaders(actor, "workflow task", tasks))
		aboutTasks = "A task starts over whichever you choose. "
	}
	return fault.Field(ConfirmCursor, "these settings may open another account, whose records %s would load into the tables that hold those of the old one. "+
		"%sTo keep the two apart, create another authentication instead", english.WordSeries(users, "and"), aboutTasks).WithKind(fault.Unconfirmed)
}

func (s *Service) startOver(ctx context.Context, saved catalog.Source) error {
	if saved.Table == config.AllTables {
		return s.updateTables(ctx, saved, Edit{Cursor: ResetCursor})
	}
	return s.setCursor(ctx, saved, nil)
}

// DeleteAuthentication removes an authentication, or names the sources that still use it.
func (s *Service) DeleteAuthentication(ctx context.Context, actor access.Actor, id int64) error {
	refusal := s.Runner.Authentications.Delete(ctx, actor, id)
	if fault.KindOf(refusal) != fault.Conflict {
		return refusal
	}
	using, err := s.Catalog.Sources(ctx, catalog.SourceFilter{AuthenticationID: id})
	if err != nil || len(using) == 0 {
		return refusal
	}
	return fault.New(fault.Conflict, "this authentication is used by %s. Move each to another authentication, or delete it", nameSources(actor, using))
}

func nameSources(actor access.Actor, sources []catalog.Source) string {
	loaders := make([]catalog.Loader, len(sources))
	for i, saved := range sources {
		loaders[i] = catalog.Loader{Name: saved.Name, Database: saved.Database}
	}
	return nameLoaders(actor, "source", loaders)
}

// nameLoaders only counts those that the actor may not see, and those past the first few.
func nameLoaders(actor access.Actor, noun string, loaders []catalog.Loader) string {
	const most = 10
	var names []string
	for _, loader := range loaders {
		if len(names) < most && actor.Can(access.Read, access.Database(loader.Database)) {
			names = append(names, "'"+loader.Name+"'")
		}
	}
	if len(names) == 0 {
		return english.Plural(len(loaders), noun, "")
	}
	if more := len(loaders) - len(names); more > 0 {
		names = append(names, fmt.Sprint(more, " more"))
	}
	return "the " + english.PluralWord(len(loaders), noun, "") + " " + english.WordSeries(names, "and")
}
