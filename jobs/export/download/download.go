// Package download turns tables, results and databases into files to save.
package download

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/db/storage/browse"
	"sluice/jobs/export/encode"
	"sluice/jobs/export/turns"
	"sluice/jobs/query"
	"sluice/jobs/table"
	"sluice/jobs/team/access"
)

// A download holds a snapshot or a temporary file, so only so many run at once.
var atOnce = turns.Limit{Total: 12, PerPerson: 3}

type Service struct {
	Tables  *table.Service
	Queries *query.Service
	Dir     datadir.Dir

	turns turns.Queue
}

// Request is how rows are wanted.
type Request struct {
	Format          encode.Format
	ForSpreadsheets bool
}

// Receiver is told what file is coming, and returns where to write it. The size
// is 0 for a file that is streamed as it is made, and so may yet fail.
// cutOff ends a write that is waiting for the client.
type Receiver func(name, contentType string, size int64) (out io.Writer, cutOff func())

// destination is a Receiver whose writes end with the download.
type destination func(name, contentType string, size int64) io.Writer

// run gives a download its turn, and cuts it off if its database is deleted or erased from.
func (s *Service) run(ctx context.Context, actor access.Actor, receiver Receiver, download func(context.Context, destination) error) error {
	release, err := s.turns.Take(ctx, atOnce, actor.UserID)
	if err != nil {
		return err
	}
	defer release()
	ctx, stop := storage.Interruptible(ctx)
	defer stop()
	// The receiver must not be touched once this call has returned.
	var cutting sync.WaitGroup
	defer cutting.Wait()
	sent := make(chan struct{})
	defer close(sent)
	return download(ctx, func(name, contentType string, size int64) io.Writer {
		out, cutOff := receiver(name, contentType, size)
		cutting.Go(func() {
			select {
			case <-ctx.Done():
				cutOff()
			case <-sent:
			}
		})
		return contextWriter{ctx, out}
	})
}

// contextWriter starts no write once its context has ended.
type contextWriter struct {
	ctx context.Context
	out io.Writer
}

func (w contextWriter) Write(data []byte) (int, error) {
	if err := context.Cause(w.ctx); err != nil {
		return 0, err
	}
	return w.out.Write(data)
}

// Table sends the rows of a view, from one snapshot.
func (s *Service) Table(ctx context.Context, actor access.Actor, database, name string, view browse.View, request Request, receiver Receiver) error {
	return s.run(ctx, actor, receiver, func(ctx context.Context, to destination) error {
		return s.sendTable(ctx, actor, database, name, view, request, to)
	})
}

func (s *Service) sendTable(ctx context.Context, actor access.Actor, database, name string, view browse.View, request Request, to destination) error {
	described, err := s.Tables.Table(ctx, actor, database, name)
	if err != nil {
		return err
	}
	var knownRows int64
	if !view.Narrowed() {
		knownRows = described.Rows
	}
	return s.send(database+"."+name, request, knownRows, described.Columns, to, func(write encode.Writer) error {
		return s.Tables.Scan(ctx, actor, database, name, view, func(batch *record.Batch) error {
			if !slices.EqualFunc(batch.Vectors, described.Columns, func(v record.Vector, c record.Column) bool { return v.Name == c.Name }) {
				return fault.New(fault.Conflict, "The columns of %s.%s have just changed. Download it again", database, name)
			}
			return write(batch)
		})
	})
}

// Result sends the rows that a query found.
func (s *Service) Result(ctx context.Context, actor access.Actor, jobID int64, request Request, receiver Receiver) error {
	return s.run(ctx, actor, receiver, func(ctx context.Context, to destination) error {
		return s.sendResult(ctx, actor, jobID, request, to)
	})
}

func (s *Service) sendResult(ctx context.Context, actor access.Actor, jobID int64, request Request, to destination) error {
	result, err := s.Queries.Result(ctx, actor, jobID)
	if err != nil {
		return err
	}
	defer result.Close()
	return s.send(fmt.Sprint("result-", jobID), request, result.Rows, result.Columns, to, func(write encode.Writer) error {
		return result.Each(func(batch *record.Batch) error { return errors.Join(ctx.Err(), write(batch)) })
	})
}

// Database sends a consistent copy of a database's file.
func (s *Service) Database(ctx context.Context, actor access.Actor, database string, receiver Receiver) error {
	return s.run(ctx, actor, receiver, func(ctx context.Context, to destination) error {
		return s.sendWhole(database+".sqlite", "application/vnd.sqlite3", to, func(path string) error {
			return s.Tables.Copy(ctx, actor, database, path)
		})
	})
}

func (s *Service) send(name string, request Request, knownRows int64, columns []record.Column, to destination, rows func(encode.Writer) error) error {
	format := request.Format
	if err := format.Check(knownRows); err != nil {
		return err
	}
	file := encode.File{Format: format, Columns: columns, ForSpreadsheets: request.ForSpreadsheets, Rows: rows}
	name += "." + string(format)
	if format != encode.Excel {
		return file.Stream(to(name, format.ContentType(), 0))
	}
	// Any row may pass one of Excel's limits, and a refusal can only be read before the first byte.
	return s.sendWhole(name, format.ContentType(), to, func(path string) error {
		out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(file.Stream(out), out.Close())
	})
}

// sendWhole sends a file once it has been made.
func (s *Service) sendWhole(name, contentType string, to destination, create func(path string) error) error {
	path := filepath.Join(s.Dir.Temp(), rand.Text())
	defer os.Remove(path)
	if err := create(path); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil {
		_, err = io.Copy(to(name, contentType, info.Size()), file)
	}
	return err
}
