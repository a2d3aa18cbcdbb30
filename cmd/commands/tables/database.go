// Package tables has the db:*, table:* and schema:* commands.
package tables

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/handlers/tdapi"
)

func Commands(g *cli.Globals) []*cobra.Command {
	return slices.Concat(databaseCommands(g), tableCommands(g), schemaCommands(g))
}

func databaseCommands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{listDatabasesCommand(g), showDatabaseCommand(g), createDatabaseCommand(g), deleteDatabaseCommand(g)}
}

func createDatabaseCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "db:create DB", Aliases: []string{"database:create"}, Short: "Create a database",
		Example: "  sluice db:create shop", Args: cli.Arguments(1, 1),
	}
	warehouse := cmd.Flags().String("warehouse", "", "keep its rows in this Trino warehouse, not in a SQLite file")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		path := client.Path("/v3/database/create/%s", args[0])
		if *warehouse != "" {
			path = client.Path("/api/warehouses/%s/databases/%s", *warehouse, args[0])
		}
		return s.Change(path, nil, "Database '%s' is created.", args[0])
	})
	return cmd
}

func listDatabases(s *cli.Session) ([]tdapi.Database, error) {
	list, err := cli.Get[tdapi.DatabaseList](s, "/v3/database/list")
	return list.Databases, err
}

func listDatabasesCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "db:list", Aliases: []string{"dbs", "databases", "database:list"}, Short: "List the databases, and how many rows each holds",
		Example: "  sluice db:list -f csv", Args: cli.Arguments(0, 0),
	}
	list := cli.NewListing(cmd, "Name", "Count")
	cmd.RunE = g.Run(func(s *cli.Session, _ []string) error {
		databases, err := listDatabases(s)
		if err != nil {
			return err
		}
		for _, database := range databases {
			if database.Problem == "" {
				list.Add(database.Name, database.Count)
				continue
			}
			list.Add(database.Name, nil)
			fmt.Fprintf(os.Stderr, "%s.\n", database.Problem)
		}
		return list.Print()
	})
	return cmd
}

func showDatabaseCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "db:show DB", Aliases: []string{"db", "database", "database:show"}, Short: "List a database's tables and their columns",
		Example: "  sluice db:show shop", Args: cli.Arguments(1, 1),
	}
	list := cli.NewListing(cmd, "Table", "Type", "Count", "Schema")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		tables, err := listTables(s, args[0])
		if err != nil {
			return err
		}
		for _, table := range tables {
			list.Add(table.Name, table.Type, table.Count, schemaLine(table))
		}
		return list.Print()
	})
	return cmd
}

func deleteDatabaseCommand(g *cli.Globals) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "db:delete DB", Aliases: []string{"database:delete"}, Short: "Delete a database, for good",
		Example: "  sluice db:delete scratch -f", Args: cli.Arguments(1, 1),
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "delete its tables too")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		if !force {
			if tables, err := listTables(s, args[0]); err != nil {
				return err
			} else if len(tables) > 0 {
				return fmt.Errorf("Database '%s' is not empty. Add -f to delete its tables too", args[0])
			}
		}
		return s.Change(client.Path("/v3/database/delete/%s", args[0]), nil, "Database '%s' is deleted.", args[0])
	})
	return cmd
}

func DatabaseNames(s *cli.Session) ([]string, error) {
	databases, err := listDatabases(s)
	return cli.NamesOf(databases, func(database tdapi.Database) string { return database.Name }), err
}
