package kind

import (
	"cmp"
	"context"
	"slices"

	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/jobs"
)

// Registry holds every kind of job.
type Registry struct {
	queue   *jobs.Queue
	storage *storage.Storage
	kinds   []Kind
}

func NewRegistry(queue *jobs.Queue, databases *storage.Storage) *Registry {
	return &Registry{queue: queue, storage: databases}
}

// Add registers a kind and has the queue run it. Call it before the queue recovers or starts.
func (r *Registry) Add(kind Kind) {
	if kind.Target != nil && kind.Recover == nil {
		kind.Recover = r.Recover
	}
	r.kinds = append(r.kinds, kind)
	r.queue.Handle(kind.Name, kind.Handler)
}

// All returns the kinds in the order of their labels.
func (r *Registry) All() []Kind {
	return slices.SortedFunc(slices.Values(r.kinds), func(a, b Kind) int { return cmp.Compare(a.Label, b.Label) })
}

// Named returns a kind. One that is not registered has only a name and a label.
func (r *Registry) Named(name catalog.JobKind) Kind {
	for _, kind := range r.kinds {
		if kind.Name == name {
			return kind
		}
	}
	return Kind{Name: name, Label: string(name)}
}

// Scratch returns the names of the kinds that lists leave out.
func (r *Registry) Scratch() []catalog.JobKind {
	var names []catalog.JobKind
	for _, kind := range r.kinds {
		if kind.Scratch {
			names = append(names, kind.Name)
		}
	}
	return names
}

// Describe returns a job's description, with its defaults filled in.
func (r *Registry) Describe(job catalog.Job) (description Description, err error) {
	if describe := r.Named(job.Kind).Describe; describe != nil {
		description, err = describe(job)
	}
	description.Type = cmp.Or(description.Type, string(job.Kind))
	description.Text = cmp.Or(description.Text, job.Title)
	return description, err
}

// Target returns the table that a job writes, or nil.
func (r *Registry) Target(job catalog.Job) *Target {
	target := r.Named(job.Kind).Target
	if target == nil {
		return nil
	}
	return target(job)
}

// Commit is an entry that a job made in a database's ledger.
type Commit struct {
	Database string
	storage.Entry
}

// NextToUndo returns the last of a job's commits that can be undone, or else its first.
// Its ID is 0 if the ledger has none.
func (r *Registry) NextToUndo(ctx context.Context, job catalog.Job) (commit Commit, err error) {
	for target := r.Target(job); target != nil && commit.State != storage.Undoable; target = target.Earlier {
		entry, committed, err := r.storage.Committed(ctx, target.Database, cmp.Or(target.LoadID, job.LoadID))
		if err != nil {
			return Commit{}, err
		}
		if committed {
			commit = Commit{target.Database, entry}
		}
	}
	return commit, nil
}

// CanUndo reports whether nothing stands in the way of undoing a commit, as a later change of its table does.
func (r *Registry) CanUndo(ctx context.Context, commit Commit) bool {
	if commit.State != storage.Undoable {
		return false
	}
	db, err := r.storage.Database(ctx, commit.Database)
	if err != nil {
		return false
	}
	reversal, err := db.Reversal(ctx, commit.ID)
	return err == nil && reversal.Obstacle == nil
}

// Recover asks the ledger, which is the truth, whether a job's commit took
// effect. If it did, Recover fills in the job's result.
func (r *Registry) Recover(ctx context.Context, job *catalog.Job) (bool, error) {
	target := r.Target(*job)
	if target == nil {
		return false, nil
	}
	entry, committed, err := r.storage.Committed(ctx, target.Database, cmp.Or(target.LoadID, job.LoadID))
	if !committed {
		return false, err
	}
	job.Counts = entry.Counts
	job.Flagged = job.Flagged || entry.Counts.Rejected > 0
	if fill := r.Named(job.Kind).Committed; fill != nil {
		err = fill(ctx, job, entry)
	}
	return true, err
}
