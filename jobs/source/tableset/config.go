package tableset

import (
	"errors"
	"slices"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load/filter"
	"sluice/jobs/source/config"
)

// Way is how a member is kept in step, once its override has had its say.
type Way struct {
	Method connectors.Method
	Why    string
	Key    []string
}

// Way returns the connector's choice, unless the override changes it.
func (m *Member) Way() Way {
	way := Way{Method: m.Method, Why: m.Why, Key: m.Key}
	if keys := m.Override.Out.MergeKeys; len(keys) > 0 {
		way.Key = keys
	}
	given, overridden := m.options()[connectors.Incremental]
	resolved, _ := incrementalOption.Resolve(option.Values{connectors.Incremental: given}) // The load reports a bad value.
	incremental := resolved.Bool(connectors.Incremental)
	if !overridden || incremental == (m.Method != connectors.Whole) {
		return way
	}
	way.Why = "The source's settings choose this."
	switch {
	case !incremental:
		way.Method = connectors.Whole
	case len(way.Key) > 0:
		way.Method = connectors.Changes
	default:
		way.Method = connectors.NewRows
	}
	return way
}

// options are the connector's for the table, under its override's. A table that
// is replaced is read whole, or it would hold only the rows of the last run.
func (m *Member) options() option.Values {
	options := m.Options.With(m.Override.In)
	if m.Override.Out.Mode.Replaces() && options[connectors.Incremental] != "" {
		options[connectors.Incremental] = "false"
	}
	return options
}

var incrementalOption = option.Set{{Name: connectors.Incremental, Kind: option.Bool}}

// Config returns the ordinary config that loads a member. spec is its connector's.
func (m *Member) Config(source config.Config, spec connectors.Spec) (config.Config, error) {
	credentials, _ := spec.Authentication.Split(source.In.Options)
	if own, _ := spec.Authentication.Split(m.Override.In); len(own) > 0 {
		return source, fault.Field(m.path("in"), "cannot change the address or the credentials")
	}
	c := config.Config{
		In: config.In{
			Type: source.In.Type, Authentication: source.In.Authentication,
			Options: m.options().With(credentials),
			Parser:  config.Overlay(source.In.Parser, m.Override.Parser),
		},
		Out: config.Overlay(source.Out, m.Override.Out),
	}
	if spec.ReadsFiles && spec.Tables == nil {
		c.In.Parser.Sheet = m.Name
	}
	m.takeOverriddenKey(spec)
	m.chooseMode(&c)
	leaveOut, leaveOutErr := m.columns("leave_out", m.Override.LeaveOut)
	hash, hashErr := m.columns("hash", m.Override.Hash)
	if i := slices.IndexFunc(c.Out.MergeKeys, func(key string) bool { return slices.Contains(leaveOut, key) }); i >= 0 {
		leaveOutErr = fault.Field(m.path("leave_out"), "%s is in the key, by which rows are kept in step. It can be hashed instead", c.Out.MergeKeys[i])
	}
	if len(leaveOut) > 0 {
		c.Filters = append(c.Filters, filter.Spec{Type: "remove_columns", Remove: leaveOut})
	}
	hash = slices.DeleteFunc(hash, func(name string) bool { return slices.Contains(leaveOut, name) })
	if len(hash) > 0 {
		c.Filters = append(c.Filters, filter.Hashing(hash))
	}
	c.Filters = append(c.Filters, source.Filters...)
	return c, errors.Join(m.Problem, leaveOutErr, hashErr)
}

// takeOverriddenKey heeds an override of the options that say what the key is, as an HTTP API's do.
func (m *Member) takeOverriddenKey(spec connectors.Spec) {
	if len(m.Override.In) == 0 || spec.Shape == nil {
		return
	}
	resolved, _ := spec.Source.Resolve(m.options()) // The load reports a bad value.
	if key := spec.Shape(resolved).Key; len(key) > 0 {
		m.Key = key
	}
}

func (m *Member) chooseMode(c *config.Config) {
	way, out := m.Way(), &c.Out
	switch {
	case out.Mode != "":
	case len(way.Key) > 0:
		out.Mode = record.Merge
	case way.Method == connectors.Whole:
		out.Mode = record.Replace
	default:
		out.Mode = record.Append
	}
	if out.Mode != record.Merge {
		out.FollowDeletes = nil
		return
	}
	out.MergeKeys = way.Key
	if out.FollowDeletes == nil {
		out.FollowDeletes = new(true)
	}
}

// columns spells some names as the table does. One that it lacks may have been
// renamed, and would be stored as it is under its new name.
func (m *Member) columns(key string, names []string) ([]string, error) {
	if len(m.Columns) == 0 {
		return slices.Clone(names), nil
	}
	var found []string
	for _, name := range names {
		column := ResolveColumn(m.Columns, name)
		if column == "" {
			return nil, fault.Field(m.path(key), "%s has no column %q%s. In case it was renamed, nothing is loaded", m.Name, name, fault.Suggest(name, m.Columns))
		}
		found = append(found, column)
	}
	return found, nil
}

func (m *Member) path(key string) string { return "in.overrides." + m.OverrideKey + "." + key }
