package load

import (
	"context"
	"errors"
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
)

// Commit loads the request's files in one transaction. The same LoadID again
// returns the first result.
func Commit(ctx context.Context, writer *storage.Writer, request Request, observer Observer) (storage.Entry, error) {
	if entry, done, err := writer.Database().Committed(ctx, request.LoadID); done || err != nil {
		return entry, err
	}
	if err := request.Output.Check(); err != nil {
		return storage.Entry{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := &commit{ctx: ctx, writer: writer, request: request, observer: observer, intake: &intake{}}
	defer c.rollback()
	r, err := c.prepare()
	if err != nil {
		return storage.Entry{}, err
	}
	hashed := start(func() error { return c.intake.hashRest(ctx) })
	defer func() {
		cancel()
		_ = hashed() // no file stays open; an error that matters is returned below
	}()

	p, err := r.run(ctx, c)
	if p != nil {
		p.tellFiles(observer)
	}
	if err == nil {
		err = hashed()
	}
	if err != nil {
		return storage.Entry{}, err
	}
	p.tellColumns(observer)
	entry, err := c.conclude(p)
	if err == nil && entry.State != storage.Idle {
		c.removeExpired()
	}
	return entry, err
}

// removeExpired keeps a load from bringing back rows that have expired, as one does that reads its source from the start.
func (c *commit) removeExpired() {
	if c.table == nil || c.table.Settings.ExpireDays == 0 {
		return
	}
	removed, err := c.writer.ExpireAndCount(context.WithoutCancel(c.ctx), c.table.Name)
	if err != nil {
		c.observer.Flagf("The table's expired rows could not be removed: %s.", err)
	} else if removed > 0 {
		c.observer.Logf("Removed %s whose time is more than %s ago, as the table's expiry says.",
			count(removed, "row"), count(int64(c.table.Settings.ExpireDays), "day"))
	}
}

// conclude commits what a pass has written.
func (c *commit) conclude(p *pass) (storage.Entry, error) {
	request := c.request
	outcome := storage.Outcome{Counts: p.counts, Cursor: request.Cursor, Files: c.intake.loaded()}
	p.describeFields(&outcome)
	if request.Fetch != nil {
		outcome.Read = request.Fetch.Provenance
		outcome.Read.OwnTime, outcome.Read.Unremembered = p.hasOwnTime(), p.overlap == nil && request.Cursor != nil
		outcome.Read.ForcedStart = p.forcesAStart()
	}
	// The memory would miss what such a load adds, and would keep out what it deletes.
	outcome.RenewsSeen = outcome.Read.Unremembered
	if p.overlap != nil {
		outcome.RememberFrom, outcome.RenewsSeen = p.overlap.rememberFrom(), p.overlap.renews
	}
	if request.Deletes != nil {
		complete, err := c.spareListed(p)
		if err != nil {
			return storage.Entry{}, err
		}
		outcome.Incomplete = !complete
	}
	var verdict Verdict
	outcome.Approve = func(entry storage.Entry) (err error) {
		verdict, err = c.judge(&Case{Entry: entry, Rows: c.load.Uncommitted(), Read: p.counts, pass: p, keysUnknown: outcome.Incomplete})
		return err
	}
	entry, err := c.load.Commit(c.ctx, outcome)
	if err != nil {
		return entry, err
	}
	if first := c.firstReject; first != nil && len(first.Remedies) > 0 {
		c.observer.Log(fault.Notef("The first invalid row: %s.", first).WithRemedy(first.Remedies...))
	}
	verdict.committed(c.observer)
	return entry, nil
}

// judge is the last word before the commit. Its error rolls the load back.
func (c *commit) judge(load *Case) (Verdict, error) {
	load.Request, load.Database, load.Table, load.firstReject = c.request, c.writer.Database(), load.pass.table, c.firstReject
	verdict, err := judge(c.ctx, load)
	switch {
	case err != nil:
		return verdict, err
	case verdict.Stop != nil:
		return verdict, verdict.Stop.stop()
	case c.request.Judge != nil:
		return verdict, c.request.Judge(load.Entry)
	}
	return verdict, nil
}

// commit is the sink that writes to a table.
type commit struct {
	ctx      context.Context
	writer   *storage.Writer
	request  Request
	observer Observer
	intake   *intake
	bytes    int64
	// table is as the load found it, or nil.
	table   *storage.Table
	overlap *overlap
	// load begins with the first chunk, which knows the merge keys' columns.
	load        *storage.Load
	firstReject *record.Reject
	restarted   bool
}

// prepare reads what the table knows of earlier loads.
func (c *commit) prepare() (*reading, error) {
	database, request := c.writer.Database(), &c.request
	var held []storage.LoadedFile
	table, err := database.Table(c.ctx, request.Table)
	if err == nil {
		c.table = &table
	}
	if err == nil && request.tracksFiles() && len(request.Files) > 0 {
		held, err = database.Files(c.ctx, request.Table)
	}
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return nil, err
	}
	if request.tracksFiles() {
		c.intake, err = newIntake(c.ctx, *request, held, c.observer)
		// This part of the verdict needs no row, so it comes before any is read.
		if risk, found := errors.AsType[*Risk](err); found {
			return nil, risk.stop()
		}
		if err != nil {
			return nil, err
		}
		request.Files, request.loadedLines = c.intake.files, c.intake.loadedLines
		if request.SkipHeld && len(request.Files) == 0 {
			c.observer.Logf("No file is new, so the table stays as it is.")
			request.Output, request.Filters, request.Deletes = Output{DefaultTimezone: request.Output.DefaultTimezone}, nil, nil
		}
	}
	r, err := newReading(*request, c.table)
	if err != nil {
		return nil, err
	}
	if c.overlap, err = newOverlap(c.ctx, *request, database, c.table); err != nil {
		return nil, err
	}
	r.overlap = c.overlap
	r.widens, r.settleFirst = true, r.endsInOtherTypes(c.ctx)
	c.bytes = r.size()
	r.repeats, err = findRepeats(c.ctx, *request, database, c.table)
	return r, err
}

func (c *commit) take(chunk *chunk) (err error) {
	c.observer.Reading(chunk.rows, chunk.bytes, c.bytes)
	if chunk.void {
		return nil
	}
	if err := c.reject(chunk); err != nil {
		return err
	}
	if c.load == nil {
		r := c.request
		c.load, err = c.writer.Begin(c.ctx, storage.Plan{
			LoadID: r.LoadID, JobID: r.JobID, Table: r.Table, Mode: r.Output.mode(), MergeKeys: slices.Clone(chunk.keys),
			KeepTime: chunk.time.from == nil, DefaultTime: chunk.time.defaultTime(r.Start), Origin: r.origin(), DeleteAbsent: r.Deletes != nil,
			Timezone: r.Output.DefaultTimezone, Source: r.Source, CursorVersion: r.CursorVersion,
			Definition: r.Definition, Rebuild: r.Rebuild, SomeOnlyUpdate: c.overlap.updatesOnly(),
			ExpectedRows: int64(float64(chunk.rows) * float64(c.bytes) / float64(max(chunk.bytes, 1))),
		})
	}
	if err == nil {
		err = c.load.Write(c.ctx, chunk.columns, &chunk.stored, chunk.updateOnly...)
	}
	for _, day := range chunk.remember {
		if err == nil {
			err = c.load.Remember(c.ctx, day.ids, day.newest)
		}
	}
	return err
}

func (c *commit) reject(chunk *chunk) error {
	rejects := chunk.source.Rejects
	if len(rejects) == 0 {
		return nil
	}
	first := rejects[0]
	if c.request.SkipInvalid {
		if c.firstReject == nil {
			c.firstReject = &first
		}
		return c.observer.Reject(rejects)
	}
	stop := fault.New(fault.Invalid, "%s. Nothing was loaded", first).WithRemedy(SkipInvalidRows).WithRemedy(first.Remedies...)
	if slices.Contains(chunk.mistyped, first.Line) {
		column := fault.Target{Database: c.writer.Database().Name(), Table: c.request.Table, Name: first.Column}
		return stop.WithRemedy(fault.Do("Make the column text", fault.MakeColumnText, column))
	}
	return stop
}

// SkipInvalidRows is the remedy for an invalid row that stops a load.
var SkipInvalidRows = fault.Set("Skip invalid rows", "out.stop_on_invalid_record", "false")

func (c *commit) restart() error {
	c.rollback()
	c.firstReject = nil
	if !c.restarted {
		c.observer.Logf("Later rows changed how a column is read, so the input is read again.")
	}
	c.restarted = true
	return c.observer.Restart()
}

func (c *commit) rollback() {
	if c.load != nil {
		c.load.Rollback()
		c.load = nil
	}
}
