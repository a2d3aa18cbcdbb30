package relational

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
)

// Mode says what a delivery does with the rows that its table has.
type Mode string

const (
	Append   Mode = "append"
	Replace  Mode = "replace"
	Truncate Mode = "truncate"
	Update   Mode = "update"
)

const (
	modeOption   = "mode"
	uniqueOption = "unique"
	// longestName is in bytes. PostgreSQL would cut a longer name short.
	longestName = 63
	// LedgerTable lies beside the tables that Sluice writes. Each delivery adds
	// its id there in the transaction that has its rows, so none is made twice.
	LedgerTable = "_sluice_deliveries"
)

func (e Engine) destinationSpec() *connectors.DestinationSpec {
	options := option.Set{
		{Name: tableOption, Label: "Table", Required: true, Example: "daily_sales", Help: "The table to write. It is made if it is missing."},
		{Name: schemaOption, Label: "Schema", Advanced: true, Help: "The table's schema. By default, the first on the user's search path."},
		{
			Name: modeOption, Label: "Mode", Kind: option.Choice, Default: string(Append),
			Choices: []option.Item{
				{Value: string(Append), Label: "Add the rows", Aliases: []string{"insert"}},
				{Value: string(Replace), Label: "Replace the table"},
				{Value: string(Truncate), Label: "Replace its rows", Aliases: []string{"truncate_insert"}},
				{Value: string(Update), Label: "Update by key", Aliases: []string{"merge"}},
			},
			Help: "Replacing the table makes it anew, without its indexes and grants. Replacing its rows keeps them.",
		},
		{
			Name: uniqueOption, Label: "Key Columns", Kind: option.List, Required: true, Example: "id",
			ShownWhen: []option.Condition{option.When(modeOption, string(Update))},
			Help:      "A row whose key is in the table is updated, and the others are added.",
		},
	}
	return &connectors.DestinationSpec{
		Options: options.Where(func(f option.Field) bool { return f.Name != schemaOption || !e.SchemasAreDatabases }),
		Aliases: map[string]string{"unique_key": uniqueOption, "merge_keys": uniqueOption},
		Fixed:   map[string][]string{"method": {"copy", "insert"}},
		URL: connectors.URLForm{
			Schemes: e.Schemes, User: "user", Password: "password", Host: "host", Port: "port", Path: []string{"database", tableOption},
		},
	}
}

// TableWriter is one connection that may write. Closing it takes back what is not committed.
type TableWriter interface {
	Session
	// Lock waits for other deliveries to the table, and makes the ledger if it is missing.
	Lock(ctx context.Context, table Target) error
	// Write puts the rows in the table, and the delivery's id in the ledger, in one step.
	Write(ctx context.Context, table Target, delivery connectors.Delivery) error
}

// Target is the table that a delivery writes.
type Target struct {
	Dialect
	// Schema is empty for the usual one.
	Schema, Name string
	Exists       bool
	Mode         Mode
	// Columns and Keys are the result's, spelled as the table has them.
	Columns []record.Column
	Keys    []string
}

// Write implements connectors.Writer.
func (e Engine) Write(ctx context.Context, run *connectors.Run, delivery connectors.Delivery) (string, error) {
	table := e.target(run)
	err := e.inWriter(ctx, run, func(writer TableWriter) error {
		if err := writer.Lock(ctx, table); err != nil {
			return err
		}
		if err := table.match(ctx, writer, delivery.Columns); err != nil {
			return err
		}
		return writer.Write(ctx, table, delivery)
	})
	return fmt.Sprintf("the %s table %s (%s)", e.Name, table.Name, table.Mode), err
}

// Delivered implements connectors.Confirmer. The lock outlasts a commit that is still under way.
func (e Engine) Delivered(ctx context.Context, run *connectors.Run, deliveryID string) (delivered bool, err error) {
	table := e.target(run)
	err = e.inWriter(ctx, run, func(writer TableWriter) error {
		if err := writer.Lock(ctx, table); err != nil {
			return err
		}
		found, err := Texts(ctx, writer, "SELECT id FROM "+table.Beside(LedgerTable)+" WHERE id = "+e.Parameter, deliveryID)
		delivered = len(found) > 0
		return err
	})
	return delivered, err
}

func (e Engine) target(run *connectors.Run) Target {
	options := run.Options
	return Target{
		Dialect: e.Dialect, Schema: options[schemaOption], Name: options[tableOption],
		Mode: Mode(options[modeOption]), Keys: options.List(uniqueOption),
	}
}

func (e Engine) inWriter(ctx context.Context, run *connectors.Run, use func(TableWriter) error) error {
	// The server is silent for as long as it takes in the rows, or waits for a lock.
	patient := *run
	patient.Options = run.Options.With(option.Values{stallOption: fmt.Sprint(stallField.Max)})
	open := e.OpenWriter
	e.Open = func(ctx context.Context, server *Server) (Session, error) { return open(ctx, server) }
	return e.inSession(ctx, &patient, func(session Session) error { return use(session.(TableWriter)) })
}

// match finds out whether the table exists, and pairs the result's columns with its own.
func (t *Target) match(ctx context.Context, session Session, columns []record.Column) error {
	var existing []string
	_, err := each(ctx, session, func(row []string) { existing = append(existing, row[2]) }, t.Catalog.OneTable, t.Schema, t.Name)
	if err != nil {
		return err
	}
	t.Exists, t.Columns = len(existing) > 0, slices.Clone(columns)
	for i, column := range columns {
		if t.Exists && t.Mode != Replace {
			t.Columns[i].Name = spelledAs(existing, column.Name)
		}
		switch name := t.Columns[i].Name; {
		case name == "":
			return fault.New(fault.Invalid, "the table %s has no column %q%s. Name the result's columns as the table's with AS, or replace the table",
				t.Name, column.Name, fault.Suggest(column.Name, existing))
		case len(name) > longestName:
			return fault.New(fault.Invalid, "the name of the column %q is longer than the server allows; give it a shorter one with AS", name)
		case slices.Contains(record.ColumnNames(t.Columns[:i]), name):
			return fault.New(fault.Invalid, "the result has two columns named %q; name one of them otherwise with AS", name)
		}
	}
	if len(t.Name) > longestName {
		return fault.Field(tableOption, "this is longer than the %d bytes that the server allows", longestName)
	}
	names := record.ColumnNames(t.Columns)
	for i, key := range t.Keys {
		t.Keys[i] = spelledAs(names, key)
		if t.Keys[i] == "" {
			return fault.Field(uniqueOption, "%q is not a column of the result%s", key, fault.Suggest(key, names))
		}
	}
	return nil
}

// spelledAs finds a name in a list, in another case if need be. It returns "" for one that is missing.
func spelledAs(names []string, name string) string {
	if slices.Contains(names, name) {
		return name
	}
	for _, other := range names {
		if strings.EqualFold(other, name) {
			return other
		}
	}
	return ""
}

// Texts returns the first column of a small result.
func Texts(ctx context.Context, session Session, sql string, args ...string) (texts []string, err error) {
	_, err = each(ctx, session, func(row []string) { texts = append(texts, row[0]) }, sql, args...)
	return texts, err
}
