// Package route registers routes, each with the policy that says who may call it
// and how the audit log words it.
package route

import (
	"context"
	"strconv"

	"sluice/db/catalog"
	"sluice/jobs/team/access"
)

// Policy is what a route declares. Start from a role, and add to it:
//
//	route.Editor.Change("rename the table {database}.{table} to {name}")
type Policy struct {
	// Role is the lowest that the route answers. It is empty for a route that needs no account.
	Role catalog.Role
	// ImportKeys opens the route to import-only keys as well.
	ImportKeys bool
	// FileBody marks a body that is a file, which only the handler may read.
	FileBody bool
	// NoPage marks a GET of the console that gives a part of a page, data or a redirect. The tests that look at every page leave it out.
	NoPage bool
	// Action is what the audit log records. The zero Action records nothing.
	Action Action
	// Find, if set, looks up what an address names, so that no page links to what is gone or hidden.
	Find Finder

	// unlogged tells a deliberate lack of an action from a forgotten one.
	unlogged bool
}

// The roles. Whether someone may touch a particular thing is still decided in jobs.
var (
	Anyone = Policy{}
	Viewer = Policy{Role: catalog.Viewer}
	Editor = Policy{Role: catalog.Editor}
	Admin  = Policy{Role: catalog.Admin}
)

// Action is an entry of the audit log, before a request has filled it in.
type Action struct {
	Kind catalog.AuditKind
	// Sentence starts with a verb. Each {name} in it stands for a part of the path, or else a parameter.
	Sentence string
	// Settings are the parameters that are recorded as fields. None may hold a secret or a row's value.
	Settings []string
	// Routine is for what a program may do every second. It is recorded once an hour.
	Routine bool
	// FindName gives {name} for a route whose path has only an :id.
	FindName NameFinder
}

// NameFinder returns the name of a thing, or "" if the actor cannot see it.
type NameFinder func(ctx context.Context, actor access.Actor, id int64) string

// Finder fails unless the actor can see what the parameters of a path name.
type Finder func(ctx context.Context, actor access.Actor, param func(name string) string) error

// ByID is the Finder of a path that has the id of a thing under a name.
func ByID[T any](name string, get func(context.Context, access.Actor, int64) (T, error)) Finder {
	return func(ctx context.Context, actor access.Actor, param func(string) string) error {
		id, err := strconv.ParseInt(param(name), 10, 64)
		if err == nil {
			_, err = get(ctx, actor, id)
		}
		return err
	}
}

// Admit refuses an actor whose role is too low.
func (p Policy) Admit(actor access.Actor) error {
	switch p.Role {
	case catalog.Admin:
		return actor.May(access.Administer, access.Object{})
	case catalog.Editor:
		return actor.May(access.Write, access.Object{})
	case catalog.Viewer:
		return actor.May(access.Read, access.Object{})
	default:
		return nil
	}
}

// OrImportKey is for what log shippers and bulk import clients call. Such a route must never give a row back.
func (p Policy) OrImportKey() Policy {
	p.ImportKeys = true
	return p
}

// ReceivesFile lifts the limit on the body's size, which the handler must then bound.
func (p Policy) ReceivesFile() Policy {
	p.FileBody = true
	return p
}

// NotAPage sets NoPage. A download needs no such mark, since it has an action.
func (p Policy) NotAPage() Policy {
	p.NoPage = true
	return p
}

// Change records a change to data or settings.
func (p Policy) Change(sentence string) Policy { return p.records(catalog.AuditChange, sentence) }

// Run records the start of a job.
func (p Policy) Run(sentence string) Policy { return p.records(catalog.AuditRun, sentence) }

// Undo records an undo or a restore.
func (p Policy) Undo(sentence string) Policy { return p.records(catalog.AuditUndo, sentence) }

// Query records a query.
func (p Policy) Query(sentence string) Policy { return p.records(catalog.AuditQuery, sentence) }

// Export records that rows or files left Sluice.
func (p Policy) Export(sentence string) Policy { return p.records(catalog.AuditExport, sentence) }

// Login records the start or end of a session.
func (p Policy) Login(sentence string) Policy { return p.records(catalog.AuditLogin, sentence) }

func (p Policy) records(kind catalog.AuditKind, sentence string) Policy {
	p.Action.Kind = kind
	p.Action.Sentence = sentence
	return p
}

// Unlogged is for a POST that changes nothing worth an entry, such as an autosave.
func (p Policy) Unlogged() Policy {
	p.unlogged = true
	return p
}

// With sets Action.Settings.
func (p Policy) With(settings ...string) Policy {
	p.Action.Settings = settings
	return p
}

// Routine sets Action.Routine.
func (p Policy) Routine() Policy {
	p.Action.Routine = true
	return p
}

// NamedBy sets Action.FindName.
func (p Policy) NamedBy(find NameFinder) Policy {
	p.Action.FindName = find
	return p
}

// LinkedIf sets Find.
func (p Policy) LinkedIf(find Finder) Policy {
	p.Find = find
	return p
}
