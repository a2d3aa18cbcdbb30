package runner

import (
	"context"
	"path/filepath"
	"slices"
	"sync/atomic"

	"sluice/connectors"
	"sluice/connectors/format"
	"sluice/connectors/window"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/load"
	"sluice/jobs/load/filter"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/spool"
	"sluice/jobs/team/access"
)

// attempt is a job's spec, checked afresh: permissions, credentials and the
// date may all have changed since it was queued.
type attempt struct {
	*jobs.Run
	Spec
	actor   access.Actor
	checked Checked
	// table is where the rows go. It is not the job's own in a joint reading.
	table    string
	read     storage.Provenance
	position storage.Position
	// passedOver is set once the connector has left out a file that the table knows.
	passedOver atomic.Bool
	// cursor is what the connector goes on from.
	cursor record.Cursor
	// restored says that a member's rows are now to be stored in another way, and rebuilt that its table is replaced for that or a like reason.
	restored, rebuilt bool
	// recounting says that every row is being read again, because the table's rows did not add up to the source's.
	recounting bool
	filters    []filter.Spec
	spool      *spool.Spool
	// parts is this table's share of the spool.
	parts spool.Section
}

func (s *Service) begin(ctx context.Context, run *jobs.Run, spec Spec) (*attempt, error) {
	for _, note := range spec.Notes {
		run.Logf("%s", note)
	}
	a, err := s.prepare(ctx, run, run.Table, spec)
	if err != nil {
		return nil, err
	}
	folder, section := run.LoadID, ""
	if member := spec.Member; member != nil {
		folder, section = member.Spool, member.Name
	}
	a.spool, err = spool.Open(filepath.Join(s.Dir.Spools(), folder))
	a.parts = a.spool.Section(section)
	return a, err
}

// prepare makes an attempt that has no spool yet.
func (s *Service) prepare(ctx context.Context, run *jobs.Run, table string, spec Spec) (a *attempt, err error) {
	a = &attempt{Run: run, Spec: spec, table: table, filters: spec.Config.Filters}
	if a.actor, err = s.Accounts.ByPrincipal(ctx, run.Owner); err != nil {
		return nil, err
	}
	// Which cursor there is depends on what is read, so the config is first checked as if there were one.
	stored := Checked{Config: spec.Config, Secrets: run.Secrets}
	if a.checked, err = s.Check(ctx, a.actor, spec.Config, stored, true); err != nil {
		return nil, err
	}
	if err := s.findCursor(ctx, a); err != nil {
		return nil, err
	}
	if a.position.Cursor == nil && spec.Backfill == nil {
		if a.checked, err = s.Check(ctx, a.actor, spec.Config, stored, false); err != nil {
			return nil, err
		}
	}
	a.checked.Connector = a.checked.Connector.For(a.checked.Options)
	a.resume()
	if filter.Hashes(a.filters) {
		key, err := s.Catalog.HashKey(ctx)
		a.filters = filter.WithHashKey(a.filters, key)
		return a, err
	}
	return a, nil
}

func (s *Service) findCursor(ctx context.Context, a *attempt) (err error) {
	if a.read, err = s.provenance(ctx, a.checked); err != nil {
		return err
	}
	if a.Task && a.Member == nil && a.checked.Incremental() {
		return s.findTaskCursor(ctx, a)
	}
	a.position, err = s.Position(ctx, a.Database, a.table, a.Source)
	return err
}

// open returns a run that can reach what a config reads. The caller calls done afterwards.
func (s *Service) open(ctx context.Context, actor access.Actor, checked Checked) (run *connectors.Run, done func(), err error) {
	if run, done, err = s.Authentications.Connect(ctx, actor, checked.credentials); err != nil {
		return nil, nil, err
	}
	run.Options = run.Options.With(checked.Options)
	run.Disk.Upload = func(ctx context.Context, id string) (format.File, error) { return s.Uploads.File(ctx, actor, id) }
	return run, done, nil
}

// connect is open for an attempt. sample is the records wanted, or 0 for all.
func (s *Service) connect(ctx context.Context, a *attempt, sample int) (run *connectors.Run, done func(), err error) {
	var held []storage.LoadedFile
	if sample == 0 && a.skipsHeld() {
		if held, err = s.heldFiles(ctx, a.Database, a.table); err != nil {
			return nil, nil, err
		}
	}
	if run, done, err = s.open(ctx, a.actor, a.checked); err != nil {
		return nil, nil, err
	}
	run.Job, run.Spool = a.Run, a.parts
	known := load.Known(held, a.Config.Out)
	run.Known = func(name, version string) bool {
		if !known(name, version) {
			return false
		}
		a.passedOver.Store(true)
		return true
	}
	run.Start, run.Cursor, run.Backfill, run.Sample = a.FirstStartedAt, a.cursor, a.Backfill, sample
	run.Idle = s.idleOf(a.ParentID)
	run.Merges, run.MergeKeys = a.checked.mayMerge(a.position), a.Config.Out.MergeKeys
	if a.Config.Out.FollowsDeletes() && !a.readsWhole() && a.Backfill == nil && sample == 0 {
		run.Keys = a.parts.Keys()
	}
	return run, done, nil
}

// fetch runs the connector. sample is the records wanted, or 0 for all.
func (s *Service) fetch(ctx context.Context, a *attempt, sample int) (connectors.Result, error) {
	connector, err := s.Connectors.Find(a.checked.Connector.Type)
	if err != nil {
		return connectors.Result{}, err
	}
	run, done, err := s.connect(ctx, a, sample)
	if err != nil {
		return connectors.Result{}, err
	}
	defer done()
	a.Phase("Fetch")
	concealer := authentication.Conceal(a.checked.Connector, a.checked.credentials, run)
	result, err := connector.Fetch(ctx, run)
	return result, window.ExplainFailure(run, concealer.Failure(err))
}

func (a *attempt) skipsHeld() bool { return a.checked.Connector.ReadsFiles && a.checked.Incremental() }

// request describes the load of what was fetched.
func (a *attempt) request(fetched connectors.Result) load.Request {
	shape := a.checked.Shape()
	shape.Fields = slices.Concat(shape.Fields, fetched.Fields)
	parts := a.parts.Files()
	for i := range parts {
		parts[i].Version = fetched.Versions[parts[i].Name]
	}
	// A list of millions of files is not copied without need.
	files := fetched.Files
	if len(parts) > 0 {
		files = append(parts, files...)
	}
	return load.Request{
		Files:   files,
		Parser:  a.Config.In.Parser,
		Records: !a.checked.Connector.ReadsFiles,
		Shape:   shape,
		Overlap: fetched.Overlap,
		DatedBy: datedBy(shape, fetched.Overlap),
		Filters: a.filters,
		Output:  a.Config.Out,

		SkipInvalid: a.Config.SkipsInvalid(),
		SkipHeld:    a.skipsHeld(),
		InferTime:   a.InferTime,
		Start:       a.FirstStartedAt,

		// Saving a source has asked whether it may replace its table with only what is new.
		OnlyNew:    a.SourceID == 0 && a.Member == nil && a.checked.Incremental() && (a.cursor != nil || a.passedOver.Load()),
		StartsOver: a.startsOver(),
		InStep:     a.Member != nil || a.Config.Out.FollowsDeletes(),
		Scheduled:  !a.ScheduledAt.IsZero() && !a.checked.Incremental(),

		LoadID: a.LoadID,
		JobID:  a.ID,
		Table:  a.Table,
	}
}

// datedBy prefers the time by which records are selected, since every newer record is then in the same reading.
// A database's records have no time of their own, and it sorts them itself.
func datedBy(shape connectors.Shape, overlap *connectors.Overlap) string {
	if shape.TimeField == "" || overlap == nil {
		return shape.TimeField
	}
	return overlap.Field
}
