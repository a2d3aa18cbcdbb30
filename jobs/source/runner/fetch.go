package runner

import (
	"context"
	"path/filepath"
	"slices"

	"sluice/connectors"
	"sluice/connectors/format"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/load"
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
	cursor  record.Cursor
	spool   *spool.Spool
}

func (s *Service) begin(ctx context.Context, run *jobs.Run, spec Spec, cursor record.Cursor) (*attempt, error) {
	for _, note := range spec.Notes {
		run.Logf("%s", note)
	}
	a := &attempt{Run: run, Spec: spec, cursor: cursor}
	var err error
	if a.actor, err = s.Accounts.ByPrincipal(ctx, run.Owner); err != nil {
		return nil, err
	}
	stored := Checked{Config: spec.Config, Secrets: run.Secrets}
	if a.checked, err = s.Check(ctx, a.actor, spec.Config, stored, cursor != nil || spec.Backfill != nil); err != nil {
		return nil, err
	}
	a.checked.Connector = a.checked.Connector.For(a.checked.Options)
	a.spool, err = spool.Open(filepath.Join(s.Dir.Spools(), run.LoadID))
	return a, err
}

// fetch runs the connector. sample is the records wanted, or 0 for all.
func (s *Service) fetch(ctx context.Context, a *attempt, sample int) (connectors.Result, error) {
	connector, err := s.Connectors.Find(a.checked.Connector.Type)
	if err != nil {
		return connectors.Result{}, err
	}
	run, done, err := s.Authentications.Connect(ctx, a.actor, a.checked.credentials)
	if err != nil {
		return connectors.Result{}, err
	}
	defer done()
	run.Job, run.Spool, run.Options = a.Run, a.spool, run.Options.With(a.checked.Options)
	run.Start, run.Cursor, run.Backfill, run.Sample = a.FirstStartedAt, a.cursor, a.Backfill, sample
	run.Disk.Upload = func(ctx context.Context, id string) (format.File, error) { return s.Uploads.File(ctx, a.actor, id) }
	var held []storage.LoadedFile
	if sample == 0 && a.skipsHeld() {
		if held, err = s.heldFiles(ctx, a.Database, a.Table); err != nil {
			return connectors.Result{}, err
		}
	}
	run.Known = load.Known(held, a.Config.Out)
	a.Phase("Fetch")
	return connector.Fetch(ctx, run)
}

func (a *attempt) skipsHeld() bool { return a.checked.Connector.ReadsFiles && a.checked.Incremental() }

// request describes the load of what was fetched.
func (a *attempt) request(fetched connectors.Result) load.Request {
	shape := a.checked.Shape()
	shape.Fields = slices.Concat(shape.Fields, fetched.Fields)
	parts := a.spool.Files()
	for i := range parts {
		parts[i].Version = fetched.Versions[parts[i].Name]
	}
	return load.Request{
		Files:   append(parts, fetched.Files...),
		Parser:  a.Config.In.Parser,
		Records: !a.checked.Connector.ReadsFiles,
		Shape:   shape,
		Overlap: fetched.Overlap,
		Filters: a.Config.Filters,
		Output:  a.Config.Out,

		SkipInvalid: a.Config.SkipsInvalid(),
		SkipHeld:    a.skipsHeld(),
		InferTime:   a.InferTime,
		Start:       a.FirstStartedAt,

		LoadID: a.LoadID,
		JobID:  a.ID,
		Table:  a.Table,
	}
}
