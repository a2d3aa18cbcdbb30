package runner

import (
	"context"
	"encoding/json"
	"slices"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/jobs/source/config"
	"sluice/jobs/team/access"
)

// InOptions declares all that the in block of a config may hold besides its own keys.
func InOptions(spec connectors.Spec, c config.Config) option.Set {
	own := SourceOptions(spec, c.ManyTables())
	if c.In.Authentication != "" {
		return own
	}
	return slices.Concat(spec.Authentication, own)
}

// Show writes a stored config as a person would. Its authentication has its name, if the actor may know that.
func (s *Service) Show(ctx context.Context, actor access.Actor, stored json.RawMessage) (string, error) {
	c, err := config.Decode(stored)
	if err != nil {
		return "", err
	}
	var spec connectors.Spec
	if connector, err := s.Connectors.Find(c.In.Type); err == nil {
		spec = connector.Spec()
	}
	if name := s.Authentications.NameOf(ctx, actor, c.In.Authentication); name != "" {
		c.In.Authentication = name
	}
	own := InOptions(spec, c)
	c.In.Options = config.WithoutDefaults(own, c.In.Options)
	return c.Tidy(own, spec.Source).String(), nil
}
