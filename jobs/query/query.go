// Package query runs users' SQL as jobs, and keeps the results.
package query

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/warehouse"
	"sluice/jobs"
	"sluice/jobs/access"
	"sluice/jobs/export"
)

const (
	workers        = 2
	timeout        = 10 * time.Minute
	maxSQLBytes    = 1 << 20
	maxResultBytes = 4 << 30
)

type Service struct {
	Catalog   *catalog.Catalog
	Warehouse *warehouse.Warehouse
	Queue     *jobs.Queue
	Accounts  *access.Accounts
	Dir       datadir.Dir
}

// Register has the queue run queries.
func (s *Service) Register() {
	s.Queue.Handle(catalog.QueryJob, jobs.Handler{Workers: workers, Run: s.run})
}

// Spec is what a query job is to do.
type Spec struct {
	SQL string `json:"sql"`
	// Engine is the name that the client asked for. All run on the one engine.
	Engine string `json:"engine,omitempty"`
}

// SpecOf returns a query job's spec.
func SpecOf(work catalog.Work) Spec {
	var spec Spec
	_ = json.Unmarshal(work.Spec, &spec) // Issue wrote it
	return spec
}

// Order is a query to run.
type Order struct {
	Spec
	Database    string
	DomainKey   string
	ScheduledAt time.Time
}

// Issue queues a query. Mistakes in its SQL fail the job, not this call.
func (s *Service) Issue(ctx context.Context, actor access.Actor, order Order) (catalog.Job, error) {
	if err := actor.May(access.Read, access.Database(order.Database)); err != nil {
		return catalog.Job{}, err
	}
	if strings.TrimSpace(order.SQL) == "" || len(order.SQL) > maxSQLBytes {
		return catalog.Job{}, fault.Field("query", "must hold one SQL statement of at most 1 MiB")
	}
	if _, err := s.Warehouse.Database(ctx, order.Database); err != nil {
		return catalog.Job{}, err
	}
	spec, err := json.Marshal(order.Spec)
	if err != nil {
		return catalog.Job{}, err
	}
	return s.Queue.Submit(ctx, catalog.Work{
		Kind: catalog.QueryJob, Title: title(order.SQL), Owner: actor.Principal, Database: order.Database,
		Spec: spec, DomainKey: order.DomainKey, ScheduledAt: order.ScheduledAt,
	}, nil)
}

func title(sql string) string {
	const longest = 80
	line := []rune(strings.Join(strings.Fields(sql), " "))
	if len(line) > longest {
		return string(line[:longest]) + "…"
	}
	return string(line)
}

func (s *Service) run(ctx context.Context, run *jobs.Run) (err error) {
	actor, err := s.Accounts.ByPrincipal(ctx, run.Owner)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(s.Dir.Result(run.ID), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(file.Name()) // else it goes when the job expires
		}
	}()
	stored := &boundedFile{File: file}
	zipped, _ := gzip.NewWriterLevel(stored, gzip.BestSpeed) // a valid level
	write := export.MessagePackArrays(zipped)

	var report Report
	var rows int64
	report.Columns, err = s.Warehouse.Query(ctx, warehouse.Query{
		Database: run.Database, SQL: SpecOf(run.Work).SQL, Timeout: timeout,
		MayRead: func(database string) error { return actor.May(access.Read, access.Database(database)) },
	}, func(batch *record.Batch) error {
		rows += int64(batch.Len())
		run.Progress(humanize.Comma(rows)+" rows", 0, 0)
		return write(batch)
	})
	if err != nil {
		return err
	}
	if err := zipped.Close(); err != nil {
		return err
	}
	report.Size = stored.size
	encoded, err := json.Marshal(report)
	run.Report(record.Counts{Read: rows, Loaded: rows}, encoded)
	return err
}

// boundedFile keeps an endless result from filling the disk.
type boundedFile struct {
	*os.File
	size int64
}

func (f *boundedFile) Write(data []byte) (int, error) {
	if f.size += int64(len(data)); f.size > maxResultBytes {
		return 0, fault.New(fault.TooLarge, "the result is larger than %s, compressed; select fewer rows or columns", humanize.IBytes(maxResultBytes))
	}
	return f.File.Write(data)
}
