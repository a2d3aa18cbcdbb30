// Package activity draws what is going on: the home page and the jobs.
package activity

import (
	"net/url"

	"sluice/views/kit"
	"sluice/views/pages"
)

// Placement is where a job or a source writes. A query has only a database.
type Placement struct{ Database, Table string }

// oneTable is false for a query, and for a load of many tables.
func (p Placement) oneTable() bool { return p.Table != "" && p.Table != "*" }

// Link leads to the table, or else the database.
func (p Placement) Link() kit.Link {
	if !p.oneTable() {
		return kit.Link{Label: p.Database, Href: pages.DatabasePath(p.Database)}
	}
	return kit.Link{Label: p.Database + "." + p.Table, Href: pages.TablePath(p.Database, p.Table)}
}

// StartWizard opens the source wizard. how is type, authentication, edit or clone.
func StartWizard(label string, icon kit.Icon, how, value string) kit.Action {
	return kit.Action{Label: label, Icon: icon, Post: "/wizard", Fields: url.Values{how: {value}}}
}
