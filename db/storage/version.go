package storage

import (
	"slices"

	"sluice/db/record"
	"sluice/db/storage/naming"
)

// Notice says that the rows or columns under a name are no longer what they
// were: the table has changed, or has come or gone. Without a Table it is about
// all of a database's names.
type Notice struct{ Database, Table string }

// Listen has a function told of each Notice, once its change is committed. It is
// called by the goroutine that holds the writer, so it must only pass the news on.
func (s *Storage) Listen(listener func(Notice)) {
	s.listening.Lock()
	defer s.listening.Unlock()
	s.listeners = append(s.listeners, listener)
}

func (s *Storage) notify(database string, tables ...string) {
	s.listening.Lock()
	listeners := s.listeners
	s.listening.Unlock()
	for _, table := range tables {
		for _, listener := range listeners {
			listener(Notice{Database: database, Table: table})
		}
	}
}

// changesContent reports whether the table's rows or columns differ from those before the entry.
func (c *change) changesContent() bool {
	if c.before.exists() != (c.table.name != "") || c.before.Rows != c.table.Rows || !sameShape(c.before.Columns, c.table.Columns) {
		return true
	}
	if c.before.Definition.text() != c.table.Definition.text() {
		return true
	}
	switch counts := c.entry.Counts; c.entry.Change {
	case Loaded, Rebuilt:
		return counts.Loaded > counts.Unchanged || counts.Deleted > 0 || c.kept != ""
	case Erased:
		return counts.Blanked > 0
	case Reversed:
		return c.reversed.Change == Loaded
	}
	return false
}

func sameShape(a, b []record.Column) bool {
	return slices.EqualFunc(a, b, func(a, b record.Column) bool { return a.Name == b.Name && a.Type == b.Type })
}

// announce has the listeners told of the entry's table, under each name that it has had.
func (c *change) announce() {
	for _, name := range []string{c.before.name, c.table.name} {
		if name != "" && !naming.Internal(name) && !slices.Contains(c.announced, name) {
			c.announced = append(c.announced, name)
		}
	}
}
