// Package activity draws what is going on: the home page and the jobs.
package activity

import (
	"fmt"
	"net/url"

	"sluice/views/kit"
)

func JobPath(id int64) string    { return fmt.Sprint("/jobs/", id) }
func SourcePath(id int64) string { return fmt.Sprint("/sources/", id) }

// Placement is where a job or a source writes. A query has only a database.
type Placement struct{ Database, Table string }

// Link leads to the table, or else the database.
func (p Placement) Link() kit.Link {
	link := kit.Link{Label: p.Database, Href: "/databases/" + url.PathEscape(p.Database)}
	if p.Table != "" {
		link = kit.Link{Label: link.Label + "." + p.Table, Href: link.Href + "/" + url.PathEscape(p.Table)}
	}
	return link
}

// StartWizard opens the source wizard. how is type, authentication, edit or clone.
func StartWizard(label string, icon kit.Icon, how, value string) kit.Action {
	return kit.Action{Label: label, Icon: icon, Post: "/wizard", Fields: url.Values{how: {value}}}
}
