package storage

import (
	"context"
	"time"

	"sluice/db/record"
	"sluice/db/sqlite"
)

// Provenance says what a connector read for a load, whatever the name of the source or task that ran it.
type Provenance struct {
	// Records is a digest of the connector, the account and the options that select records, but not of a window.
	Records string `json:"records,omitempty"`
	// Follows is a digest of those and of how new records are told. It is set if the load was incremental.
	Follows string `json:"follows,omitempty"`
	// Window is the time that was read, if the connector reads by time.
	Window *record.Range `json:"window,omitempty"`
	// Since is the start that was configured when the cursor was first made, if any.
	Since time.Time `json:"since,omitzero"`
	// OwnTime says that the connector's own time field filled the rows' time.
	OwnTime bool `json:"own_time,omitempty"`
	// MergedOn spells the keys of a merge.
	MergedOn string `json:"merged_on,omitempty"`
	// Unremembered says that the source may not remember the table's rows, as after following deletions or a move of the table.
	Unremembered bool `json:"unremembered,omitempty"`
	// ForcedStart says that the load was made to append a reading from the start, so its source's keys no longer name the rows before it.
	ForcedStart bool `json:"forced_start,omitempty"`
}

// Earlier asks for the loads that may have brought a table the records that another is bringing.
type Earlier struct {
	// Records is as in Provenance. Loads that were recorded without one count if they came from the Source.
	Records, Source string
	// Resumed leaves out the loads that the Source's cursor has passed, if it remembers their rows, and those before a ForcedStart.
	Resumed bool
	// Since leaves out the loads that were made before it.
	Since time.Time
}

// EarlierLoads returns those of the loads asked for whose rows the table still holds.
func (d *Database) EarlierLoads(ctx context.Context, table string, ask Earlier) ([]Entry, error) {
	return readTable(ctx, d, table, func(conn *sqlite.Conn, t description) ([]Entry, error) {
		return entries(conn, `table_id = ?1 AND id >= ?2 AND (change = 'load' OR change = 'move' AND source != '') AND NOT undone AND at >= ?3
			AND NOT (?4 AND source = ?5 AND cursor IS NOT NULL AND detail ->> '$.read.unremembered' IS NULL AND id > (
				SELECT coalesce(max(id), 0) FROM _sluice_ledger WHERE table_id = ?1 AND source = ?5 AND change = 'cursor' AND NOT undone))
			AND NOT (?4 AND id < (SELECT coalesce(max(id), 0) FROM _sluice_ledger
				WHERE table_id = ?1 AND source = ?5 AND NOT undone AND detail ->> '$.read.forced_start' IS NOT NULL))
			AND coalesce(detail ->> '$.read.records' = ?6, source = ?5 AND source != '')
			ORDER BY id`, t.id, t.Emptied, ask.Since, ask.Resumed, ask.Source, ask.Records)
	})
}

// CursorOwner returns the key, among those with a prefix, of the table's newest cursor that follows
// the given records, or "". With no Follows, any records will do.
func (d *Database) CursorOwner(ctx context.Context, table, prefix, follows string) (string, error) {
	return readTable(ctx, d, table, func(conn *sqlite.Conn, t description) (string, error) {
		found, err := entries(conn, `table_id = ?1 AND cursor IS NOT NULL AND NOT undone AND instr(source, ?2) = 1
			AND (?3 = '' OR detail ->> '$.read.follows' = ?3) ORDER BY id DESC LIMIT 1`, t.id, prefix, follows)
		if len(found) == 0 {
			return "", err
		}
		return found[0].Source, nil
	})
}
