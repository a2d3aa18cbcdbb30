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
	"sluice/db/sql/syntax"
	"sluice/db/storage/sandbox"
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
	if e.actor, err = s.Accounts.ByPrincipal(ctx, run.Owner); err != nil {
		return err
	}
	defer e.publish()
	path := s.Dir.Result(run.ID)
	// A command on the data directory reads its result back at once, over no network, so compressing would only cost time.
	level := gzip.BestSpeed
	if run.Owner.Local && run.ScheduledAt.IsZero() {
		level = gzip.NoCompression
	}
	e.report.Size, err = writeZipped(path, level, func(out io.Writer) error { return s.execute(ctx, e, encode.MessagePackArrays(out)) })
	if err == nil && e.order.Into != nil {
		err = s.writeTable(ctx, e)
	}
	if err == nil && e.order.Export != nil {
		err = s.export(ctx, e)
	}
	if err != nil {
		_ = os.Remove(path) // else it goes when the job expires
	}
	return err
}

func (s *Service) execute(ctx context.Context, e *execution, write encode.Writer) (err error) {
	var rows int64
	e.report.Columns, err = s.Storage.Query(ctx, sandbox.Query{
		Database: e.Database, SQL: e.order.SQL, MayRead: e.admit,
		Dialect: syntax.DialectOf(e.order.Engine), Now: cmp.Or(e.ScheduledAt, e.CreatedAt),
	}, func(batch *record.Batch) error {
		rows += int64(batch.Len())
		e.Progress(humanize.Comma(rows)+" rows", 0, 0)
		return write(batch)
	})
	if err == nil {
		e.report.Rows = rows
	}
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
