package destination

import (
	"context"

	"sluice/connectors/option"
	"sluice/jobs/team/access"
)

// SetDefaults replaces what a named URL says besides its address and its secrets.
func (s *Service) SetDefaults(ctx context.Context, actor access.Actor, authenticationID int64, options option.Values) error {
	saved, err := s.Authentications.Own(ctx, actor, authenticationID)
	if err != nil {
		return err
	}
	writer, err := s.Connectors.Writer(saved.Type)
	if err != nil {
		return err
	}
	if err := checkPartial(writer.Spec(), options); err != nil {
		return err
	}
	return s.Catalog.SaveResultOptions(ctx, saved.ID, options.With(nil))
}
