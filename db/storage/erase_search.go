package storage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sluice/db/person"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
	"sluice/db/storage/value"
)

// Sighting is what a table and its undo data have of the people on a list, which may be nothing.
type Sighting struct {
	Place
	// Deleted is set for a table that is kept only so that it can be restored.
	Deleted bool `json:"deleted,omitempty"`
	// Columns hold an identifier.
	Columns []string `json:"columns"`
	Rows    int64    `json:"rows"`
	// KeptRows are those in undo data.
	KeptRows int64 `json:"kept_rows"`
	// EndsUndo is set if an earlier copy lacks the column that was named, but holds the
	// value. It is dropped whole, and the changes up to it become final.
	EndsUndo bool `json:"ends_undo,omitempty"`
	// Mentions counts the other rows that have an identifier inside a longer text. They stay.
	Mentions int64 `json:"mentions,omitempty"`

	// AllColumns are those of the table and of its earlier copies.
	AllColumns []string `json:"-"`
	// Places has where the table is, and then where it was before a rename or a move.
	Places []Place `json:"-"`
	// Jobs are all those that changed the table, under any name.
	Jobs []int64 `json:"-"`
}

// Found reports whether there is anything to erase.
func (s Sighting) Found() bool { return s.Rows+s.KeptRows > 0 || s.EndsUndo }

// Search says what Erase would do to each table that the list applies to.
func (d *Database) Search(ctx context.Context, list *person.List) ([]Sighting, error) {
	if err := d.needsFile("Erasing rows"); err != nil {
		return nil, err
	}
	return read(ctx, d, func(conn *sqlite.Conn) (sightings []Sighting, _ error) {
		tx := &transaction{conn: conn}
		for _, table := range tx.tablesWithRows() {
			if f := tx.search(d, table, list); f != nil {
				sightings = append(sightings, f.Sighting)
			}
		}
		return sightings, tx.err
	})
}

// tablesWithRows returns the tables as they are recorded, also the deleted ones that are still kept.
func (t *transaction) tablesWithRows() []description {
	return collect(t, func(d *description) []any { return []any{&d.id, &d.name, sqlite.JSON{Value: d}} }, `
		SELECT id, name, description FROM _sluice_tables
		WHERE name IN (SELECT name FROM sqlite_schema) OR id IN (SELECT table_id FROM _sluice_ledger WHERE kept IS NOT NULL)
		ORDER BY name IS NULL, name, id`)
}

// holder is an SQLite table with some of a table's rows, as they are or were.
type holder struct {
	table   string
	entryID int64
	// kept is empty for the table itself.
	kept    keptKind
	columns []record.Column
	// names has for each column its own name, and then the one that it has today.
	names [][]string
	// rows are those to erase. The holder is dropped whole if doomed is set.
	rows   map[int64]*person.Hit
	doomed bool
}

func (h *holder) sql() string { return "main." + sqlite.Quote(h.table) }

// column returns the holder's own name for one of today's columns, or "".
func (h *holder) column(today string) string {
	i := slices.IndexFunc(h.names, func(names []string) bool { return names[1] == today })
	if i < 0 {
		return ""
	}
	return h.names[i][0]
}

type finding struct {
	Sighting
	tableID int64
	holders []*holder
}

// search returns nil if the list does not apply to the table.
func (t *transaction) search(d *Database, table description, list *person.List) *finding {
	f := &finding{tableID: table.id}
	f.Deleted = t.number("SELECT 1 FROM sqlite_schema WHERE name = ?", table.name) == 0
	lastName := t.texts("SELECT detail ->> 'from' FROM _sluice_ledger WHERE table_id = ? AND change = ? ORDER BY id DESC LIMIT 1", table.id, string(Deleted))
	f.Place = Place{Database: d.name, Table: cmp.Or(table.name, cmp.Or(lastName...))}
	f.Places = t.places(d, table.id, f.Table)
	// A swap and a deletion leave a table's earlier rows under another name.
	answersTo := f.Places[:1]
	if f.Deleted {
		answersTo = f.Places
	}
	applies := func(rule *person.Rule) bool {
		return slices.ContainsFunc(answersTo, func(p Place) bool { return rule.Applies(d.name, p.Table) })
	}
	matcher := list.Where(applies)
	if matcher == nil {
		return nil
	}
	f.Jobs = t.numbers("SELECT DISTINCT job_id FROM _sluice_ledger WHERE table_id = ? AND job_id != 0", table.id)
	f.holders = t.holders(table, f.Deleted)
	ofThisTable := list.Where(func(rule *person.Rule) bool { return rule.Table != "" && applies(rule) })
	for _, h := range f.holders {
		t.searchHolder(f, h, matcher)
		if ofThisTable != nil && h.kept == keptTable && !slices.ContainsFunc(h.names, ofThisTable.Names) {
			t.searchEveryColumn(h, ofThisTable.Loose())
		}
	}
	t.followKeys(f)
	t.followRowIDs(f)
	f.count()
	return f
}

// holders returns the table itself and then its undo data, newest first.
func (t *transaction) holders(table description, deleted bool) (holders []*holder) {
	type step struct {
		holder
		undo undo
	}
	steps := collect(t, func(s *step) []any { return []any{&s.entryID, (*string)(&s.kept), sqlite.JSON{Value: &s.undo}} },
		"SELECT id, kept, undo FROM _sluice_ledger WHERE table_id = ? AND undo IS NOT NULL AND (kept IS NOT NULL OR change = ?) ORDER BY id DESC",
		table.id, string(Altered))
	today := map[string]string{}
	add := func(h holder) {
		// Only booleans are stored as something else than they are spelled.
		booleans := slices.DeleteFunc(slices.Clone(table.Columns), func(c record.Column) bool { return c.Type != record.Boolean })
		columns, err := storedColumns(t.conn, description{name: h.table, Columns: booleans})
		t.fail(err)
		h.columns = slices.DeleteFunc(columns, func(c record.Column) bool { return c.Name == naming.RowID })
		for _, column := range h.columns {
			h.names = append(h.names, []string{column.Name, cmp.Or(today[column.Name], column.Name)})
		}
		h.rows = map[int64]*person.Hit{}
		holders = append(holders, &h)
	}
	if !deleted && t.hasRowIDs(table.name) {
		add(holder{table: table.name})
	}
	for _, s := range steps {
		if from, to := s.undo.RenamedFrom, s.undo.RenamedTo; to != "" {
			today[from] = cmp.Or(today[to], to)
			delete(today, to)
		}
		if s.kept != "" && t.hasRowIDs(keptName(s.entryID)) {
			s.table = keptName(s.entryID)
			add(s.holder)
		}
	}
	return holders
}

func (t *transaction) hasRowIDs(table string) bool {
	return t.number("SELECT NOT wr FROM pragma_table_list(?) WHERE schema = 'main'", table) != 0
}

func (t *transaction) searchHolder(f *finding, h *holder, matcher *person.Matcher) {
	for _, names := range h.names {
		f.AllColumns = append(f.AllColumns, names[1])
	}
	t.scan(h, matcher, func(batch *record.Batch, ids []record.Cell, names [][]string) {
		hits := matcher.Rows(batch, names)
		for row, hit := range hits {
			// The row's other versions have these columns under the same names, but not in the same places.
			for _, vector := range hit.Holders {
				f.Columns = append(f.Columns, names[vector][1])
				hit.Blank = append(hit.Blank, names[vector][1])
			}
			hit.Holders = nil
			h.rows[ids[row].Int()] = hit
		}
		if matcher.ReadsText() {
			f.Mentions += countMentions(batch, hits, matcher)
		}
	})
}

// searchEveryColumn is for an earlier copy that may have had the column under a name that nothing records.
func (t *transaction) searchEveryColumn(h *holder, loose *person.Matcher) {
	t.scan(h, loose, func(batch *record.Batch, _ []record.Cell, names [][]string) {
		h.doomed = h.doomed || len(loose.Rows(batch, names)) > 0
	})
}

// countMentions counts the rows in which an identifier is left inside a longer text.
func countMentions(batch *record.Batch, hits map[int]*person.Hit, matcher *person.Matcher) (rows int64) {
	for row := range batch.Len() {
		hit := hits[row]
		if hit != nil && hit.Delete {
			continue
		}
		mentioned := slices.ContainsFunc(batch.Vectors, func(v record.Vector) bool {
			blanked := hit != nil && slices.Contains(hit.Blank, v.Name)
			return !blanked && v.Cells[row].HasText() && matcher.Mentions(batch.Bytes(v.Cells[row]))
		})
		if mentioned {
			rows++
		}
	}
	return rows
}

// scan reads the rows' ids, and those of a holder's columns that could match.
func (t *transaction) scan(h *holder, matcher *person.Matcher, visit func(batch *record.Batch, ids []record.Cell, names [][]string)) {
	var columns []record.Column
	var names [][]string
	for i, column := range h.columns {
		if matcher.Names(h.names[i]) || matcher.ReadsText() && column.Type == record.String {
			columns, names = append(columns, column), append(names, h.names[i])
		}
	}
	if len(columns) == 0 || t.err != nil {
		return
	}
	query := fmt.Sprintf("SELECT %s, _rowid_ FROM %s", sqlite.Quote(record.ColumnNames(columns)...), h.sql())
	columns = append(columns, record.Column{Name: naming.RowID, Type: record.Long})
	t.fail(value.Scan(t.conn, query, nil, columns, func(batch *record.Batch) error {
		visit(batch, batch.Vectors[len(names)].Cells, names)
		return nil
	}))
}

func (f *finding) count() {
	for _, h := range f.holders {
		if h.kept == "" {
			f.Rows += int64(len(h.rows))
		} else {
			f.KeptRows += int64(len(h.rows))
		}
		f.EndsUndo = f.EndsUndo || h.doomed
	}
	slices.Sort(f.Columns)
	f.Columns = slices.Compact(f.Columns)
	seen := map[string]bool{}
	f.AllColumns = slices.DeleteFunc(f.AllColumns, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}
