package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/storage/naming"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/config"
	"sluice/jobs/team/access"
)

// Checked is a config that can be stored and run.
type Checked struct {
	// Config names its connector, and its authentication by id. Inline secrets
	// are masked in it and sealed in Secrets.
	Config  config.Config
	Secrets []byte

	Connector        connectors.Spec
	AuthenticationID int64
	// Options are the source's own, resolved.
	Options option.Values

	credentials authentication.Credentials
}

// Shape is what the connector knows of the records before it reads any.
func (c Checked) Shape() connectors.Shape {
	if c.Connector.Shape == nil {
		return connectors.Shape{}
	}
	return c.Connector.Shape(c.Options)
}

// Incremental reports whether the source reads only what is new.
func (c Checked) Incremental() bool { return c.Options.Bool(connectors.Incremental) }

// Check holds a config against its connector. previous is the stored config that
// it replaces, whose secrets a mask keeps; resumed says that a cursor stands in
// for the configured start. Its errors name key paths, such as in.start_date.
func (s *Service) Check(ctx context.Context, actor access.Actor, given config.Config, previous Checked, resumed bool) (Checked, error) {
	checked := Checked{Config: given}
	err := config.Under("in", s.checkIn(ctx, actor, &checked, previous, resumed))
	return checked, given.Locate(errors.Join(err, given.Check()))
}

func (s *Service) checkIn(ctx context.Context, actor access.Actor, c *Checked, previous Checked, resumed bool) error {
	in := &c.Config.In
	if in.Authentication != "" {
		saved, err := s.Authentications.Find(ctx, actor, in.Authentication)
		if err != nil {
			return fault.Field("td_authentication_id", "%w", err)
		}
		if in.Type != "" && in.Type != saved.Type {
			return fault.Field("type", "is %s, but authentication '%s' is for %s", in.Type, saved.Name, saved.Type)
		}
		in.Type, in.Authentication = saved.Type, strconv.FormatInt(saved.ID, 10)
		c.AuthenticationID, c.credentials = saved.ID, authentication.Of(saved)
	}
	connector, err := s.Connectors.Find(in.Type)
	if err != nil {
		return err
	}
	c.Connector = connector.Spec()
	inline, rest := c.Connector.Authentication.Split(in.Options)
	own, unknown := c.Connector.Source.Split(rest)

	known := slices.Concat(c.Connector.Authentication.Names(), c.Connector.Source.Names(), []string{"parser", "td_authentication_id"})
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(unknown)) {
		problems = append(problems, fault.Field(name, "is not an option of %s%s", in.Type, fault.Suggest(name, known)))
	}
	problems = append(problems, s.checkCredentials(actor, c, inline, previous))
	if c.Options, err = c.Connector.Source.Resolve(own); err == nil && c.Connector.CheckSource != nil {
		err = c.Connector.CheckSource(c.Options, s.Clock.Now(), resumed)
	}
	in.Options = own
	if c.AuthenticationID == 0 {
		in.Options = own.With(c.credentials.Options)
	}
	return errors.Join(append(problems, err)...)
}

func (s *Service) checkCredentials(actor access.Actor, c *Checked, inline option.Values, previous Checked) (err error) {
	if c.AuthenticationID != 0 {
		for _, name := range slices.Sorted(maps.Keys(inline)) {
			err = errors.Join(err, fault.Field(name, "belongs to the authentication, and a source cannot change it; remove this key"))
		}
		return err
	}
	if len(inline) == 0 && c.Connector.Anonymous {
		return nil
	}
	var kept authentication.Credentials
	if previous.Config.In.Type == c.Connector.Type {
		kept.Options, _ = c.Connector.Authentication.Split(previous.Config.In.Options)
		kept.Secrets = previous.Secrets
	}
	c.credentials, err = authentication.Seal(s.Authentications.Box, actor, c.Connector, inline, kept)
	c.Secrets = c.credentials.Secrets
	return err
}

// CheckPlacement says whether the actor may load into a table of that name.
func CheckPlacement(actor access.Actor, database, table string) error {
	if err := actor.May(access.Create, access.Database(database)); err != nil {
		return err
	}
	var problems []error
	for _, name := range [][2]string{{"database", database}, {"table", table}} {
		if name[1] == "" {
			problems = append(problems, fault.Field(name[0], "is required"))
		} else if err := naming.Check(name[0], name[1]); err != nil {
			problems = append(problems, fault.Field(name[0], "%w", err))
		}
	}
	return errors.Join(problems...)
}
