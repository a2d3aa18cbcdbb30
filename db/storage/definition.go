package storage

import (
	"context"
	"fmt"
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
)

// Definition is the query behind a view or a derived table. It is part of the
// table's description, so it is committed, renamed, deleted and restored with it.
type Definition struct {
	// SQL is in Trino's dialect, and finds bare names in the table's own database.
	SQL string `json:"sql"`
	// Materialized tells a derived table, which holds rows, from a view.
	Materialized bool `json:"materialized,omitempty"`
	// AuthorID and AuthorIsLocal say who a rebuild acts as.
	AuthorID      int64 `json:"author_id"`
	AuthorIsLocal bool  `json:"author_is_local,omitempty"`
	// Inputs are as the query found them when it last ran, or for a view when it was defined.
	Inputs []Input `json:"inputs,omitempty"`
}

// isView is the condition that a row of _sluice_tables describes a view.
const isView = "description -> 'definition' IS NOT NULL AND description -> '$.definition.materialized' IS NULL"

// Input is a table or a view that a query reads.
type Input struct {
	// Database is empty for the query's own, which may be renamed.
	Database string `json:"database,omitempty"`
	Table    string `json:"table"`
	// Stamp is the Table.Stamp that it had, or "" if it was missing.
	Stamp string `json:"stamp,omitempty"`
	// Indirect is set if the query reaches it only through a view.
	Indirect bool     `json:"indirect,omitempty"`
	Columns  []string `json:"columns,omitempty"`
}

// Place is where the input of a query in a database is.
func (i Input) Place(home string) Place {
	if i.Database == "" {
		return Place{Database: home, Table: i.Table}
	}
	return Place{Database: i.Database, Table: i.Table}
}

func (p Place) String() string { return p.Database + "." + p.Table }

// Stamp changes whenever the rows or columns under the table's name do.
func (t Table) Stamp() string { return fmt.Sprint(t.Version, "@", t.CreatedAt.UnixMicro()) }

// IsView reports whether the table has a query in place of rows.
func (t Table) IsView() bool { return t.Definition.isView() }

// IsDerived reports whether the table's rows are rebuilt from a query.
func (t Table) IsDerived() bool { return t.Definition != nil && t.Definition.Materialized }

func (d *Definition) isView() bool { return d != nil && !d.Materialized }

func (d *Definition) text() string {
	if d == nil {
		return ""
	}
	return d.SQL
}

// Author names the job that makes a change other than a load. The LoadID makes it happen at most once.
type Author struct {
	LoadID string
	JobID  int64
}

func (c *change) sign(by Author) { c.entry.LoadID, c.entry.JobID = by.LoadID, by.JobID }

// DefineView makes a view, or replaces one. A view is only a description: the file has no table for it.
func (w *Writer) DefineView(ctx context.Context, by Author, name string, definition Definition, columns []record.Column) error {
	_, err := w.apply(ctx, Defined, name, func(c *change) {
		c.sign(by)
		if !c.table.Definition.isView() {
			c.register("")
		}
		c.table.Definition, c.table.Columns = &definition, columns
	})
	return err
}

// Drop is DeleteTable for a job.
func (w *Writer) Drop(ctx context.Context, by Author, name string) error {
	return w.alter(ctx, Deleted, name, func(c *change) {
		c.sign(by)
		c.remove()
	})
}

// concernsView reports whether the entry is about a view, which has no rows to account for.
func (c *change) concernsView() bool { return c.table.Definition.isView() }

// Changes that a view takes, and those that a derived table takes besides. Its loads answer to checkDefinition.
var (
	viewChanges    = []EntryKind{Defined, Created, Deleted, Renamed, Reversed}
	derivedChanges = []EntryKind{Loaded, Rebuilt, Indexed, Erased, Expired}
)

// guardDefinition refuses a change that would part a table from its query.
func (c *change) guardDefinition() {
	definition, kind := c.before.Definition, c.entry.Change
	if definition == nil || slices.Contains(viewChanges, kind) {
		return
	}
	if !definition.Materialized || !slices.Contains(derivedChanges, kind) {
		c.fail(c.before.public().KeptByQuery(c.database.name))
	}
}

// KeptByQuery is the refusal to change the rows of a view or a derived table.
func (t Table) KeptByQuery(database string) error {
	if t.Definition.Materialized {
		return fault.New(fault.Conflict, "'%s.%s' is a derived table, which only its query fills. Change that query or the tables that it reads", database, t.Name)
	}
	return fault.New(fault.Conflict, "'%s.%s' is a view, which holds no rows of its own. Use the tables that it reads", database, t.Name)
}

// checkDefinition lets only a derived table's own query fill it.
func (l *Load) checkDefinition() {
	planned, stored := l.plan.Definition, l.before.Definition
	switch {
	case l.plan.Rebuild && planned.text() != stored.text():
		l.fail(fault.New(fault.Conflict, "'%s.%s' was deleted or given another query during this rebuild", l.database.name, l.plan.Table))
	case planned == nil && stored != nil:
		l.fail(l.before.public().KeptByQuery(l.database.name))
	case planned != nil && stored == nil && l.before.exists():
		l.fail(fault.New(fault.Conflict, "Table '%s.%s' already exists, and is not a derived table", l.database.name, l.plan.Table))
	}
}

// redefines reports whether the load gives a derived table another query.
func (l *Load) redefines() bool { return l.plan.Definition.text() != l.before.Definition.text() }

// finishDefinition notes what the rows were built from. A rebuild keeps no copy
// of the earlier rows, since it is undone by undoing what caused it.
func (l *Load) finishDefinition() {
	l.table.Definition = l.plan.Definition
	if !l.plan.Rebuild || l.kept != keptTable {
		return
	}
	used := l.usedSpace()
	l.exec("DROP TABLE " + keptName(l.entry.ID))
	l.usedBefore -= used - l.usedSpace()
	l.kept, l.entry.KeptBytes = "", 0
}

// Definitions describes the views and derived tables, by name.
func (d *Database) Definitions(ctx context.Context) ([]Table, error) {
	described, err := read(ctx, d, func(conn *sqlite.Conn) ([]description, error) {
		return describe(conn, "name IS NOT NULL AND description -> 'definition' IS NOT NULL")
	})
	return publicTables(described), err
}

func publicTables(described []description) []Table {
	tables := make([]Table, len(described))
	for i, t := range described {
		tables[i] = t.public()
	}
	return tables
}

// DatabaseNames lists the databases without opening them.
func (s *Storage) DatabaseNames() ([]string, error) { return s.names() }

// Table describes the table or view in a place.
func (s *Storage) Table(ctx context.Context, place Place) (Table, error) {
	d, err := s.Database(ctx, place.Database)
	if err != nil {
		return Table{}, err
	}
	return d.Table(ctx, place.Table)
}
