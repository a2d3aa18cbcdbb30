package tables

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/handlers/api"
	"sluice/handlers/tdapi"
)

func listTables(s *cli.Session, database string) ([]tdapi.Table, error) {
	list, err := cli.Get[tdapi.TableList](s, client.Path("/v3/table/list/%s", database))
	return list.Tables, err
}

func Find(s *cli.Session, database, name string) (tdapi.Table, error) {
	return cli.Get[tdapi.Table](s, client.Path("/v3/table/show/%s/%s", database, name))
}

func listTablesCommand(g *cli.Globals) *cobra.Command {
	var inBytes bool
	cmd := &cobra.Command{
		Use: "table:list [DB]", Aliases: []string{"tables"}, Short: "List the tables of one database, or of all",
		Example: "  sluice tables\n  sluice table:list shop --show-bytes -f json", Args: cli.Arguments(0, 1),
	}
	list := cli.NewListing(cmd, "Database", "Table", "Type", "Count", "Size", "Last import", "Last log timestamp", "Schema")
	cmd.Flags().BoolVar(&inBytes, "show-bytes", false, "give sizes in bytes")
	cli.IgnoreFlag(cmd, "num_threads", "n")
	cmd.RunE = g.Run(func(s *cli.Session, databases []string) (err error) {
		if len(databases) == 0 {
			if databases, err = DatabaseNames(s); err != nil {
				return err
			}
		}
		for _, database := range databases {
			// One damaged file must not hide the other databases.
			tables, failure := listTables(s, database)
			err = errors.Join(err, failure)
			for _, table := range tables {
				size := fmt.Sprintf("%.1f GB", float64(table.EstimatedStorageSize)/(1<<30))
				if inBytes {
					size = humanize.Comma(table.EstimatedStorageSize)
				}
				list.Add(database, table.Name, cmp.Or(table.Kind, table.Type), humanize.Comma(table.Count), size,
					cli.LocalTime(table.CounterUpdatedAt.Time), cli.LocalTime(table.LastLogTimestamp.Time), schemaLine(table))
			}
		}
		if err != nil && list.Empty() {
			return err
		}
		return errors.Join(list.Print(), err)
	})
	return cmd
}

func schemaLine(table tdapi.Table) string {
	columns := make([]string, len(table.Schema))
	for i, column := range table.Schema {
		columns[i] = column.String()
	}
	return strings.Join(columns, ", ")
}

func showTableCommand(g *cli.Globals) *cobra.Command {
	const width = 12
	var verbose bool
	cmd := &cobra.Command{
		Use: "table:show DB TABLE", Aliases: []string{"table"}, Short: "Show a table and its columns",
		Example: "  sluice table:show shop orders -v", Args: cli.Arguments(2, 2),
	}
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "show its settings and times too")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		table, err := Find(s, args[0], args[1])
		if err != nil {
			return err
		}
		cli.Details(width, "Name", args[0]+"."+table.Name, "Type", cmp.Or(table.Kind, table.Type), "Count", fmt.Sprint(table.Count))
		if table.Kind != "" {
			lineage, err := lineageOf(s, args[0], args[1])
			if err != nil {
				return err
			}
			cli.Details(width, "Health", string(lineage.Nodes[0].Health), "Query", lineage.SQL)
		}
		if table.ExpireDays != nil {
			cli.Details(width, "Expire Days", fmt.Sprint(*table.ExpireDays))
		}
		if verbose {
			cli.Details(width, "Include v", fmt.Sprint(table.IncludeV), "Size", humanize.Bytes(uint64(table.EstimatedStorageSize)),
				"Created", cli.LocalTime(table.CreatedAt.Time), "Last import", cli.LocalTime(table.CounterUpdatedAt.Time))
		}
		cli.Details(width, "Schema", "(")
		return printColumns(s, args[0], table, "    ")
	})
	return cmd
}

// printColumns prints them in td's types, and then tells the person which are truly another.
func printColumns(s *cli.Session, database string, table tdapi.Table, indent string) error {
	for _, column := range table.Schema {
		fmt.Println(indent + output.Printable(column.String()))
	}
	fmt.Println(")")
	columns, err := cli.Get[[]api.Column](s, client.Path("/api/tables/%s/%s/columns", database, table.Name))
	var others, units []string
	for _, column := range columns {
		if column.Unit != "" {
			units = append(units, column.Name+" in "+column.Unit)
		}
		if i := table.Schema.Index(column.Name); i >= 0 && column.Type != "" && string(column.Type) != table.Schema[i].Type {
			others = append(others, fmt.Sprint(column.Name, ":", column.Type))
		}
	}
	if len(others) > 0 {
		cli.Notef("Those are td's types. Sluice has %s.", strings.Join(others, ", "))
	}
	if len(units) > 0 {
		cli.Notef("The input had %s.", strings.Join(units, ", "))
	}
	return err
}

func tailCommand(g *cli.Globals) *cobra.Command {
	var count int
	var pretty bool
	cmd := &cobra.Command{
		Use: "table:tail DB TABLE", Short: "Print a table's last rows, one JSON object a line",
		Example: "  sluice table:tail shop orders -n 3 -P", Args: cli.Arguments(2, 2),
	}
	cmd.Flags().IntVarP(&count, "count", "n", 10, "how many rows")
	cmd.Flags().BoolVarP(&pretty, "pretty", "P", false, "print one value a line")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		rows, err := s.Download(s.Ctx, client.Path("/v3/table/tail/%s/%s", args[0], args[1])+fmt.Sprint("?count=", count))
		if err != nil {
			return err
		}
		defer rows.Close()
		out := cli.RowsOut()
		return output.EachObject(rows, func(object []byte) error {
			if pretty {
				var spread bytes.Buffer
				if err := json.Indent(&spread, object, "", "  "); err != nil {
					return err
				}
				object = spread.Bytes()
			}
			_, err := out.Write(append(object, '\n'))
			return err
		})
	})
	return cmd
}

// Names lists the tables of a database.
func Names(database string) func(*cli.Session) ([]string, error) {
	return func(s *cli.Session) ([]string, error) {
		tables, err := listTables(s, database)
		return cli.NamesOf(tables, func(table tdapi.Table) string { return table.Name }), err
	}
}
