// Package workbench draws databases and their tables.
package workbench

import (
	"fmt"
	"net/url"

	"sluice/views/kit"
	"sluice/views/pages"
)

const Root = "/databases"

// UndoPath is the page of a ledger entry. No table can be named "-".
func UndoPath(database string, entryID int64) string {
	return fmt.Sprint(pages.DatabasePath(database), "/-/undo/", entryID)
}

// Place names a table.
type Place struct{ Database, Name string }

func (p Place) String() string { return p.Database + "." + p.Name }

// Path is one of the table's pages.
func (p Place) Path(page string) string {
	return pages.TablePath(p.Database, p.Name) + page
}

// Rows is the table's first page, with a query that may be empty.
func (p Place) Rows(query url.Values) string { return withQuery(p.Path(""), query) }

func withQuery(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

func crumbs(more ...kit.Link) []kit.Link {
	return append([]kit.Link{pages.Workbench, {Label: "Databases", Href: Root}}, more...)
}

func databaseLink(database string) kit.Link {
	return kit.Link{Label: database, Href: pages.DatabasePath(database)}
}

func (p Place) crumbs() []kit.Link {
	return crumbs(databaseLink(p.Database), kit.Link{Label: p.Name, Href: p.Rows(nil)})
}

// Form is what a person typed, and what was wrong with it.
type Form struct {
	Values url.Values
	Errors kit.Errors
}

// field shows what was typed, or else a stored value.
func (f Form) field(name, label, stored, help string) kit.Field {
	if f.Values.Has(name) {
		stored = f.Values.Get(name)
	}
	return kit.Field{Name: name, Label: label, Value: stored, Help: help, Error: f.Errors[name]}
}

const nameRule = "Lower-case letters, digits and _."
