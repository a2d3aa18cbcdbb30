package runner

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"sluice/connectors"
	"sluice/connectors/file"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs"
	"sluice/jobs/load"
	"sluice/jobs/source/config"
	"sluice/jobs/source/spool"
	"sluice/jobs/team/access"
)

// PreviewRows is how many rows a preview shows.
const PreviewRows = 100

// PreviewOrder asks what a config would load.
type PreviewOrder struct {
	Config config.Config
	// Previous is the stored config whose secrets a mask stands for.
	Previous  Checked
	InferTime bool
	// Database and Table, if given, are where the rows would go.
	Database, Table string
	// Source, if set, is the key of the saved source whose next run this stands for.
	Source string
	// Session, if set, lets previews that read the same records share one fetch.
	Session string
	// Whole fetches and reads all of the input, so that the effect is exact.
	Whole bool
}

type previewSpec struct {
	Spec
	Whole bool `json:"whole,omitempty"`
}

// Preview queues a preview. One still under way in the same session is
// returned if it is the same, and otherwise cancelled.
func (s *Service) Preview(ctx context.Context, actor access.Actor, order PreviewOrder) (catalog.Job, error) {
	if err := actor.May(access.Write, access.Database(order.Database)); err != nil {
		return catalog.Job{}, err
	}
	if order.Config.ManyTables() || order.Table == config.AllTables {
		return catalog.Job{}, fault.New(fault.Invalid, "a preview shows one table, and this load has many").
			WithRemedy(fault.Do("List them", fault.ListTables, fault.Target{}))
	}
	if order.Whole {
		if err := CheckPlacement(actor, order.Database, order.Table); err != nil {
			return catalog.Job{}, err
		}
	}
	checked, err := s.Check(ctx, actor, order.Config, order.Previous, false)
	if err != nil {
		return catalog.Job{}, err
	}
	work := catalog.Work{
		Kind: catalog.PreviewJob, Title: checked.Connector.Name, Owner: actor.Principal,
		Database: order.Database, Table: order.Table, Secrets: checked.Secrets, LoadID: rand.Text(),
	}
	spec := Spec{Config: checked.Config, Source: order.Source, InferTime: order.InferTime, Notes: order.Config.Warnings}
	if work.Spec, err = json.Marshal(previewSpec{spec, order.Whole}); err != nil {
		return catalog.Job{}, err
	}
	if order.Session == "" {
		return s.Queue.Submit(ctx, work, nil)
	}
	reads := fmt.Sprintf("%q %d %q %q %x", order.Session, actor.UserID, checked.Options, checked.credentials.Options, checked.AuthenticationID)
	work.LoadID = fmt.Sprintf("sample-%.16x", sha256.Sum256([]byte(reads)))
	return s.takeOver(ctx, work)
}

// takeOver queues a preview once no other is using its spool.
func (s *Service) takeOver(ctx context.Context, work catalog.Work) (catalog.Job, error) {
	s.previewing.Lock()
	defer s.previewing.Unlock()
	others, err := s.Catalog.Jobs(ctx, catalog.JobFilter{Kind: catalog.PreviewJob, Statuses: catalog.Unfinished})
	if err != nil {
		return catalog.Job{}, err
	}
	for _, other := range others {
		if other.LoadID != work.LoadID {
			continue
		}
		if bytes.Equal(other.Spec, work.Spec) && other.Database == work.Database && other.Table == work.Table {
			return other, nil
		}
		if _, err := s.Queue.Kill(ctx, other.ID); err != nil {
			return catalog.Job{}, err
		}
		if _, err := s.Queue.Await(ctx, other.ID); err != nil {
			return catalog.Job{}, err
		}
	}
	return s.Queue.Submit(ctx, work, nil)
}

func (s *Service) preview(ctx context.Context, run *jobs.Run) error {
	var spec previewSpec
	if err := json.Unmarshal(run.Spec, &spec); err != nil {
		return err
	}
	a, err := s.begin(ctx, run, spec.Spec)
	if err != nil {
		return err
	}
	var fetched connectors.Result
	if spec.Whole {
		fetched, err = s.fetch(ctx, a, 0)
	} else {
		fetched, err = s.fetchSample(ctx, a)
	}
	if err != nil {
		return err
	}
	scope := load.Scope{
		Rows: PreviewRows, Whole: spec.Whole, Sampled: !spec.Whole && spec.Config.In.Type != file.UploadType, Reading: run.Reading,
	}
	if err := unlessMissing(s.locate(ctx, run.Work, &scope)); err != nil {
		return err
	}
	run.Phase("Read")
	request := a.request(fetched)
	request.Source = spec.Source
	if spec.Whole {
		request.Fetch = a.describeFetch(fetched)
		err = a.settleMethod(&request, fetched)
	} else if run.Table != "" {
		// A sample cannot tell which rows are gone, but it can tell how the rest would arrive.
		err = a.settleMode(&request.Output, fetched)
	}
	if err != nil {
		return err
	}
	sample, err := s.Loader.Preview(ctx, request, scope)
	if err != nil {
		return err
	}
	run.Report(sample.Counts, nil)
	data, err := json.Marshal(sample)
	if err != nil {
		return err
	}
	return os.WriteFile(s.Dir.Result(run.ID), data, 0o600)
}

// locate finds the database and the table that a preview's rows would go to.
func (s *Service) locate(ctx context.Context, work catalog.Work, scope *load.Scope) (err error) {
	if scope.Database, err = s.Storage.Database(ctx, work.Database); err != nil {
		return err
	}
	table, err := scope.Database.Table(ctx, work.Table)
	if err == nil {
		scope.Table = &table
	}
	return err
}

// fetchSample fetches a few records, or reuses those that the session already has.
func (s *Service) fetchSample(ctx context.Context, a *attempt) (connectors.Result, error) {
	if declared, complete := a.spool.Complete(); complete {
		a.Logf("Using the records that an earlier preview fetched")
		return connectors.Result{Fields: declared.Fields, Key: declared.Key}, nil
	}
	fetched, err := s.fetch(ctx, a, PreviewRows)
	if err == nil && len(fetched.Files) == 0 {
		err = a.spool.MarkComplete(spool.Declared{Fields: fetched.Fields, Key: fetched.Key})
	}
	return fetched, err
}

// Sample returns what a preview job found, or why it failed.
func (s *Service) Sample(ctx context.Context, actor access.Actor, jobID int64) (load.Sample, error) {
	var sample load.Sample
	job, err := s.Catalog.Job(ctx, jobID)
	if err != nil {
		return sample, err
	}
	if err := cmp.Or(actor.May(access.Read, access.Database(job.Database)), actor.May(access.Use, access.OwnedBy(job.Owner.UserID))); err != nil {
		return sample, access.Hide(err, fmt.Sprint("Job ", jobID))
	}
	if job.Kind == catalog.PreviewJob && job.Error != "" {
		return sample, fault.ErrorOf(fault.Invalid, job.Problems)
	}
	data, err := os.ReadFile(s.Dir.Result(jobID))
	if job.Kind != catalog.PreviewJob || job.Status != catalog.Success || errors.Is(err, fs.ErrNotExist) {
		return sample, fault.New(fault.NotFound, "job %d has no preview to show; generate a new one", jobID)
	}
	if err == nil {
		err = json.Unmarshal(data, &sample)
	}
	return sample, err
}
