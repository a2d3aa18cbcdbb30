package query

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/dustin/go-humanize"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/db/storage/naming"
	"sluice/jobs/load"
	"sluice/jobs/team/access"
)

// Destination is a table that receives a result. It and its database are made if missing.
type Destination struct {
	Database string `json:"database"`
	Table    string `json:"table"`
	// Mode is append if empty.
	Mode      record.Mode `json:"mode,omitempty"`
	MergeKeys []string    `json:"merge_keys,omitempty"`
}

// SplitKeys reads merge keys as they are typed: a, b.
func SplitKeys(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func (d *Destination) String() string { return d.Database + "." + d.Table }

// output lets the last row of a key win, since a query can put its rows in order.
func (d *Destination) output() load.Output {
	return load.Output{Mode: d.Mode, MergeKeys: d.MergeKeys, RepeatedKeys: load.LastOfRepeats}
}

func (d *Destination) check() error {
	if d == nil {
		return nil
	}
	problems := []error{d.output().Check()}
	if err := naming.Check("database", d.Database); err != nil {
		problems = append(problems, fault.Field("into_database", "%w", err))
	}
	if err := naming.Check("table", d.Table); err != nil {
		problems = append(problems, fault.Field("into_table", "%w", err))
	}
	return errors.Join(problems...)
}

// writeTable loads the stored result like any other input. The query has ended
// by then, so it may read the table that it replaces.
func (s *Service) writeTable(ctx context.Context, e *execution) error {
	into := e.order.Into
	if err := e.actor.May(access.Write, access.Database(into.Database)); err != nil {
		return err
	}
	request := load.Request{Output: into.output(), LoadID: e.LoadID, Table: into.Table}
	entry, err := s.loadResult(ctx, e, load.Place{Database: into.Database}, request)
	if err != nil {
		return err
	}
	e.report.Entry = &entry
	e.Logf("Rows: %s; %s now has %s", entry.Counts.Summary(), into, humanize.Comma(entry.RowsAfter))
	return nil
}

// loadResult commits a request whose rows are the job's stored result.
func (s *Service) loadResult(ctx context.Context, e *execution, place load.Place, request load.Request) (storage.Entry, error) {
	// The load's phase stores the report, which a crash after the commit needs.
	e.publish()
	request.Files, request.Untracked = []format.File{s.batches(e.ID, e.report)}, true
	request.Start, request.JobID = cmp.Or(e.ScheduledAt, e.CreatedAt), e.ID
	return s.Loader.Commit(ctx, place, request, e)
}
