// Package sqlitefile reads tables and queries from an SQLite file on this machine.
package sqlitefile

import (
	"context"
	"errors"
	"path/filepath"

	"sluice/connectors"
	"sluice/connectors/file"
	"sluice/connectors/option"
	"sluice/connectors/relational"
	"sluice/db/fault"
	"sluice/db/sqlite"
)

// Connector reads every row each time. SQLite has no type for times that a
// cursor could trust, and a local file is quick to read.
type Connector struct{}

func (Connector) Spec() connectors.Spec {
	return connectors.Spec{
		Type: "sqlite", Name: "SQLite", Category: relational.Category,
		Summary: "A whole SQLite file on the machine that Sluice runs on, or one table or query.",
		Setup: []string{
			"Give the file's full path. Only an admin can open a file outside the folders that are open to sources.",
			"Sluice only reads the file, so the program that owns it can go on using it.",
		},
		Authentication: option.Set{{
			Name: connectors.File, Label: "File", Required: true, Address: true, Example: "/srv/app/app.db", Help: "The file's full path.",
		}},
		CheckAuthentication: func(values option.Values) error {
			if !filepath.IsAbs(values[connectors.File]) {
				return fault.Field(connectors.File, "must be a full path, such as /srv/app/app.db")
			}
			return nil
		},
		Source:      relational.SourceOptions(""),
		CheckSource: relational.CheckSource,
		Tables:      &connectors.TablesSpec{Options: option.Set{relational.ViewsField}},
		Shape:       shape,
	}
}

func (Connector) Test(ctx context.Context, run *connectors.Run) error {
	return inSession(ctx, run, func(*session) error { return nil })
}

func (Connector) Fetch(ctx context.Context, run *connectors.Run) (result connectors.Result, err error) {
	err = inSession(ctx, run, func(s *session) error {
		result, err = dialect.Read(ctx, run, s)
		return err
	})
	return result, err
}

func (Connector) ListTables(ctx context.Context, run *connectors.Run) (listing connectors.Listing, err error) {
	err = inSession(ctx, run, func(s *session) error {
		listing, err = dialect.List(ctx, run, s, relational.Policy{})
		return err
	})
	return listing, err
}

func inSession(ctx context.Context, run *connectors.Run, use func(*session) error) error {
	path, err := file.Resolve(run.Disk, run.Options[connectors.File])
	if err != nil {
		return err
	}
	s, err := open(ctx, path)
	if err == nil {
		defer s.Close()
		err = use(s)
	}
	if fault.KindOf(err) != fault.Internal {
		return err
	}
	if explained := explain(err); explained != nil {
		return explained
	}
	return err
}

var dialect = relational.Dialect{
	NameQuote: `"`,
	Catalog: relational.Catalog{
		Tables: `SELECT '', 1, name, type = 'view', type = 'virtual', 0, 1, 0 FROM pragma_table_list
			WHERE schema = 'main' AND type <> 'shadow' AND substr(name, 1, 7) NOT IN ('sqlite_', '_sluice')`,
		// Without a filter on ncol, a broken view or a table of a missing module would fail the listing.
		Columns:  columnsQuery + "t.type <> 'virtual' AND t.ncol > 0",
		OneTable: columnsQuery + "t.name = ?2 COLLATE NOCASE",
	},
	Explain: explain,
}

// columnsQuery gives no key where a part of it may be null, as SQLite allows.
// A key without an index is the row id, which never is.
const columnsQuery = `SELECT '', t.name, c.name,
		c.pk > 0 AND (NOT EXISTS (SELECT 1 FROM pragma_table_info(t.name) WHERE pk > 0 AND NOT "notnull")
			OR NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name) WHERE origin = 'pk')),
		0, 0, c.hidden = 1
	FROM (SELECT * FROM pragma_table_list WHERE schema = 'main') t CROSS JOIN pragma_table_xinfo(t.name) c WHERE `

func explain(err error) error {
	refusal, ok := errors.AsType[*sqlite.Error](err)
	switch {
	case !ok:
		return nil
	case refusal.Code == sqlite.Busy:
		return fault.New(fault.Temporary, "another program keeps the file locked")
	case refusal.Code == sqlite.NotADatabase:
		return fault.Field(connectors.File, "this is not an SQLite database, or is an encrypted one")
	case refusal.Code == sqlite.Denied:
		return fault.New(fault.Invalid, "a source runs one SELECT statement that only reads, and this is not one")
	case refusal.Code == sqlite.TooBig:
		return relational.ErrRowTooLarge
	}
	return fault.New(fault.Invalid, "SQLite says: %s", refusal.Message)
}

func shape(values option.Values) connectors.Shape {
	shape := relational.Shape(values)
	shape.TrueNulls = true
	return shape
}
