package interactive

import (
	"cmp"
	"context"
	"strings"

	"sluice/db/fault"
	"sluice/db/sql/plan"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
	"sluice/db/storage/sandbox"
	"sluice/jobs/query/metadata"
	"sluice/jobs/team/access"
)

// Session is the state of a connection. The client keeps it, and sends it with each statement.
type Session struct {
	// Catalog is what the client calls the one catalog. It and Database may be empty.
	Catalog, Database string
	// Prepared has the SQL of each prepared statement, by its name.
	Prepared      map[string]string
	InTransaction bool
}

// Outcome is what a statement did, besides giving rows.
type Outcome struct {
	// Action is Trino's name for a statement that is no query, such as "INSERT".
	Action string
	// Rows counts those that were written or deleted, and is nil for other statements.
	Rows *int64
	// Warning tells of something that was asked for and has no effect.
	Warning string

	// The rest are changes for the client to make to its Session.
	Catalog, Database                  string
	Prepared, PreparedSQL, Deallocated string
	StartsTransaction, EndsTransaction bool
}

// execution is one statement under way.
type execution struct {
	*Service
	*statement
	actor   access.Actor
	session Session
}

func (e *execution) run(ctx context.Context, sql string) (Outcome, error) {
	parsed, err := syntax.Parse(sql, syntax.Trino)
	if err != nil {
		return Outcome{}, err
	}
	execute, isExecute := parsed.Body.(*syntax.Execute)
	if !isExecute {
		return e.dispatch(ctx, parsed, arguments{})
	}
	inner, err := e.prepared(execute.Name, execute.SQL)
	if err != nil {
		return Outcome{}, err
	}
	if inner.Parameters != len(execute.Using) {
		return Outcome{}, fault.New(fault.Invalid, "the number of values, %d, is not the number of ? marks, %d", len(execute.Using), inner.Parameters)
	}
	return e.dispatch(ctx, inner, arguments{values: execute.Using, in: parsed})
}

// arguments are the values of EXECUTE ... USING, and the statement that has their text.
type arguments struct {
	values []syntax.Expr
	in     syntax.Statement
}

// prepared parses the prepared statement of a name or, without a name, the SQL that is given.
func (e *execution) prepared(name, sql string) (syntax.Statement, error) {
	if name != "" {
		var known bool
		sql, known = e.session.Prepared[name]
		if !known {
			return syntax.Statement{}, fault.New(fault.NotFound, "there is no prepared statement %s", name)
		}
	}
	return syntax.Parse(sql, syntax.Trino)
}

func (e *execution) dispatch(ctx context.Context, parsed syntax.Statement, args arguments) (Outcome, error) {
	switch body := parsed.Body.(type) {
	case *syntax.Query, *syntax.Explain:
		return Outcome{}, e.read(ctx, e.query(ctx, parsed, args.values))
	case *syntax.Show:
		return Outcome{}, e.show(ctx, body)
	case *syntax.DescribePrepared:
		return Outcome{}, e.describePrepared(ctx, body)
	case *syntax.Prepare:
		return Outcome{Action: "PREPARE", Prepared: body.Name, PreparedSQL: parsed.Text(body.Statement)}, nil
	case *syntax.Deallocate:
		return Outcome{Action: "DEALLOCATE", Deallocated: body.Name}, nil
	case *syntax.Use:
		return Outcome{Action: "USE", Catalog: cmp.Or(body.Catalog, e.catalog().Name), Database: body.Database}, e.catalog().CheckDatabase(ctx, body.Database)
	case *syntax.Session:
		if body.Value == nil {
			return Outcome{Action: "RESET SESSION"}, nil
		}
		return Outcome{Action: "SET SESSION", Warning: "there are no session properties, so " + body.Name + " has no effect"}, nil
	case *syntax.Transaction:
		if body.Action == "start" {
			return Outcome{Action: "START TRANSACTION", StartsTransaction: true}, nil
		}
		return Outcome{Action: strings.ToUpper(body.Action), EndsTransaction: true}, nil
	}
	return e.write(ctx, parsed, args)
}

func (e *execution) catalog() metadata.Catalog {
	return metadata.Catalog{Tables: e.tables, Actor: e.actor, Name: cmp.Or(e.session.Catalog, metadata.DefaultCatalog)}
}

var errNoDatabase = fault.New(fault.Invalid, "the connection has no schema; choose one, or write the table as database.table")

// query sets a statement among the person's tables and those that describe them.
func (e *execution) query(ctx context.Context, parsed syntax.Statement, values []syntax.Expr) sandbox.Query {
	q := sandbox.Query{Parsed: &parsed, Parameters: values, MayRead: e.mayRead}
	q.Session = map[string]types.Value{"current_user": e.actor.Email, "current_catalog": e.catalog().Name, "current_schema": nil}
	if e.session.Database != "" {
		q.Session["current_schema"] = e.session.Database
	}
	// A schema that does not exist matters only to a query that names a table without one.
	var homeless error = errNoDatabase
	if e.session.Database != "" {
		homeless = e.catalog().CheckDatabase(ctx, e.session.Database)
	}
	if homeless == nil && e.session.Database != metadata.InformationSchema {
		q.Database = e.session.Database
	}
	described := e.catalog().For(parsed, values)
	q.Tables = func(database, name string) (*plan.Table, error) {
		if database == "" && homeless != nil {
			return nil, homeless
		}
		return described.Table(ctx, cmp.Or(database, metadata.InformationSchema), name)
	}
	return q
}

func (e *execution) mayRead(database string) error {
	err := e.actor.May(access.Read, access.Database(database))
	if err == nil {
		e.noteDatabase(database)
	}
	return err
}

// list gives a table's rows as the result, or with LIKE those whose first column matches.
func (e *execution) list(ctx context.Context, listing *plan.Table, like, escape *string) error {
	q := sandbox.Query{SQL: "SELECT * FROM listing", Tables: func(string, string) (*plan.Table, error) { return listing, nil }}
	bind := func(clause string, text *string) {
		if text != nil {
			q.SQL += clause
			q.Parameters = append(q.Parameters, &syntax.Literal{Kind: syntax.String, Text: *text})
		}
	}
	bind(` WHERE "`+listing.Columns[0].Name+`" LIKE ?`, like)
	bind(" ESCAPE ?", escape)
	return e.read(ctx, q)
}

func (e *execution) show(ctx context.Context, show *syntax.Show) error {
	name := show.Name
	name.Database = cmp.Or(name.Database, e.session.Database)
	if name.Database == "" && (show.What == "tables" || name.Table != "") {
		return errNoDatabase
	}
	listing, err := e.catalog().Show(ctx, show.What, name.Database, name.Table)
	if err != nil {
		return err
	}
	return e.list(ctx, listing, show.Like, show.Escape)
}

func (e *execution) describePrepared(ctx context.Context, describe *syntax.DescribePrepared) error {
	parsed, err := e.prepared(describe.Name, "")
	if err != nil {
		return err
	}
	if !describe.Output {
		listing := metadata.Listing("Position bigint, Type")
		for i := range int64(parsed.Parameters) {
			listing.Rows = append(listing.Rows, []types.Value{i, "unknown"})
		}
		return e.list(ctx, listing, nil, nil)
	}
	listing := metadata.Listing("Column Name, Catalog, Schema, Table, Type, Type Size bigint, Aliased boolean")
	if _, isQuery := parsed.Body.(*syntax.Query); isQuery {
		checked, err := e.queries.Storage.CheckQuery(ctx, e.query(ctx, parsed, nil))
		if err != nil {
			return err
		}
		for _, column := range numbered(checked.Columns) {
			listing.Rows = append(listing.Rows, []types.Value{column.Name, "", "", "", metadata.TypeName(column.Type), int64(0), false})
		}
	}
	return e.list(ctx, listing, nil, nil)
}
