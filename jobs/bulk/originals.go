package bulk

import (
	"context"
	"encoding/json"

	"sluice/connectors/format"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs/bulk/prepare"
	"sluice/jobs/load"
	"sluice/jobs/team/access"
)

// Originals says that a session's parts are files as they came, which nobody has prepared.
type Originals struct {
	prepare.Reading
	// Files are in the order in which they load.
	Files []Original `json:"files"`
	// Force answers yes to the verdict's questions, such as whether to load a file that the table holds.
	Force bool `json:"force,omitempty"`
}

// Original is one such file.
type Original struct {
	Part string `json:"part"`
	Name string `json:"name"`
}

// CommitOriginals is PerformAndCommit for such a session, at the cost of one load.
// If a row is invalid or the verdict stops it, it loads nothing, and the session is uploading again.
func (s *Service) CommitOriginals(ctx context.Context, actor access.Actor, name string, originals Originals) (catalog.Job, error) {
	spec, err := json.Marshal(originals)
	if err != nil {
		return catalog.Job{}, err
	}
	return s.performAndCommit(ctx, actor, name, spec)
}

// originalsOf returns nil for a job on prepared parts.
func originalsOf(job catalog.Work) (originals *Originals, err error) {
	if len(job.Spec) > 0 {
		err = json.Unmarshal(job.Spec, &originals)
	}
	return originals, err
}

func (s *Service) commitOriginals(ctx context.Context, a *attempt, place load.Place, originals *Originals) (storage.Entry, error) {
	request, err := originals.request(a)
	if err != nil {
		return storage.Entry{}, err
	}
	a.outcome.ValidParts = int64(len(a.files))
	return s.Loader.Commit(ctx, place, request, a)
}

// request appends the parts to the table, each under the name of its file.
func (o *Originals) request(a *attempt) (load.Request, error) {
	r, err := o.Request()
	if err != nil {
		return r, err
	}
	parts := map[string]format.File{}
	for _, part := range a.files {
		parts[part.Name] = part
	}
	for _, original := range o.Files {
		file, found := parts[original.Part]
		if !found {
			return r, fault.New(fault.Conflict, "Bulk import session '%s' has no part for %s", a.session.Name, original.Name)
		}
		delete(parts, original.Part)
		file.Name = original.Name
		r.Files = append(r.Files, file)
	}
	if len(parts) > 0 {
		return r, fault.New(fault.Conflict, "Bulk import session '%s' has other parts besides these files", a.session.Name)
	}
	r.Table, r.LoadID, r.JobID, r.Start, r.Output.Force = a.Table, a.LoadID, a.ID, a.FirstStartedAt, o.Force
	r.Rules = append(r.Rules, a.hasRecords)
	return r, nil
}

func (a *attempt) hasRecords(_ context.Context, c *load.Case) (*load.Risk, error) {
	if c.Read.Read == c.Read.NotData {
		return nil, fault.New(fault.Conflict, "Nothing was committed: session '%s' has no records", a.session.Name)
	}
	return nil, nil
}
