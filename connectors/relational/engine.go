package relational

import (
	"context"
	"slices"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/window"
)

// Category is where the catalog lists databases.
const Category = "Databases"

// Engine is one kind of server. It implements connectors.Lister and connectors.Confirmer.
type Engine struct {
	Dialect
	Type, Name, Summary string
	Port                int
	// Schemes start its result URLs.
	Schemes []string
	// Grant is the statement that lets a user read, and SchemaHelp says what a schema is here.
	Grant, SchemaHelp string
	// SchemasAreDatabases keeps a listing to the usual schema, unless it names others.
	SchemasAreDatabases bool
	// HasRowSecurity says that the server can hide rows from a user.
	HasRowSecurity bool
	// Open connects and begins the session's transaction.
	Open func(ctx context.Context, server *Server) (Session, error)
	// OpenWriter connects in order to deliver a result.
	OpenWriter func(ctx context.Context, server *Server) (TableWriter, error)
}

// reusable is a session that can read one snapshot after another.
type reusable interface {
	// End ends the transaction, and Begin starts another like it.
	End(ctx context.Context) error
	Begin(ctx context.Context) error
}

func (e Engine) Spec() connectors.Spec {
	reading := option.Set{stallField}
	if e.HasRowSecurity {
		reading = append(reading, rowSecurityField)
	}
	return connectors.Spec{
		Type: e.Type, Name: e.Name, Category: Category, Summary: e.Summary,
		Setup: []string{
			"Create a user for Sluice on the server, and let it only read: " + e.Grant,
			"To export results, give another user the right to create and change tables, and make a second authentication for it.",
			"Let the user connect over TCP from the machine that runs Sluice.",
			"If the server's certificate is not from a public authority, paste its authority's certificate under Advanced, CA Certificate.",
		},
		Authentication:      serverOptions(e.Port),
		CheckAuthentication: checkServer,
		Adapt:               adapt,
		Source:              slices.Concat(SourceOptions(e.SchemaHelp), incrementOptions(), reading),
		CheckSource:         CheckSource,
		Tables:              &connectors.TablesSpec{Options: slices.Concat(option.Set{schemasField(e.SchemasAreDatabases), ViewsField}, reading)},
		Shape:               Shape,
		Destination:         e.destinationSpec(),
	}
}

func (e Engine) Test(ctx context.Context, run *connectors.Run) error {
	return e.inSession(ctx, run, func(Session) error { return nil })
}

func (e Engine) Fetch(ctx context.Context, run *connectors.Run) (result connectors.Result, err error) {
	f := &fetch{Dialect: e.Dialect, run: run}
	err = e.inSession(ctx, run, func(session Session) error {
		f.session = session
		result, err = f.read(ctx)
		return err
	})
	if f.readingBack {
		err = window.FailedCatchUp(err, skipLateRows)
	}
	return result, err
}

func (e Engine) ListTables(ctx context.Context, run *connectors.Run) (listing connectors.Listing, err error) {
	err = e.inSession(ctx, run, func(session Session) error {
		listing, err = e.List(ctx, run, session, Policy{FollowChanges: true, OnlyUsualSchema: e.SchemasAreDatabases})
		return err
	})
	return listing, err
}

const connectTimeout = 30 * time.Second

// connection is a session with the server that watches it.
type connection struct {
	Session
	server *Server
}

func (e Engine) inSession(ctx context.Context, run *connectors.Run, use func(Session) error) error {
	// These are the options of a source that a connection depends on.
	key := run.Options[stallOption] + " " + run.Options[rowSecurityOption]
	c, kept := resume(ctx, run.Idle, key)
	if !kept {
		var err error
		if c, err = e.connect(ctx, run); err != nil {
			return err
		}
	}
	if err := use(c.Session); err != nil {
		defer c.Close()
		return e.failure(ctx, c.server, err, true)
	}
	session, ok := c.Session.(reusable)
	if !ok || run.Idle == nil || session.End(ctx) != nil {
		c.Close()
		return nil
	}
	run.Idle.Keep(key, c)
	return nil
}

// resume begins a transaction on a connection that another table has left, if there is one that still works.
func resume(ctx context.Context, idle *connectors.Idle, key string) (connection, bool) {
	c, kept := idle.Take(key).(connection)
	if !kept {
		return c, false
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if c.Session.(reusable).Begin(ctx) != nil {
		c.Close()
		return c, false
	}
	return c, true
}

func (e Engine) connect(ctx context.Context, run *connectors.Run) (connection, error) {
	server, err := newServer(run)
	if err != nil {
		return connection{}, err
	}
	opening, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	session, err := e.Open(opening, server)
	if err != nil {
		return connection{}, e.failure(ctx, server, err, false)
	}
	return connection{session, server}, nil
}
