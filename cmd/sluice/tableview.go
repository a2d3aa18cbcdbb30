package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/handlers/tdapi"
)

func (s *session) tables(database string) ([]tdapi.Table, error) {
	list, err := client.Get[tdapi.TableList](s.ctx, s.Client, client.Path("/v3/table/list/%s", database))
	return list.Tables, err
}

func (s *session) table(database, name string) (tdapi.Table, error) {
	return client.Get[tdapi.Table](s.ctx, s.Client, client.Path("/v3/table/show/%s/%s", database, name))
}

func listTablesCommand(g *globals) *cobra.Command {
	var inBytes bool
	cmd := &cobra.Command{
		Use: "table:list [DB]", Aliases: []string{"tables"}, Short: "List the tables of one database, or of all",
		Example: "  sluice tables\n  sluice table:list shop --show-bytes -f json", Args: arguments(0, 1),
	}
	format := listingFormat(cmd)
	cmd.Flags().BoolVar(&inBytes, "show-bytes", false, "give sizes in bytes")
	ignoreFlag(cmd, "num_threads", "n")
	cmd.RunE = g.run(func(s *session, databases []string) (err error) {
		if len(databases) == 0 {
			if databases, err = s.databaseNames(); err != nil {
				return err
			}
		}
		var rows [][]cell
		for _, database := range databases {
			// One damaged file must not hide the other databases.
			tables, failure := s.tables(database)
			err = errors.Join(err, failure)
			for _, table := range tables {
				size := fmt.Sprintf("%.1f GB", float64(table.EstimatedStorageSize)/(1<<30))
				if inBytes {
					size = humanize.Comma(table.EstimatedStorageSize)
				}
				rows = append(rows, cellsOf(database, table.Name, table.Type, humanize.Comma(table.Count), size,
					localTime(table.CounterUpdatedAt.Time), localTime(table.LastLogTimestamp.Time), schemaLine(table)))
			}
		}
		if err != nil && len(rows) == 0 {
			return err
		}
		return errors.Join(list(format, []string{"Database", "Table", "Type", "Count", "Size", "Last import", "Last log timestamp", "Schema"}, rows), err)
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

func showTableCommand(g *globals) *cobra.Command {
	const width = 12
	var verbose bool
	cmd := &cobra.Command{
		Use: "table:show DB TABLE", Aliases: []string{"table"}, Short: "Show a table and its columns",
		Example: "  sluice table:show shop orders -v", Args: arguments(2, 2),
	}
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "show its settings and times too")
	cmd.RunE = g.run(func(s *session, args []string) error {
		table, err := s.table(args[0], args[1])
		if err != nil {
			return err
		}
		details(width, "Name", args[0]+"."+table.Name, "Type", table.Type, "Count", fmt.Sprint(table.Count))
		if table.ExpireDays != nil {
			details(width, "Expire Days", fmt.Sprint(*table.ExpireDays))
		}
		if verbose {
			details(width, "Include v", fmt.Sprint(table.IncludeV), "Size", humanize.Bytes(uint64(table.EstimatedStorageSize)),
				"Created", localTime(table.CreatedAt.Time), "Last import", localTime(table.CounterUpdatedAt.Time))
		}
		details(width, "Schema", "(")
		printColumns(table, "    ")
		return nil
	})
	return cmd
}

func printColumns(table tdapi.Table, indent string) {
	for _, column := range table.Schema {
		fmt.Println(indent + printable(column.String()))
	}
	fmt.Println(")")
}

func tailCommand(g *globals) *cobra.Command {
	var count int
	var pretty bool
	cmd := &cobra.Command{
		Use: "table:tail DB TABLE", Short: "Print a table's last rows, one JSON object a line",
		Example: "  sluice table:tail shop orders -n 3 -P", Args: arguments(2, 2),
	}
	cmd.Flags().IntVarP(&count, "count", "n", 10, "how many rows")
	cmd.Flags().BoolVarP(&pretty, "pretty", "P", false, "print one value a line")
	cmd.RunE = g.run(func(s *session, args []string) error {
		rows, err := s.Download(s.ctx, client.Path("/v3/table/tail/%s/%s", args[0], args[1])+fmt.Sprint("?count=", count))
		if err != nil {
			return err
		}
		defer rows.Close()
		out := rowsOut()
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
