package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"
)

// TablesJob is a run of a source of many tables. It starts a LoadJob for each.
const TablesJob JobKind = "tables"

// TableState says whether a source of many tables reads one of them.
type TableState string

const (
	TableChosen  TableState = "chosen"
	TableLeftOut TableState = "left_out"
	// TableUnavailable is a table that a pattern matches, and that has never been readable.
	TableUnavailable TableState = "unavailable"
	// TableVanished is a table that the source asks for and the other system no longer has.
	TableVanished TableState = "vanished"
)

// SourceTable is what a source of many tables remembers of one.
type SourceTable struct {
	SourceID int64
	// Name and FullName are the other system's.
	Name, FullName string
	State          TableState
	// Table is empty until it is first chosen. It follows a renaming.
	Database, Table string
	// GivenName is the table's name as the config last gave it, if it did.
	GivenName string
	// Key names its cursor in the ledger.
	Key string
	// Method and Why are empty for a name that has never been listed.
	Method, Why string

	LastJobID int64
	// LastJobIdle says that the last job changed nothing and had nothing to tell.
	LastJobIdle   bool
	LastSuccessAt time.Time
	// FailingSince is the end of its first job to fail since the last success, or zero.
	FailingSince time.Time
}

func (t *SourceTable) definition() columns {
	return columns{
		{"source_id", &t.SourceID}, {"name", &t.Name}, {"full_name", &t.FullName}, {"state", &t.State},
		{"database", &t.Database}, {"table_name", &t.Table}, {"given_name", &t.GivenName}, {"key", &t.Key},
		{"method", &t.Method}, {"why", &t.Why},
	}
}

func (t *SourceTable) columns() columns {
	return slices.Concat(t.definition(), columns{
		{"last_job_id", &t.LastJobID}, {"last_job_idle", &t.LastJobIdle},
		{"last_success_at", instant{&t.LastSuccessAt}}, {"failing_since", instant{&t.FailingSince}},
	})
}

// SourceTables returns a source's tables by name.
func (c *Catalog) SourceTables(ctx context.Context, sourceID int64) ([]SourceTable, error) {
	return list[SourceTable](ctx, c.reads, "source_tables WHERE source_id = ? ORDER BY name COLLATE NOCASE", sourceID)
}

// SourceTablesIn returns the tables of a database that sources of many tables load.
func (c *Catalog) SourceTablesIn(ctx context.Context, database string) ([]SourceTable, error) {
	return list[SourceTable](ctx, c.reads, "source_tables WHERE database = ? AND state = ?", database, TableChosen)
}

// SourceTableLabels names, for a table or with "" for each of a database, the source of many tables that loads it.
func (c *Catalog) SourceTableLabels(ctx context.Context, database, table string) ([]SourceLabel, error) {
	return list[SourceLabel](ctx, c.reads, `(SELECT s.id, t.key, s.name, s.type, t.table_name FROM source_tables t JOIN sources s ON s.id = t.source_id
		WHERE t.database = ?1 AND ?2 IN ('', t.table_name) AND t.state IN (?3, ?4))`, database, table, TableChosen, TableVanished)
}

// SaveSourceTables stores some tables of a source, and forgets others by name.
func (c *Catalog) SaveSourceTables(ctx context.Context, sourceID int64, saved []SourceTable, forgotten []string) error {
	if len(saved)+len(forgotten) == 0 {
		return nil
	}
	return c.transact(ctx, func(tx *sql.Tx) error {
		for _, table := range saved {
			forgotten = append(forgotten, table.Name)
		}
		_, err := tx.ExecContext(ctx, "DELETE FROM source_tables WHERE source_id = ? AND name IN (SELECT value FROM json_each(?))",
			sourceID, document{forgotten})
		for i := 0; err == nil && i < len(saved); i++ {
			_, err = insert(ctx, tx, "source_tables", saved[i].columns())
		}
		return err
	})
}

// RecordTableJob notes how the job of one table of a source has ended. The job
// before it is deleted if it was idle, or hourly runs of many tables would fill the catalog.
func (c *Catalog) RecordTableJob(ctx context.Context, sourceID int64, name string, job Job, idle bool) error {
	const row = "source_id = ?1 AND name = ?2"
	const idleJob = "(SELECT last_job_id FROM source_tables WHERE " + row + " AND last_job_idle)"
	statements := []string{
		"DELETE FROM job_logs WHERE job_id = " + idleJob,
		"DELETE FROM jobs WHERE id = " + idleJob,
		`UPDATE source_tables SET last_job_id = ?3, last_job_idle = ?4, last_success_at = iif(?5 = 'success', ?6, last_success_at),
			failing_since = CASE ?5 WHEN 'success' THEN NULL WHEN 'error' THEN coalesce(failing_since, ?6) ELSE failing_since END WHERE ` + row,
	}
	return c.transact(ctx, func(tx *sql.Tx) error {
		for _, statement := range statements {
			if _, err := tx.ExecContext(ctx, statement, sourceID, name, job.ID, idle, job.Status, at(job.EndedAt)); err != nil {
				return err
			}
		}
		return nil
	})
}

// HashKey returns the secret behind hashed columns. It is in the catalog, and
// so in backups, since hashes would no longer match without it.
func (c *Catalog) HashKey(ctx context.Context) ([]byte, error) {
	var key string
	err := c.Setting(ctx, "hash_key", &key)
	return []byte(key), err
}

// RunNews is the part of a job's report that bears on its schedule's health.
type RunNews struct {
	// Worse says that a part of the run has newly gone wrong, which deserves an
	// alert even if the run succeeded, or was failing already.
	Worse bool `json:"worse,omitempty"`
	// Partial says that the run left out a part that is failing, so its success is no recovery.
	Partial bool `json:"partial,omitempty"`
}

func newsOf(job *Job) RunNews {
	var news RunNews
	_ = json.Unmarshal(job.Report, &news) // Not every job has a report.
	return news
}
