// Package tableset works out what a source of many tables does with each: whether
// it is read, under which name, and by which ordinary load config.
package tableset

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"sluice/connectors"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/source/config"
)

// The states of a member.
const (
	Chosen      = catalog.TableChosen
	LeftOut     = catalog.TableLeftOut
	Unavailable = catalog.TableUnavailable
	Vanished    = catalog.TableVanished
)

// Member is one table of a source: one that is listed, that was, or that the config names.
type Member struct {
	connectors.Table
	State catalog.TableState
	// Into is its name in Sluice. It is empty if it has never been chosen.
	Into string
	// Override is the config's for it, under the name OverrideKey.
	Override    config.Override
	OverrideKey string
	// Known is what the source has recorded of it, or zero.
	Known catalog.SourceTable
	// Mentioned says that the config has its very name.
	Mentioned bool
	// Problem says why a chosen table cannot be loaded.
	Problem error
}

// Choose holds a listing against a config. An error means that the config may
// be mistyped in a way that would store what it meant to keep out.
func Choose(listing connectors.Listing, selection config.Selection, known []catalog.SourceTable) ([]*Member, error) {
	c := chooser{index: newIndex(listing.Tables), known: known}
	byName := map[string]*Member{}
	for _, table := range listing.Tables {
		byName[table.Name] = &Member{Table: table, State: LeftOut}
		c.members = append(c.members, byName[table.Name])
	}
	for _, row := range known {
		if m := byName[row.Name]; m != nil {
			m.Known = row
		}
	}
	for _, entry := range selection.Tables {
		c.include(entry)
	}
	var problems []error
	for _, entry := range selection.Exclude {
		problems = append(problems, c.each("in.exclude", entry, func(m *Member) { m.State = LeftOut }))
	}
	for _, name := range slices.Sorted(maps.Keys(selection.Overrides)) {
		problems = append(problems, c.override(name, selection.Overrides[name]))
	}
	for _, row := range known {
		// A row without a method is of a name that has never been listed.
		if byName[row.Name] == nil && row.Method != "" {
			c.members = append(c.members, gone(row, selection))
		}
	}
	c.holdBackRenamed(selection)
	nameTables(c.members)
	return c.members, errors.Join(problems...)
}

// holdBackRenamed stops a new table that has a column which the override of a vanished one keeps out.
func (c *chooser) holdBackRenamed(selection config.Selection) {
	for _, name := range slices.Sorted(maps.Keys(selection.Overrides)) {
		if found, _ := c.find(name); len(found) > 0 {
			continue
		}
		override := selection.Overrides[name]
		for _, m := range c.members {
			isNew := m.State == Chosen && m.Known.LastSuccessAt.IsZero() && m.OverrideKey == "" && m.Problem == nil
			for _, column := range slices.Concat(override.LeaveOut, override.Hash) {
				if isNew && ResolveColumn(m.Columns, column) != "" {
					m.Problem = fault.Field("in.overrides."+name, "%s is gone, and the new table %s has its column %q. In case it was renamed, nothing is loaded; "+
						"give this override the new name, or remove it", name, m.Name, column)
				}
			}
		}
	}
}

type chooser struct {
	index
	known []catalog.SourceTable
	// members starts with the listed tables, in the index's order.
	members []*Member
}

func (c *chooser) include(entry string) {
	found, named := c.find(entry)
	for _, i := range found {
		m := c.members[i]
		m.Mentioned = m.Mentioned || named
		// A table that has been loaded does not drop out unnoticed when access to it is lost.
		wasLoaded := m.Known.State == Chosen && !m.Known.LastSuccessAt.IsZero()
		switch {
		case m.State == Chosen, m.OnRequest && !named:
		case m.Unavailable == "":
			m.State = Chosen
		case named || wasLoaded:
			m.State, m.Problem = Chosen, fault.New(fault.Forbidden, "%s cannot be read. %s", m.Name, m.Unavailable)
		default:
			m.State = Unavailable
		}
	}
	repeated := slices.ContainsFunc(c.members[len(c.tables):], func(m *Member) bool { return m.Name == entry })
	if named && len(found) == 0 && !c.wasListed(entry) && !repeated {
		c.members = append(c.members, &Member{Table: connectors.Table{Name: entry}, State: Chosen, Problem: c.unknown("in.tables", entry)})
	}
}

// each visits an entry's tables. A name must be that of a table, now or earlier.
func (c *chooser) each(key, entry string, visit func(*Member)) error {
	found, named := c.find(entry)
	for _, i := range found {
		c.members[i].Mentioned = c.members[i].Mentioned || named
		visit(c.members[i])
	}
	if named && len(found) == 0 && !c.wasListed(entry) {
		return c.unknown(key, entry)
	}
	return nil
}

func (c *chooser) override(name string, override config.Override) error {
	found, named := c.find(name)
	if !named || len(found) > 1 {
		return fault.Field("in.overrides", "%q must be the exact name of one table", name)
	}
	var twice error
	err := c.each("in.overrides", name, func(m *Member) {
		if m.OverrideKey != "" {
			twice = fault.Field("in.overrides", "has %s under two names", m.Name)
		}
		m.Override, m.OverrideKey = override, name
	})
	return errors.Join(err, twice)
}

func (c *chooser) wasListed(name string) bool {
	return slices.ContainsFunc(c.known, func(row catalog.SourceTable) bool {
		return row.Method != "" && (strings.EqualFold(row.Name, name) || strings.EqualFold(row.FullName, name))
	})
}

func (c *chooser) unknown(key, name string) error {
	return fault.Field(key, "there is no table %q%s", name, fault.Suggest(name, c.names()))
}

// gone describes a table that the listing no longer has. It has vanished if the config still asks for it.
func gone(row catalog.SourceTable, selection config.Selection) *Member {
	table := connectors.Table{Name: row.Name, FullName: row.FullName, Method: connectors.Method(row.Method), Why: row.Why}
	m := &Member{Table: table, Known: row, State: LeftOut, Override: config.Override{Table: row.GivenName}, Mentioned: true}
	matches := func(entry string) bool {
		found, _ := newIndex([]connectors.Table{table}).find(entry)
		return len(found) > 0
	}
	wasRead := row.State == Chosen || row.State == Vanished
	if wasRead && slices.ContainsFunc(selection.Tables, matches) && !slices.ContainsFunc(selection.Exclude, matches) {
		m.State = Vanished
	}
	return m
}
