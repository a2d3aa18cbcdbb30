package authentication

import (
	"context"

	"sluice/jobs/team/access"
)

// NameOf returns the name of an authentication in the actor's list, or "".
func (s *Service) NameOf(ctx context.Context, actor access.Actor, idOrName string) string {
	saved, _ := s.listed(ctx, actor, idOrName) // Any other has no name for them.
	return saved.Name
}
