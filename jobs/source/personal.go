package source

import (
	"context"
	"maps"

	"sluice/connectors/file"
	"sluice/connectors/fileset"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/source/config"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
)

// mayChange says whether the actor may edit, clone, run or delete a source. One
// that works by its saver's own rights is kept from other editors, who would
// otherwise borrow them.
func (s *Service) mayChange(ctx context.Context, actor access.Actor, saved catalog.Source) error {
	err := actor.May(access.Write, access.Database(saved.Database))
	if err != nil || actor.Can(access.Use, access.OwnedBy(saved.SavedBy.UserID)) {
		return err
	}
	shared := saved.Type == file.UploadType
	if saved.AuthenticationID != 0 {
		using, err := s.Catalog.Authentication(ctx, saved.AuthenticationID)
		if err != nil {
			return err
		}
		// The directory's owner may have named a path outside a shared folder.
		shared = using.Shared && (saved.Type != file.LocalType || !saved.SavedBy.Local)
	}
	if shared {
		return nil
	}
	return fault.New(fault.Forbidden, "'%s' reads with credentials or paths that are not shared, so %s is not allowed to run or change it; "+
		"ask whoever saved it to use a shared authentication", saved.Name, actor.Email)
}

// MayChange is for pages, which offer only what can be done.
func (s *Service) MayChange(ctx context.Context, actor access.Actor, saved catalog.Source) bool {
	return s.mayChange(ctx, actor, saved) == nil
}

// MayRunAgain is MayChange for a load job.
func (s *Service) MayRunAgain(ctx context.Context, actor access.Actor, job catalog.Job) bool {
	if job.ParentID != 0 {
		parent, err := s.Catalog.Job(ctx, job.ParentID)
		return err == nil && s.MayRunAgain(ctx, actor, parent)
	}
	if job.SourceID == 0 {
		spec, err := runner.SpecOf(job.Work)
		return err == nil && !spec.Task && actor.Can(access.Write, access.Object{}) && actor.Can(access.Use, access.OwnedBy(job.Owner.UserID))
	}
	_, err := s.get(ctx, actor, access.Write, job.SourceID)
	return err == nil
}

// runsAs returns who a changed source is to act as: whoever saves it. An admin
// who leaves what it reads alone is the exception. They neither lend their
// rights to an editor's address or path, nor take the directory owner's from theirs.
func (s *Service) runsAs(ctx context.Context, actor access.Actor, change Edit, checked runner.Checked, previous stored) catalog.Principal {
	before := previous.saved.SavedBy
	if change.ID == 0 || !actor.Can(access.Administer, access.Object{}) || previous.saved.Type != checked.Connector.Type {
		return actor.Principal
	}
	saver, gone := s.Runner.Accounts.ByPrincipal(ctx, before)
	reached := reach(checked, change.Config)
	named := len(reached) > 0 || checked.Connector.Type == file.LocalType
	switch {
	case gone != nil || previous.saved.AuthenticationID != checked.AuthenticationID:
	case before.Local && maps.Equal(resolved(checked, change.Config), resolved(checked, previous.Config)):
		return before
	case !saver.Can(access.Administer, access.Object{}) && named && maps.Equal(reached, reach(checked, previous.Config)):
		return before
	}
	return actor.Principal
}

// reach returns a config's own address, credentials and paths.
func reach(checked runner.Checked, c config.Config) option.Values {
	fields := checked.Connector.Authentication
	if checked.Connector.Type == file.LocalType {
		fields = append(option.Set{{Name: fileset.PrefixOption}, {Name: file.PathsOption}}, fields...)
	}
	own, _ := fields.Split(c.In.Options)
	return own
}
