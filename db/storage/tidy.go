package storage

import (
	"fmt"
	"time"
)

const (
	// DefaultUndoPeriod is how long an entry can be undone, unless more is kept
	// for its table, or under that table's name, than the limits below.
	DefaultUndoPeriod = 7 * 24 * time.Hour
	maxKeptTables     = 3
	maxKeptRows       = 50
	// All that is kept may be as large as maxKeptTables copies and this much more.
	spareKeptBytes = 1 << 20

	// tidyDelay lets a run of small commits share one checkpoint.
	tidyDelay = 200 * time.Millisecond
	tidyRetry = 5 * time.Second
	tidyIdle  = time.Hour
	// readerWait is how long a checkpoint holds writers up for a reader's sake.
	readerWait = 50 * time.Millisecond
	// vacuumPages bounds the log and the time that one round of shrinking takes.
	vacuumPages = 4096
)

func (d *Database) tidySoon() {
	select {
	case d.changed <- struct{}{}:
	default:
	}
}

// keepTidy does what can wait until a commit is acknowledged. The first round
// takes care of a log that a crash left.
func (d *Database) keepTidy() {
	for pause, changed := tidyDelay, (<-chan struct{})(nil); ; {
		select {
		case <-d.life.Done():
			return
		case <-changed:
			pause, changed = tidyDelay, nil
		case <-time.After(pause):
			if d.writing.Acquire(d.life, 1) != nil {
				return
			}
			pause, changed = d.tidy(), d.changed
			d.writing.Release(1)
		}
	}
}

// tidy drops what undo no longer needs, gives free space back and empties the
// log. It returns when to do so again. No failure here loses anything: it is
// tried again, and its cause fails the next load with a message.
func (d *Database) tidy() (pause time.Duration) {
	defer d.conn.Shrink()
	if d.checkFile() != nil {
		return tidyRetry
	}
	d.conn.WaitForLocks(readerWait)
	defer d.conn.WaitForLocks(d.storage.lockWait)

	t := &transaction{conn: d.conn}
	period, err := d.storage.UndoPeriod()
	t.fail(err)
	if expired := t.expiredEntries(d.storage.now().Add(-period)); len(expired) > 0 && !d.unsettled.Load() {
		t.exec("BEGIN IMMEDIATE")
		for _, entry := range expired {
			t.finalize(entry)
		}
		t.exec("COMMIT")
		t.fail(d.conn.Rollback())
	}
	free := t.number("PRAGMA freelist_count")
	if free > 0 {
		t.exec(fmt.Sprintf("PRAGMA incremental_vacuum(%d)", vacuumPages))
	}
	left := t.number("PRAGMA freelist_count")
	switch {
	case !d.checkpoint() || t.err != nil:
		return tidyRetry
	case 0 < left && left < free:
		return tidyDelay
	}
	return tidyIdle
}

// checkpoint copies the log into the file and empties it, unless a reader needs it.
func (d *Database) checkpoint() (done bool) {
	d.conn.WaitForLocks(readerWait)
	defer d.conn.WaitForLocks(d.storage.lockWait)
	return d.conn.Checkpoint()
}

// expiredEntries returns those that are too old to undo, or come before kept data
// that is past a limit: undo goes newest first, and cannot pass it. Deleted tables
// count together with the table that has their name now, or the name that they had before.
func (t *transaction) expiredEntries(before time.Time) []int64 {
	return t.numbers(`
		WITH kept AS (
			SELECT e.id, table_id, kept, kept_bytes, iif(t.name IS NULL, 0, t.description ->> 'bytes') AS live_bytes, coalesce(t.name, (
				SELECT detail ->> 'from' FROM _sluice_ledger WHERE table_id = t.id AND change = ?6
					AND detail ->> 'from' IN (SELECT name FROM _sluice_tables) ORDER BY id DESC LIMIT 1), (
				SELECT undo ->> 'name' FROM _sluice_ledger WHERE table_id = t.id AND kept = ?2 ORDER BY id DESC LIMIT 1)) AS name
			FROM _sluice_ledger e JOIN _sluice_tables t ON t.id = table_id WHERE kept IS NOT NULL
		), ranked AS (
			SELECT id, table_id, kept,
				row_number() OVER (PARTITION BY name, kept ORDER BY id DESC) AS age,
				sum(kept_bytes) OVER (PARTITION BY name ORDER BY id DESC) AS total_bytes,
				max(max(kept_bytes, live_bytes)) OVER (PARTITION BY name) AS copy_bytes
			FROM kept
		)
		SELECT id FROM _sluice_ledger WHERE undo IS NOT NULL AND at < ?1
		UNION
		SELECT e.id FROM ranked k CROSS JOIN _sluice_ledger e ON e.table_id = k.table_id AND e.id <= k.id
		WHERE (k.age > iif(k.kept = ?2, ?3, ?4) OR k.total_bytes > ?3 * k.copy_bytes + ?5) AND e.undo IS NOT NULL`,
		before, string(keptTable), maxKeptTables, maxKeptRows, spareKeptBytes, string(Renamed))
}

// finalizeThrough gives up undoing a table's entries, up to and including one.
func (t *transaction) finalizeThrough(tableID, entryID int64) {
	for _, id := range t.numbers("SELECT id FROM _sluice_ledger WHERE table_id = ? AND id <= ? AND undo IS NOT NULL", tableID, entryID) {
		t.finalize(id)
	}
}

// finalize gives up undoing an entry, and drops all that only the time before
// it could need.
func (t *transaction) finalize(entryID int64) {
	found := t.entries("id = ?", entryID)
	if t.err != nil {
		return
	}
	e := found[0]
	const earlier = " WHERE table_id = ?1 AND entry_id <= ?2"
	switch {
	case e.Change == Deleted:
		t.exec("DELETE FROM _sluice_seen"+earlier+"; DELETE FROM _sluice_files"+earlier, e.TableID, e.ID)
	case e.Change == CursorSet:
		t.exec("DELETE FROM _sluice_seen"+earlier+" AND source = ?3", e.TableID, e.ID, e.Source)
	case e.Cursor != nil:
		t.exec("DELETE FROM _sluice_seen WHERE table_id = ?1 AND source = ?2 AND entry_id < ?3 AND ?3 IN (SELECT entry_id "+renewals("main")+")",
			e.TableID, e.Source, e.ID)
		t.exec("DELETE FROM _sluice_seen"+earlier+" AND source = ?3 AND newest < (SELECT remember_from FROM _sluice_ledger WHERE id = ?2)",
			e.TableID, e.ID, e.Source)
	}
	if e.Replaced() {
		t.exec("DELETE FROM _sluice_files"+earlier, e.TableID, e.ID-1)
	}
	t.exec("DROP TABLE IF EXISTS "+keptName(e.ID)+"; UPDATE _sluice_ledger SET undo = NULL, kept = NULL, kept_bytes = 0 WHERE id = ?", e.ID)
}
