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

// SaveAuthentication stores an authentication. If sources use it and it now opens another
// account, it returns fault.Unconfirmed until a choice says what becomes of their cursors.
func (s *Service) SaveAuthentication(ctx context.Context, actor access.Actor, form authentication.Form, choice CursorChoice) (catalog.Authentication, error) {
	moved, err := s.sourcesMovedBy(ctx, actor, form)
	if err != nil {
		return catalog.Authentication{}, err
	}
	if len(moved) > 0 && choice != KeepCursor && choice != ResetCursor {
		return catalog.Authentication{}, fault.Field(ConfirmCursor, "these settings may open another account, whose records %s would load into the tables "+
			"that hold those of the old one. To keep the two apart, create another authentication instead", nameSources(actor, moved)).WithKind(fault.Unconfirmed)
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

// sourcesMovedBy returns the sources that a form would turn to another account.
func (s *Service) sourcesMovedBy(ctx context.Context, actor access.Actor, form authentication.Form) ([]catalog.Source, error) {
	if form.ID == 0 {
		return nil, nil
	}
	changes, err := s.Runner.Authentications.ChangesAccount(ctx, actor, form)
	if err != nil || !changes {
		return nil, err
	}
	return s.Catalog.Sources(ctx, catalog.SourceFilter{AuthenticationID: form.ID})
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

// nameSources only counts the sources that the actor may not see, and those past the first few.
func nameSources(actor access.Actor, sources []catalog.Source) string {
	const most = 10
	var names []string
	for _, saved := range sources {
		if len(names) < most && actor.Can(access.Read, access.Database(saved.Database)) {
			names = append(names, "'"+saved.Name+"'")
		}
	}
	if len(names) == 0 {
		return english.Plural(len(sources), "source", "")
	}
	if more := len(sources) - len(names); more > 0 {
		names = append(names, fmt.Sprint(more, " more"))
	}
	return "the " + english.PluralWord(len(sources), "source", "") + " " + english.WordSeries(names, "and")
}
