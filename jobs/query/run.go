package query

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"

	"sluice/connectors/format/relay"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sql/plan"
	"sluice/db/storage/sandbox"
	"sluice/db/storage/value"
	"sluice/jobs"
	"sluice/jobs/export/encode"
	"sluice/jobs/team/access"
)

const maxResultBytes = 10 << 30

// execution is one query job under way.
type execution struct {
	*jobs.Run
	order  Order
	actor  access.Actor
	report Report
}

func (s *Service) run(ctx context.Context, run *jobs.Run) (err error) {
	e := &execution{Run: run, order: stored(run.Work)}
	for _, note := range e.order.Notes {
		run.Logf("%s", note)
	}
	if err := s.awaitTurn(ctx, run, e.order.After); err != nil {
		return err
	}
	if e.actor, err = s.Accounts.ByPrincipal(ctx, run.Owner); err != nil {
		return err
	}
	defer e.publish()
	err = s.runScript(ctx, e)
	if err == nil && e.order.Into != nil {
		err = s.writeTable(ctx, e)
	}
	if err == nil && e.order.Export != nil {
		err = s.export(ctx, e)
	}
	if err != nil {
		_ = os.Remove(s.Dir.Result(run.ID)) // else it goes when the job expires
	}
	return err
}

// query returns the part of a statement that reads.
func (e *execution) query(step step) sandbox.Query {
	return sandbox.Query{Database: e.Database, Parsed: step.reading(), MayRead: e.admit, Now: cmp.Or(e.ScheduledAt, e.CreatedAt)}
}

func columnsOf(checked *plan.Plan) []record.Column { return sandbox.ColumnsOf(checked) }

const uncompressed = gzip.NoCompression

// store runs a query, and keeps its rows as the job's result.
func (s *Service) store(ctx context.Context, e *execution, q sandbox.Query) error {
	// A command on the data directory reads its result back at once, over no network, so compressing would only cost time.
	if e.Owner.Local && e.ScheduledAt.IsZero() {
		return s.execute(ctx, e, q, uncompressed)
	}
	return s.execute(ctx, e, q, gzip.BestSpeed)
}

// spool is store for rows that are on their way to a table, unless a dry run shows them.
func (s *Service) spool(ctx context.Context, e *execution, q sandbox.Query) error {
	if e.order.DryRun {
		return s.store(ctx, e, q)
	}
	return s.execute(ctx, e, q, uncompressed)
}

func (s *Service) execute(ctx context.Context, e *execution, q sandbox.Query, level int) error {
	var rows int64
	e.report.Rows = 0
	err := s.storeRows(e.ID, &e.report, level, func(write encode.Writer) (err error) {
		e.report.Columns, err = s.Storage.Query(ctx, q, func(batch *record.Batch) error {
			rows += int64(batch.Len())
			e.Progress(humanize.Comma(rows)+" rows", 0, 0)
			value.RestoreKinds(batch, batch.Columns())
			return write(batch)
		})
		return err
	})
	if err == nil {
		e.report.Rows = rows
	}
	return err
}

// storeRows makes a job's result anew.
func (s *Service) storeRows(jobID int64, report *Report, level int, rows func(encode.Writer) error) (err error) {
	report.Size, err = writeZipped(s.Dir.Result(jobID), level, func(out io.Writer) error { return rows(encode.MessagePackArrays(out)) })
	return err
}

// admit records a database before any of it is read, since even an error can quote a value.
func (e *execution) admit(database string) error {
	err := e.actor.May(access.Read, access.Database(database))
	if err == nil && database != e.Database && !slices.Contains(e.report.Others, database) {
		e.report.Others = append(e.report.Others, database)
		e.publish()
	}
	return err
}

func (e *execution) publish() {
	e.Report(record.Counts{Read: e.report.Rows, Loaded: e.report.Rows}, e.report.encode())
}

func (r Report) encode() json.RawMessage {
	data, _ := json.Marshal(r) // plain values
	return data
}

// writeZipped fills a new file and returns its size.
func writeZipped(path string, level int, fill func(io.Writer) error) (int64, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, err
	}
	bounded := &boundedFile{file: file}
	zipped, _ := gzip.NewWriterLevel(bounded, level) // a valid level
	behind := relay.NewWriter(zipped)
	if err = cmp.Or(fill(behind), behind.Close()); err == nil {
		err = zipped.Close()
	}
	return bounded.size, errors.Join(err, file.Close())
}

// boundedFile keeps an endless result from filling the disk.
type boundedFile struct {
	file *os.File
	size int64
}

func (f *boundedFile) Write(data []byte) (int, error) {
	f.size += int64(len(data))
	if f.size > maxResultBytes {
		return 0, fault.New(fault.TooLarge, "the result is larger than %s, as it is stored; select fewer rows or columns", humanize.IBytes(maxResultBytes))
	}
	return f.file.Write(data)
}
