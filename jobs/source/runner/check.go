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
	if c.Connector.Shape == nil || c.Config.ManyTables() {
		return connectors.Shape{}
	}
	return c.Connector.Shape(c.Options)
}

// Incremental reports whether the source reads only what is new.
func (c Checked) Incremental() bool {
	return c.Options.Bool(connectors.Incremental) && !c.Config.ManyTables()
}

// Check holds a config against its connector. previous is the stored config that
// it replaces, whose secrets a mask keeps; resumed says that a cursor stands in
// for the configured start. Its errors name key paths, such as in.start_date.
func (s *Service) Check(ctx context.Context, actor access.Actor, given config.Config, previous Checked, resumed bool) (Checked, error) {
	checked := Checked{Config: given}
	err := config.Under("in", s.checkIn(ctx, actor, &checked, previous, resumed))
	return checked, given.Locate(errors.Join(err, given.Check(), given.CheckMany()))
}

func (s *Service) checkIn(ctx context.Context, actor access.Actor, c *Checked, previous Checked, resumed bool) error {
	in := &c.Config.In
	if named, err := s.Connectors.Find(in.Type); err == nil {
		in.Type = named.Spec().Type
	}
	if in.Authentication != "" {
		saved, err := s.Authentications.Find(ctx, actor, in.Authentication)
		if err != nil {
			return fault.Field("td_authentication_id", "%w", err)
		}
		if in.Type != "" && in.Type != saved.Type {
			return fault.Field("type", "this is %s, but authentication '%s' is for %s", in.Type, saved.Name, saved.Type)
		}
		in.Type, in.Authentication = saved.Type, strconv.FormatInt(saved.ID, 10)
		c.AuthenticationID, c.credentials = saved.ID, authentication.Of(saved)
	}
	connector, err := s.Connectors.Find(in.Type)
	if err != nil {
		return err
	}
	c.Connector = connector.Spec()
	if c.Connector.WriteOnly {
		return connectors.ErrWriteOnly
	}
	adapted, ignored, err := c.Connector.Adapted(in.Options)
	if err != nil {
		return err
	}
	for _, name := range ignored {
		c.Config.Ignore("in." + name)
	}
	inline, rest := c.Connector.Authentication.Split(adapted)
	inline, err = c.Config.Environment.Fill(inline)
	if c.Config.Environment != nil {
		err = errors.Join(err, option.RefuseVariables(rest))
	}
	if err != nil {
		return err
	}
	many := c.Config.ManyTables()
	if many {
		if err := checkListable(c.Connector); err != nil {
			return err
		}
	}
	options := SourceOptions(c.Connector, many)
	own, unknown := options.Split(rest)

	known := slices.Concat(c.Connector.Authentication.Names(), options.Names(), []string{"parser", "tables", "td_authentication_id"})
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(unknown)) {
		if slices.Contains(c.Connector.Source.Names(), name) {
			problems = append(problems, fault.Field(name, "this is an option of one table; give it under in.overrides.TABLE.in, or remove it"))
		} else {
			problems = append(problems, fault.Field(name, "this is not an option of %s%s", in.Type, fault.Suggest(name, known)))
		}
	}
	problems = append(problems, s.checkCredentials(actor, c, inline, previous))
	if c.Options, err = options.Resolve(own); err == nil {
		err = s.checkOptions(c, resumed)
	}
	in.Options = own
	if c.AuthenticationID == 0 {
		in.Options = own.With(c.credentials.Options)
	}
	return errors.Join(append(problems, err)...)
}

// checkOptions applies the connector's rules that span options.
func (s *Service) checkOptions(c *Checked, resumed bool) error {
	spec, many := c.Connector, c.Config.ManyTables()
	if c.Config.Out.FollowsDeletes() && !many && c.Incremental() && spec.For(c.Options).ReadsFiles {
		return fault.Field(connectors.Incremental, "passes over the files that are loaded, so it cannot go with following deletions, which needs them all")
	}
	if many && spec.Tables != nil {
		if spec.Tables.Check == nil {
			return nil
		}
		return spec.Tables.Check(c.Options, s.Clock.Now())
	}
	if spec.CheckSource == nil {
		return nil
	}
	return spec.CheckSource(c.Options, s.Clock.Now(), resumed)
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
			problems = append(problems, fault.Field(name[0], "this is required"))
		} else if name == [2]string{"table", config.AllTables} {
			continue
		} else if err := naming.Check(name[0], name[1]); err != nil {
			problems = append(problems, fault.Field(name[0], "%w", err))
		}
	}
	return errors.Join(problems...)
}
