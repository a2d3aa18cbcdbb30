package tables

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/handlers/tdapi"
)

func schemaCommands(g *cli.Globals) []*cobra.Command {
	const columnsHelp = `
A column is name:type, or name:type@alias to store the field name as the column alias.
The types are string, long, double, boolean, timestamp, date and json, and td's int, float, array<T> and map<K,V>.
A change that would lose a stored value is refused.`
	return []*cobra.Command{
		{
			Use: "schema:show DB TABLE", Aliases: []string{"schema"}, Short: "Show a table's columns",
			Example: "  sluice schema:show shop orders", Args: cli.Arguments(2, 2),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				table, err := Find(s, args[0], args[1])
				if err != nil {
					return err
				}
				fmt.Printf("%s.%s (\n", args[0], args[1])
				return printColumns(s, args[0], table, "  ")
			}),
		},
		{
			Use: "schema:set DB TABLE [COLUMN...]", Short: "Say what all of a table's columns are", Long: "Say what all of a table's columns are." + columnsHelp,
			Example: "  sluice schema:set shop orders sku:string qty:long", Args: cli.Arguments(2, -1),
			RunE: editSchema(g, func(_ tdapi.Schema, columns []string) (tdapi.Schema, error) { return parseColumns(columns) }),
		},
		{
			Use: "schema:add DB TABLE COLUMN...", Short: "Add columns to a table", Long: "Add columns to a table, or give a column another type." + columnsHelp,
			Example: "  sluice schema:add shop orders note:string shipped_at:timestamp", Args: cli.Arguments(3, -1),
			RunE: editSchema(g, withColumns),
		},
		{
			Use: "schema:remove DB TABLE COLUMN...", Short: "Remove columns that hold no value",
			Example: "  sluice schema:remove shop orders note", Args: cli.Arguments(3, -1),
			RunE: editSchema(g, withoutColumns),
		},
	}
}

func editSchema(g *cli.Globals, edit func(schema tdapi.Schema, columns []string) (tdapi.Schema, error)) func(*cobra.Command, []string) error {
	return g.Run(func(s *cli.Session, args []string) error {
		table, err := Find(s, args[0], args[1])
		if err != nil {
			return err
		}
		schema, err := edit(table.Schema, args[2:])
		if err != nil {
			return err
		}
		return s.Change(client.Path("/v3/table/update-schema/%s/%s", args[:2]...), client.Params{"schema": schema},
			"Schema is updated on %s.%s table.", args[0], args[1])
	})
}

func parseColumns(columns []string) (tdapi.Schema, error) {
	schema := make(tdapi.Schema, len(columns))
	for i, text := range columns {
		colon := strings.LastIndex(text, ":")
		if colon < 1 {
			return nil, fmt.Errorf("%q is not a column such as qty:long", text)
		}
		schema[i].Name = text[:colon]
		schema[i].Type, schema[i].Alias, _ = strings.Cut(text[colon+1:], "@")
	}
	return schema, nil
}

func withColumns(schema tdapi.Schema, columns []string) (tdapi.Schema, error) {
	added, err := parseColumns(columns)
	for _, column := range added {
		if i := schema.Index(column.Name); i >= 0 {
			schema[i] = column
		} else {
			schema = append(schema, column)
		}
	}
	return schema, err
}

func withoutColumns(schema tdapi.Schema, names []string) (tdapi.Schema, error) {
	for _, name := range names {
		i := schema.Index(name)
		if i < 0 {
			return nil, fmt.Errorf("Column name '%s' does not exist", name)
		}
		schema = slices.Delete(schema, i, i+1)
	}
	return schema, nil
}
