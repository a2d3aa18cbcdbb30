// Package relational reads a table or a query from an SQL server. It is all of
// a database connector but the server's own protocol and types.
package relational

import (
	"context"
	"strings"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
)

// Dialect is one kind of server. It implements connectors.Connector.
type Dialect struct {
	Type, Name, Summary string
	Port                int
	// Grant is the statement that lets a user read, and SchemaHelp says what a schema is here.
	Grant, SchemaHelp string
	// NameQuote encloses an identifier, and Parameter stands for a statement's one argument.
	NameQuote, Parameter string
	// BeforeYearOne is the condition that the time in column %[1]s is too early to be one.
	BeforeYearOne string
	// PrimaryKey selects the names of a key's columns, given a schema, or "", and a table.
	PrimaryKey string
	// Open connects and begins a read-only transaction on one snapshot.
	Open func(ctx context.Context, server *Server) (Session, error)
	// Explain makes a fault of an error that the server sent, and returns nil for others.
	Explain func(err error) error
}

// Session is one connection.
type Session interface {
	// Parse has the server check a statement without running it.
	Parse(ctx context.Context, sql string) error
	// Query runs one statement. Its rows are read to their end before the next.
	Query(ctx context.Context, sql string, args ...string) (Rows, error)
	// Close also stops a statement that the server is still running.
	Close()
}

// Rows is a result on its way from the server.
type Rows interface {
	Columns() []Column
	// Next returns a row, valid until the next call, or nil after the last.
	// A nil value is NULL; others are spelled as their column's Kind says.
	Next() ([][]byte, error)
}

func (d Dialect) Spec() connectors.Spec {
	return connectors.Spec{
		Type: d.Type, Name: d.Name, Category: "Databases", Summary: d.Summary,
		Setup: []string{
			"Create a user for Sluice on the server, and let it only read: " + d.Grant,
			"Let that user connect over TCP from the machine that runs Sluice.",
			"If the server's certificate is not from a public authority, paste its authority's certificate under Advanced, CA Certificate.",
		},
		Authentication: serverOptions(d.Port), CheckAuthentication: checkServer,
		Source: sourceOptions(d.SchemaHelp), CheckSource: checkSource,
		Shape: func(values option.Values) connectors.Shape {
			return connectors.Shape{Key: values.List(keyOption), Whole: !values.Bool(connectors.Incremental)}
		},
	}
}

func (d Dialect) Test(ctx context.Context, run *connectors.Run) error {
	return d.inSession(ctx, run, func(Session) error { return nil })
}

func (d Dialect) Fetch(ctx context.Context, run *connectors.Run) (result connectors.Result, err error) {
	err = d.inSession(ctx, run, func(session Session) error {
		result, err = (&fetch{Dialect: d, run: run, session: session}).read(ctx)
		return err
	})
	return result, err
}

const connectTimeout = 30 * time.Second

func (d Dialect) inSession(ctx context.Context, run *connectors.Run, use func(Session) error) error {
	server, err := newServer(run)
	if err != nil {
		return err
	}
	opening, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	session, err := d.Open(opening, server)
	if err != nil {
		return d.failure(ctx, server, err, false)
	}
	defer session.Close()
	if err := use(session); err != nil {
		return d.failure(ctx, server, err, true)
	}
	return nil
}

func (d Dialect) quote(name string) string {
	return d.NameQuote + strings.ReplaceAll(name, d.NameQuote, d.NameQuote+d.NameQuote) + d.NameQuote
}
