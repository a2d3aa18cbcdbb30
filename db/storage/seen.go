package storage

import (
	"context"
	"fmt"
	"slices"

	"sluice/db/record"
	"sluice/db/sqlite"
)

const identitySize = len(Identity{})

// Remember records identities that the plan's source has now loaded. newest is
// the greatest mark among their rows.
func (l *Load) Remember(ctx context.Context, ids []Identity, newest record.Mark) error {
	return l.run(ctx, func() {
		if len(ids) == 0 {
			return
		}
		chunk := make([]byte, 0, len(ids)*identitySize)
		for _, id := range ids {
			chunk = append(chunk, id[:]...)
		}
		l.exec("INSERT INTO _sluice_seen VALUES (?, ?, ?, ?, ?)", l.table.id, l.plan.Source, l.entry.ID, int64(newest), chunk)
	})
}

// renewSeen hides the chunks of earlier loads behind an empty one. They stay for as long as the load can be undone.
func (l *Load) renewSeen() {
	l.exec("INSERT INTO _sluice_seen SELECT ?1, ?2, ?3, ?4, x'' WHERE EXISTS (SELECT 1 "+stillSeen("main")+" AND length(identities) > 0)",
		l.table.id, l.plan.Source, l.entry.ID, int64(record.LastMark))
}

// renewals names the empty chunks of source ?2 in table ?1.
func renewals(database string) string {
	return fmt.Sprintf("FROM %s._sluice_seen WHERE table_id = ?1 AND source = ?2 AND newest = %d AND length(identities) = 0", database, record.LastMark)
}

// stillSeen names the chunks that source ?2 remembers in table ?1.
func stillSeen(database string) string {
	return `FROM ` + database + `._sluice_seen WHERE table_id = ?1 AND source = ?2 AND entry_id > (
		SELECT coalesce(max(id), 0) FROM ` + database + `._sluice_ledger
		WHERE table_id = ?1 AND source = ?2 AND change = 'cursor' AND NOT undone)
		AND entry_id >= (SELECT coalesce(max(entry_id), 0) ` + renewals(database) + `)`
}

// Seen returns, with repeats, the Short identities that a source has remembered since its cursor
// was last set by hand or a load renewed them: all those in chunks that reach from or later.
func (d *Database) Seen(ctx context.Context, table, source string, from record.Mark) ([]uint64, error) {
	return readTable(ctx, d, table, func(conn *sqlite.Conn, t description) ([]uint64, error) {
		wanted, args := stillSeen("main")+" AND newest >= ?3", []any{t.id, source, int64(from)}
		size, err := conn.Int("SELECT sum(length(identities)) "+wanted, args...)
		if err != nil {
			return nil, err
		}
		// There may be one for each row of the table, so only the result is held whole.
		ids := make([]uint64, 0, size/int64(identitySize))
		err = conn.Each("SELECT identities "+wanted, args, func(row *sqlite.Stmt) error {
			var chunk []byte
			err := row.Scan(&chunk)
			for id := range slices.Chunk(chunk, identitySize) {
				ids = append(ids, Identity(id).Short())
			}
			return err
		})
		return ids, err
	})
}
