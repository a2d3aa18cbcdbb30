package storage

import (
	"fmt"
	"strings"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
)

// A table is made or replaced by building another under a working name, and
// swapping the two in the same transaction.
const unpublished = naming.OwnPrefix + "_new"

// keptKind says what an entry keeps for undo, in a table of its own.
type keptKind string

const (
	keptTable keptKind = "table"
	keptRows  keptKind = "rows"
)

func keptName(entryID int64) string { return fmt.Sprintf("%s_kept_%d", naming.OwnPrefix, entryID) }

// object is an index or a trigger that a person added to a table.
type object struct {
	Type string `json:"type"`
	Name string `json:"name"`
	SQL  string `json:"sql"`
}

// register gives a new table its id.
func (c *change) register(timezone string) {
	name := c.table.name
	c.claim(name)
	zone, err := record.Zone(timezone)
	c.fail(err)
	if zone == time.UTC {
		timezone = ""
	}
	id := c.number("SELECT max(id) FROM _sluice_tables") + 1
	c.exec("INSERT INTO _sluice_tables VALUES (?, ?, '{}')", id, name)
	c.table = description{id: id, name: name, Timezone: timezone, Columns: []record.Column{timeColumn}}
}

// claim makes sure that a table can take a name.
func (c *change) claim(name string) {
	c.fail(naming.Check("table", name))
	if c.number("SELECT 1 FROM sqlite_schema WHERE name = ? COLLATE NOCASE AND type != 'trigger'", name) != 0 {
		if c.number("SELECT 1 FROM _sluice_tables WHERE name = ?", name) != 0 {
			c.fail(fault.New(fault.Conflict, "Table '%s.%s' already exists", c.database.name, name))
		}
		c.fail(fault.New(fault.Conflict, "'%s.%s' is a table, view or index that Sluice did not make. Choose another name", c.database.name, name))
	}
	if c.number("SELECT 1 FROM _sluice_tables WHERE name = ? AND "+isView, name) != 0 {
		c.fail(fault.New(fault.Conflict, "View '%s.%s' already exists", c.database.name, name))
	}
	// Another program may have dropped a table of this name.
	c.exec("UPDATE _sluice_tables SET name = NULL WHERE name = ?", name)
}

// build makes an empty table with the described columns, and makes it the target.
func (c *change) build() {
	definitions := make([]string, len(c.table.Columns))
	for i, column := range c.table.Columns {
		definitions[i] = definition(column)
	}
	c.target, c.table.Built = unpublished, c.entry.ID
	c.exec("DROP TABLE IF EXISTS " + unpublished)
	c.usedBefore = c.usedSpace()
	c.exec(fmt.Sprintf("CREATE TABLE %s (%s)", unpublished, strings.Join(definitions, ", ")))
	c.indexTime()
}

func (c *change) indexTime() {
	c.exec(fmt.Sprintf("CREATE INDEX IF NOT EXISTS %s ON %s (time)", c.table.timeIndex(), sqlite.Quote(c.target)))
}

// publish puts the built table in the place of the earlier one, and moves
// people's indexes and triggers over.
func (c *change) publish() {
	if c.before.exists() {
		c.setAside()
	}
	c.target = c.table.name
	c.exec(fmt.Sprintf("ALTER TABLE %s RENAME TO %s", unpublished, sqlite.Quote(c.target)))
	c.recreate(c.undo.Objects)
}

func (c *change) recreate(objects []object) {
	for _, o := range objects {
		if c.err != nil {
			return
		}
		nameIsFree := c.number("SELECT count(*) FROM sqlite_schema WHERE name = ? COLLATE NOCASE", o.Name) == 0
		err := c.conn.Exec(o.SQL)
		// An index that no longer compiles has lost its column, and goes with it.
		lostColumn := o.Type == "index" && nameIsFree && sqlite.CodeOf(err) == sqlite.BadSQL
		if !lostColumn {
			c.fail(err)
		}
	}
}

// setAside keeps the earlier table for undo. Its own indexes stay on it, which
// also stops VACUUM from renumbering its rows.
func (c *change) setAside() {
	c.kept, c.entry.KeptBytes, c.undo.Objects = keptTable, c.before.Bytes, c.objects(c.before.name)
	for _, o := range c.undo.Objects {
		c.exec(fmt.Sprintf("DROP %s %s", o.Type, sqlite.Quote(o.Name)))
	}
	c.exec(fmt.Sprintf("ALTER TABLE %s RENAME TO %s", sqlite.Quote(c.before.name), keptName(c.entry.ID)))
}

func (c *change) objects(table string) []object {
	return collect(&c.transaction, func(o *object) []any { return []any{&o.Type, &o.Name, &o.SQL} }, `
		SELECT type, name, sql FROM main.sqlite_schema
		WHERE tbl_name = ? COLLATE NOCASE AND type IN ('index', 'trigger') AND sql IS NOT NULL AND name NOT GLOB ?
		ORDER BY rowid`, table, naming.OwnPrefix+"*")
}
