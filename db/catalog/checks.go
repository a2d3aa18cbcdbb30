package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"
)

// CheckSubject gives each check a schedule without a cron line, which carries its health and its alerts.
const CheckSubject Subject = "check"

// CheckKind is what a check asks of its table.
type CheckKind string

const (
	UniqueCheck     CheckKind = "unique"
	NotNullCheck    CheckKind = "not_null"
	ValuesCheck     CheckKind = "values"
	ReferencesCheck CheckKind = "references"
	FreshCheck      CheckKind = "fresh"
	SQLCheck        CheckKind = "sql"
)

// CheckDefinition is a check as a person wrote it. Only the fields of its kind are set.
type CheckDefinition struct {
	Kind CheckKind `json:"kind" yaml:"kind"`
	// Columns has several only for a unique check.
	Columns []string `json:"columns,omitempty" yaml:"columns,omitempty,flow"`
	Values  []string `json:"values,omitempty" yaml:"values,omitempty,flow"`
	// References is a column of the same database, as "customers.id".
	References string `json:"references,omitempty" yaml:"references,omitempty"`
	// Within is how long the table may go without new rows, as "24h" or "7d".
	Within string `json:"within,omitempty" yaml:"within,omitempty"`
	SQL    string `json:"sql,omitempty" yaml:"sql,omitempty"`
	// Warn lets a load that fails the check commit.
	Warn bool `json:"warn,omitempty" yaml:"warn,omitempty"`
}

// CheckStatus is how a check stood when it last ran.
type CheckStatus string

const (
	// CheckWaiting is a check that has not run, or whose table does not exist.
	CheckWaiting CheckStatus = "waiting"
	CheckPassing CheckStatus = "passing"
	CheckFailing CheckStatus = "failing"
)

// Check is something that must hold for a table.
type Check struct {
	ID              int64
	Database, Table string
	CheckDefinition
	CheckResult
	// StoppedJobID is a load that the check has stopped, until a later one passes.
	StoppedJobID int64
}

// CheckResult is what a check found in its table. It quotes no row.
type CheckResult struct {
	Status    CheckStatus
	Problem   string
	CheckedAt time.Time
	// Versions are those of the tables that were read, by name. The result holds while they do.
	Versions map[string]int64
}

func (r *CheckResult) columns() columns {
	return columns{{"status", &r.Status}, {"problem", &r.Problem}, {"checked_at", instant{&r.CheckedAt}}, {"versions", document{&r.Versions}}}
}

func (c *Check) columns() columns {
	own := columns{
		{"id", nullable[int64]{&c.ID}}, {"database", &c.Database}, {"table_name", &c.Table},
		{"definition", document{&c.CheckDefinition}}, {"stopped_job_id", &c.StoppedJobID},
	}
	return slices.Concat(own, c.CheckResult.columns())
}

// Checks returns those of a table, or with no table of a database, or with neither all.
func (c *Catalog) Checks(ctx context.Context, database, table string) ([]Check, error) {
	var where filter
	where.addIf(database != "", "database = ?", database)
	where.addIf(table != "", "table_name = ?", table)
	return list[Check](ctx, c.reads, "checks"+where.String()+" ORDER BY database, table_name, id", where.args...)
}

func (c *Catalog) Check(ctx context.Context, id int64) (Check, error) {
	return find[Check](ctx, c.reads, fmt.Sprint("Check ", id), "checks WHERE id = ?", id)
}

// SaveCheck adds a check and gives it its id. Of one that has an id it changes the definition.
func (c *Catalog) SaveCheck(ctx context.Context, check *Check) error {
	if check.ID != 0 {
		return update(ctx, c.writes, "checks", columns{{"definition", document{&check.CheckDefinition}}}, check.ID)
	}
	return c.transact(ctx, func(tx *sql.Tx) (err error) {
		check.ID, err = insert(ctx, tx, "checks", check.columns())
		if err != nil {
			return err
		}
		_, err = setTiming(ctx, tx, CheckSubject, check.ID, Timing{})
		return err
	})
}

func (c *Catalog) DeleteCheck(ctx context.Context, id int64) error {
	return c.exec(ctx, "DELETE FROM checks WHERE id = ?", id)
}

// DeleteChecksIn removes those of a database.
func (c *Catalog) DeleteChecksIn(ctx context.Context, database string) error {
	return c.exec(ctx, "DELETE FROM checks WHERE database = ?", database)
}

// SetStoppedJob notes the load that a check has stopped, or with 0 that one has passed.
func (c *Catalog) SetStoppedJob(ctx context.Context, checkID, jobID int64) error {
	return c.exec(ctx, "UPDATE checks SET stopped_job_id = ? WHERE id = ?", jobID, checkID)
}

// RecordCheck stores a result. If the check has begun to fail or has recovered, that
// raises an alert, unless quiet says that somebody is being told in another way.
func (c *Catalog) RecordCheck(ctx context.Context, id int64, result CheckResult, quiet bool) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		found, err := list[Schedule](ctx, tx, "schedules WHERE subject = ? AND subject_id = ?", CheckSubject, id)
		if err != nil || len(found) == 0 {
			return err
		}
		if err := update(ctx, tx, "checks", result.columns(), id); err != nil {
			return err
		}
		before, fails, passes := found[0], result.Status == CheckFailing, result.Status == CheckPassing
		_, err = change(ctx, tx, "UPDATE schedules SET failures = ?, last_success_at = iif(?, ?, last_success_at) WHERE schedule_id = ?",
			fails, passes, at(result.CheckedAt), before.ScheduleID)
		if err != nil || quiet {
			return err
		}
		run := &Job{Work: Work{ScheduleID: before.ScheduleID}, State: State{EndedAt: result.CheckedAt}}
		switch {
		case fails && before.Failures == 0:
			return raiseAlert(ctx, tx, RunFailed, run, before)
		case passes && before.Failures > 0:
			return raiseAlert(ctx, tx, RunRecovered, run, before)
		}
		return nil
	})
}

// followReferences takes the arguments of FollowTable's changes: the new name, the database and the old name.
const followReferences = `checks SET definition = json_set(definition, '$.references', ?1 || substr(definition ->> 'references', length(?3) + 1))
	WHERE database = ?2 AND instr(definition ->> 'references', ?3 || '.') = 1`
