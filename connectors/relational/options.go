package relational

import (
	"errors"
	"slices"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/window"
	"sluice/db/fault"
)

const (
	queryOption        = "query"
	tableOption        = "table"
	schemaOption       = "schema"
	selectOption       = "select"
	whereOption        = "where"
	orderOption        = "order_by"
	columnsOption      = "incremental_columns"
	keyOption          = "key_columns"
	timeLookbackOption = "lookback"
	idLookbackOption   = "lookback_values"
	skipLateOption     = "skip_late_rows"
	stallOption        = "socket_timeout"
	rowSecurityOption  = "row_security"
	schemasOption      = "schemas"
	viewsOption        = "views"
)

// SourceOptions declares the choice of a table or a query. Without schemaHelp there are no schemas.
func SourceOptions(schemaHelp string) option.Set {
	options := option.Set{
		{Name: tableOption, Label: "Table", Example: "orders", Help: "The table or view to read, spelled as the database has it. Give this or a query."},
		{Name: schemaOption, Label: "Schema", Help: schemaHelp},
		{Name: selectOption, Label: "Columns", Example: "id, total, updated_at", Help: "What to select from the table, in SQL. By default, every column."},
		{Name: whereOption, Label: "Where", Example: "status <> 'draft'", Help: "A condition on the table's rows, in SQL."},
		{Name: orderOption, Label: "Order By", Advanced: true, Tuning: true, Example: "id", Help: "The order of the table's rows, in SQL."},
		{Name: queryOption, Label: "Query", Kind: option.Lines, Example: "SELECT …", Help: "One SELECT statement, to read in place of a table."},
	}
	return options.Where(func(f option.Field) bool { return f.Help != "" })
}

func incrementOptions() option.Set {
	incremental := []option.Condition{option.When(connectors.Incremental, "true")}
	return slices.Concat(window.Options("1h"), option.Set{
		{
			Name: columnsOption, Label: "Incremental Columns", Kind: option.List, ShownWhen: incremental, Example: "updated_at",
			Help: "The first is an integer, time or text that grows with each new or changed row; any others tell a row's versions apart. " +
				"By default a merge follows the time of last change, or else reads every row, and an append follows an integer primary key.",
		},
		{
			Name: keyOption, Label: "Key Columns", Kind: option.List, ShownWhen: incremental, Example: "id",
			Help: "The columns that identify a row of a query or view. By default, the table's primary key, or else a unique index without nulls.",
		},
		{
			Name: idLookbackOption, Label: "Lookback for Integers", Kind: option.Int, Default: "1000", Max: 1e15,
			ShownWhen: incremental, Advanced: true, Tuning: true,
			Help: "How far each run reads below the greatest value of an integer column, for rows that commit late. None is loaded twice.",
		},
		{
			Name: skipLateOption, Label: "Skip Late Rows", Kind: option.Bool, ShownWhen: incremental, Advanced: true, Tuning: true,
			Help: "Never catch up, so that rows and edits which appear behind the lookback are left out.",
		},
	})
}

var skipLateRows = fault.Set("Leave late rows out", "in."+skipLateOption, "true")

var stallField = option.Field{
	Name: stallOption, Label: "Stall Timeout", Kind: option.Int, Default: "1800", Min: 1, Max: 86400, Advanced: true, Tuning: true,
	Help: "The seconds that the server may send nothing before the run gives up.",
}

var rowSecurityField = option.Field{
	Name: rowSecurityOption, Label: "Accept Row-Level Security", Kind: option.Bool, Advanced: true, Tuning: true,
	Help: "Read only the rows that the server's policies show to the user. Otherwise a table with such a policy fails.",
}

// AcceptRowSecurity is the way out when a policy would hide rows.
var AcceptRowSecurity = fault.Set("Load only the visible rows", "in."+rowSecurityOption, "true")

// ViewsField lets patterns pick views.
var ViewsField = option.Field{
	Name: viewsOption, Label: "Include Views", Kind: option.Bool,
	Help: "Let patterns match views too. A view that is named is always read.",
}

func schemasField(areDatabases bool) option.Field {
	if areDatabases {
		return option.Field{Name: schemasOption, Label: "Databases", Kind: option.List, Help: "The databases to list. By default, the authentication's."}
	}
	return option.Field{Name: schemasOption, Label: "Schemas", Kind: option.List, Help: "The schemas to list. By default, all but the server's own."}
}

// Shape is the Spec.Shape of a database connector.
func Shape(values option.Values) connectors.Shape {
	return connectors.Shape{Key: values.List(keyOption), FindsKey: values[tableOption] != "", Whole: !values.Bool(connectors.Incremental)}
}

// CheckSource is the Spec.CheckSource of a database connector.
func CheckSource(values option.Values, _ time.Time, _ bool) (err error) {
	if values[queryOption] == "" {
		if values[tableOption] == "" {
			return fault.Field(tableOption, "this is required, unless there is a query")
		}
		return nil
	}
	for _, name := range []string{tableOption, schemaOption, selectOption, whereOption, orderOption} {
		if values[name] != "" {
			err = errors.Join(err, fault.Field(name, "cannot be used with a query; remove one of the two"))
		}
	}
	if values.Bool(connectors.Incremental) && values[columnsOption] == "" {
		err = errors.Join(err, fault.Field(columnsOption, "this is required to load a query incrementally"))
	}
	return err
}

// adapt lets a config name the usual schema beside a query, as Treasure Data's do.
func adapt(values option.Values) (ignored []string, err error) {
	if values[queryOption] == "" || values[schemaOption] != "public" {
		return nil, nil
	}
	delete(values, schemaOption)
	return []string{schemaOption}, nil
}
