package runner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs"
)

// Member marks the load of one table of a source of many.
type Member struct {
	// Name is the table's in the listing, and OverrideKey that of its override in the config, if it has one.
	Name        string `json:"name"`
	OverrideKey string `json:"override_key,omitempty"`
	// Whole is the listing's promise that each run reads all of the table.
	Whole bool `json:"whole,omitempty"`
	// FromStart reads the table again, whatever its cursor.
	FromStart bool `json:"from_start,omitempty"`
	// Spool is a folder inside the parent job's spool, so that it lasts through the parent's retries.
	Spool string `json:"spool"`
	// Fetched is set if the parent has fetched the records, with those of other tables.
	Fetched *Fetched `json:"fetched,omitempty"`
	// Refusal is why the parent knows that the load cannot succeed.
	Refusal []fault.Note `json:"refusal,omitempty"`
}

// loadMember tells the parent, through the report, whether a failure is worth another try.
func (s *Service) loadMember(ctx context.Context, run *jobs.Run, spec Spec) error {
	if len(spec.Member.Refusal) > 0 {
		return fault.ErrorOf(fault.Invalid, spec.Member.Refusal)
	}
	err := s.loadTable(ctx, run, spec)
	if fault.KindOf(err) == fault.Temporary {
		run.Report(record.Counts{}, Report{MayPass: true}.encode())
	}
	return err
}

// settingsKey keeps in a member's cursor a sum of what it read, a slash, and a sum of how it stored that.
const settingsKey = "settings"

// resume chooses the cursor that the connector gets.
func (a *attempt) resume() {
	a.cursor = a.position.Cursor
	if a.Member == nil {
		return
	}
	a.cursor = maps.Clone(a.cursor)
	delete(a.cursor, settingsKey)
	delete(a.cursor, contentKey)
	if len(a.cursor) == 0 || a.startsOver() {
		a.cursor = nil
	}
	if a.startsOver() {
		a.Logf("%s is read from the start", a.Member.Name)
		_, storedAs, _ := strings.Cut(a.position.Cursor[settingsKey], "/")
		a.restored = !strings.HasSuffix(a.settings(), storedAs)
	}
}

// startsOver reports whether a member passes over its cursor. It does when it reads other records, and one that
// merges does when any setting has changed. That leaves no row behind, and the verdict keeps it from doubling one.
func (a *attempt) startsOver() bool {
	if a.Member == nil {
		return false
	}
	earlier := a.position.Cursor[settingsKey]
	edited := earlier != "" && earlier != a.settings()
	return a.Member.FromStart || followsOthers(a.position, a.read) || edited && a.Config.Out.Mode == record.Merge
}

func (a *attempt) settings() string {
	reads, _ := a.checked.Connector.Source.Where(func(f option.Field) bool { return !f.Tuning }).Split(a.checked.Options)
	out := a.Config.Out
	return Sum(reads, a.checked.Address()) + "/" + Sum(a.Config.Filters, out.ColumnOptions, out.MergeKeys, out.TimeColumn)
}

// Sum is a short digest of plain values.
func Sum(values ...any) string {
	data, _ := json.Marshal(values) // plain values
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}

// Address is the options that say which system is read.
func (c Checked) Address() option.Values {
	address, _ := c.Connector.Authentication.Where(func(f option.Field) bool { return f.Address }).Split(c.credentials.Options)
	return address
}

// nextCursor always gives a member a cursor, which also marks the table as its own.
func (a *attempt) nextCursor(fetched connectors.Result) record.Cursor {
	if a.Member == nil {
		return fetched.Cursor
	}
	next := record.Cursor{settingsKey: a.settings()}
	if fetched.Cursor == nil {
		maps.Copy(next, a.cursor)
	}
	maps.Copy(next, fetched.Cursor)
	return next
}

// TakeOver is the way out when a table of a member's name has rows from elsewhere.
var TakeOver = fault.Set("Take the table over", "out.force", "true").ForOneRun()

// CheckTableIsFree refuses a table with rows that the cursor's source did not load,
// since a source of many tables would overwrite or delete them. Nobody chose its name.
func (s *Service) CheckTableIsFree(ctx context.Context, database, table, key string, otherWays ...fault.Remedy) error {
	position, err := s.Position(ctx, database, table, key)
	if err != nil || position.Version != 0 {
		return err
	}
	existing, err := s.Table(ctx, database, table)
	if err != nil || existing.Rows == 0 {
		return unlessMissing(err)
	}
	return fault.New(fault.Unconfirmed, "%s.%s has rows (%s) that came from elsewhere, and keeping it in step would overwrite or delete them. Nothing was loaded",
		database, table, humanize.Comma(existing.Rows)).WithRemedy(TakeOver).WithRemedy(otherWays...)
}

// tellDroppedColumns flags the columns that a table lost by being built again.
func (s *Service) tellDroppedColumns(ctx context.Context, a *attempt, before storage.Table) {
	after, err := s.Table(ctx, a.Database, a.Table)
	if err != nil {
		return
	}
	kept := record.ColumnNames(after.Columns)
	dropped := slices.DeleteFunc(record.ColumnNames(before.Columns), func(name string) bool { return slices.Contains(kept, name) })
	if len(dropped) > 0 {
		a.Flag(fault.Notef("These columns are gone from the source, and now from %s.%s: %s", a.Database, a.Table, strings.Join(dropped, ", ")).
			WithRemedy(fault.Do("Bring them back", fault.UndoJob, fault.Target{Job: a.ID})))
	}
}
