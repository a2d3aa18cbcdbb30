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
	stallOption        = "socket_timeout"
)

func sourceOptions(schemaHelp string) option.Set {
	incremental := []option.Condition{option.When(connectors.Incremental, "true")}
	return slices.Concat(option.Set{
		{Name: tableOption, Label: "Table", Example: "orders", Help: "The table or view to read, spelled as the server has it. Give this or a query."},
		{Name: schemaOption, Label: "Schema", Help: schemaHelp},
		{Name: selectOption, Label: "Columns", Example: "id, total, updated_at", Help: "What to select from the table, in SQL. By default, every column."},
		{Name: whereOption, Label: "Where", Example: "status <> 'draft'", Help: "A condition on the table's rows, in SQL."},
		{Name: orderOption, Label: "Order By", Advanced: true, Tuning: true, Example: "id", Help: "The order of the table's rows, in SQL."},
		{Name: queryOption, Label: "Query", Kind: option.Lines, Example: "SELECT …", Help: "One SELECT statement, to read in place of a table."},
	}, window.Options("1h"), option.Set{
		{
			Name: columnsOption, Label: "Incremental Columns", Kind: option.List, ShownWhen: incremental, Example: "updated_at",
			Help: "The first is an integer, time or text that grows with each new or changed row; any others tell a row's versions apart. " +
				"By default, an integer primary key, which finds new rows but not edits.",
		},
		{
			Name: keyOption, Label: "Key Columns", Kind: option.List, ShownWhen: incremental, Example: "id",
			Help: "The columns that identify a row of a query or view. By default, the table's primary key.",
		},
		{
			Name: idLookbackOption, Label: "Lookback for Integers", Kind: option.Int, Default: "1000", Max: 1e15,
			ShownWhen: incremental, Advanced: true, Tuning: true,
			Help: "How far each run reads below the greatest value of an integer column, for rows that commit late. None is loaded twice.",
		},
		{
			Name: stallOption, Label: "Stall Timeout", Kind: option.Int, Default: "1800", Min: 1, Max: 86400, Advanced: true, Tuning: true,
			Help: "The seconds that the server may send nothing before the run gives up.",
		},
	})
}

func checkSource(values option.Values, _ time.Time, _ bool) (err error) {
	if values[queryOption] == "" {
		if values[tableOption] == "" {
			return fault.Field(tableOption, "is required, unless there is a query")
		}
		return nil
	}
	for _, name := range []string{tableOption, schemaOption, selectOption, whereOption, orderOption} {
		if values[name] != "" {
			err = errors.Join(err, fault.Field(name, "cannot be used with a query; remove one of the two"))
		}
	}
	if values.Bool(connectors.Incremental) && values[columnsOption] == "" {
		err = errors.Join(err, fault.Field(columnsOption, "is required to load a query incrementally"))
	}
	return err
}
