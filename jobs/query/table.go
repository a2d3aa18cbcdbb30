package query

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"

	"sluice/connectors/format"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/naming"
	"sluice/jobs/export/encode"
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

func (d *Destination) output() load.Output { return load.Output{Mode: d.Mode, MergeKeys: d.MergeKeys} }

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
	// Beginning a phase stores the report, which a crash after the commit needs.
	e.publish()
	e.Phase("Write")
	path := filepath.Join(s.Dir.Temp(), e.LoadID)
	defer os.Remove(path)
	request, err := s.stage(e, path)
	if err != nil {
		return err
	}
	db, err := s.Storage.Ensure(ctx, into.Database)
	if err != nil {
		return err
	}
	writer, err := e.Writer(ctx, db)
	if err != nil {
		return err
	}
	defer writer.Release()
	entry, err := load.Commit(ctx, writer, request, e)
	if err != nil {
		return err
	}
	e.report.Entry = &entry
	e.Logf("Rows: %s written; %s now has %s", humanize.Comma(entry.Counts.Loaded), into, humanize.Comma(entry.RowsAfter))
	return nil
}

// stage writes the result as records keyed by position, since its names may repeat.
func (s *Service) stage(e *execution, path string) (load.Request, error) {
	result, err := s.open(e.ID, e.report)
	if err != nil {
		return load.Request{}, err
	}
	defer result.Close()
	parser := format.Settings{Type: format.MessagePack}
	keys := make([]string, len(result.Columns))
	for i := range keys {
		keys[i] = strconv.Itoa(i)
		parser.Columns = append(parser.Columns, format.Column{Name: keys[i]})
	}
	size, err := writeZipped(path, gzip.BestSpeed, func(out io.Writer) error { return result.Each(encode.MessagePackMaps(out, keys)) })
	file := format.File{Name: "The result", Size: size, Open: func() (format.Content, error) { return os.Open(path) }}
	return load.Request{
		Files: []format.File{file}, Parser: parser, Untracked: true, Amend: result.describe, Output: e.order.Into.output(),
		Start: cmp.Or(e.ScheduledAt, e.CreatedAt), LoadID: e.LoadID, JobID: e.ID, Table: e.order.Into.Table,
	}, err
}

// recoverWrite asks the ledger whether a job that a crash cut short had written its table.
func (s *Service) recoverWrite(ctx context.Context, job *catalog.Job) (bool, error) {
	into := stored(job.Work).Into
	if into == nil {
		return false, nil
	}
	entry, done, err := s.Storage.Committed(ctx, into.Database, job.LoadID)
	if done {
		report := ReportOf(*job)
		report.Entry = &entry
		job.Report = report.encode()
	}
	return done, err
}

// Reading measures the load in rows, whose number is known.
func (e *execution) Reading(rows, _, _ int64) {
	e.Progress(humanize.Comma(rows)+" rows written", rows, e.report.Rows)
}
