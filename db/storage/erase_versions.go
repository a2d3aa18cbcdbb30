package storage

import (
	"fmt"
	"maps"
	"slices"

	"sluice/db/person"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
)

// A person's row may have had another address earlier, by which undo would bring
// them back. So undo data loses every version of a row that was found.

// followRowIDs adds the versions that merges kept.
func (t *transaction) followRowIDs(f *finding) {
	found := map[int64]*person.Hit{}
	for _, h := range f.holders {
		maps.Copy(found, h.rows)
	}
	for _, h := range f.holders {
		if h.kept != keptRows || len(found) == 0 {
			continue
		}
		for _, id := range t.numbers("SELECT _rowid_ FROM "+h.sql()+" WHERE _rowid_"+amongIDs, idsOf(found)) {
			h.add(id, found[id])
		}
	}
}

const amongIDs = " IN (SELECT value FROM json_each(?1))"

func idsOf(rows map[int64]*person.Hit) sqlite.JSON {
	return sqlite.JSON{Value: slices.Sorted(maps.Keys(rows))}
}

func (h *holder) add(id int64, hit *person.Hit) {
	if h.rows[id] == nil {
		h.rows[id] = hit
	}
}

// followKeys adds the rows of undo data that have the key of one that was found.
func (t *transaction) followKeys(f *finding) {
	if len(f.Columns) == 0 {
		return
	}
	keys := t.mergeKeys(f.holders)
	guessed := keys == nil
	for _, from := range f.holders {
		if len(from.rows) == 0 {
			continue
		}
		if guessed {
			keys = []string{from.likelyKey()}
		}
		for _, to := range f.holders {
			if to == from || to.kept == "" || guessed && (to.kept != keptTable || from.kept == keptRows) {
				continue
			}
			twins := t.twins(from, to, keys)
			if len(twins) == 0 || guessed && !t.isStableKey(from, to, keys[0], f.Columns[0]) {
				continue
			}
			maps.Copy(to.rows, twins)
		}
	}
}

// mergeKeys returns today's names of the keys that the table was last merged on, or nil.
func (t *transaction) mergeKeys(holders []*holder) (keys []string) {
	for _, h := range holders {
		indexed := t.texts(`SELECT name FROM pragma_index_info((
			SELECT name FROM pragma_index_list(?, 'main') WHERE name GLOB ? ORDER BY seq LIMIT 1), 'main')`, h.table, naming.OwnPrefix+"_keys_*")
		for _, names := range h.names {
			if slices.Contains(indexed, names[0]) {
				keys = append(keys, names[1])
			}
		}
		if keys != nil {
			break
		}
	}
	return keys
}

func (h *holder) likelyKey() string {
	if h.column("id") != "" {
		return "id"
	}
	return h.names[0][1]
}

// twins returns the rows of one holder, not yet found, that share their keys with those found in another.
func (t *transaction) twins(from, to *holder, keys []string) map[int64]*person.Hit {
	var fromKeys, toKeys []string
	for _, key := range keys {
		fromKeys, toKeys = append(fromKeys, from.column(key)), append(toKeys, to.column(key))
	}
	if slices.Contains(fromKeys, "") || slices.Contains(toKeys, "") {
		return nil
	}
	type pair struct{ from, to int64 }
	pairs := collect(t, func(p *pair) []any { return []any{&p.from, &p.to} },
		fmt.Sprintf("SELECT a._rowid_, b._rowid_ FROM %s a JOIN %s b ON (%s) = (%s) WHERE a._rowid_%s",
			from.sql(), to.sql(), qualified("a", fromKeys), qualified("b", toKeys), amongIDs), idsOf(from.rows))
	twins := map[int64]*person.Hit{}
	for _, p := range pairs {
		if to.rows[p.to] == nil {
			twins[p.to] = from.rows[p.from]
		}
	}
	return twins
}

// isStableKey reports whether a column names the same people in two copies of a table: it is
// unique in both, and most other rows that share it have the same identifier. Line numbers fail this.
func (t *transaction) isStableKey(a, b *holder, key, identifier string) bool {
	for _, h := range []*holder{a, b} {
		if h.column(identifier) == "" {
			return false
		}
		if t.number(fmt.Sprintf("SELECT count(%s) - count(DISTINCT %[1]s) FROM %s", sqlite.Quote(h.column(key)), h.sql())) > 0 {
			return false
		}
	}
	return t.number(fmt.Sprintf("SELECT 2 * sum(a.%s IS b.%s) > count(*) FROM %s a JOIN %s b ON a.%s = b.%s WHERE a._rowid_ NOT%s",
		sqlite.Quote(a.column(identifier)), sqlite.Quote(b.column(identifier)), a.sql(), b.sql(),
		sqlite.Quote(a.column(key)), sqlite.Quote(b.column(key)), amongIDs), idsOf(a.rows)) != 0
}
