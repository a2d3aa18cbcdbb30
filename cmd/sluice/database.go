package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"sluice/cmd/client"
	"sluice/handlers/tdapi"
)

func databaseCommands(g *globals) []*cobra.Command {
	return []*cobra.Command{listDatabasesCommand(g), showDatabaseCommand(g), createDatabaseCommand(g), deleteDatabaseCommand(g)}
}

func createDatabaseCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "db:create DB", Aliases: []string{"database:create"}, Short: "Create a database",
		Example: "  sluice db:create shop", Args: arguments(1, 1),
	}
	warehouse := cmd.Flags().String("warehouse", "", "keep its rows in this Trino warehouse, not in a SQLite file")
	cmd.RunE = g.run(func(s *session, args []string) error {
		path := client.Path("/v3/database/create/%s", args[0])
		if *warehouse != "" {
			path = client.Path("/api/warehouses/%s/databases/%s", *warehouse, args[0])
		}
		return s.change(path, nil, "Database '%s' is created.", args[0])
	})
	return cmd
}

func (s *session) databases() ([]tdapi.Database, error) {
	list, err := client.Get[tdapi.DatabaseList](s.ctx, s.Client, "/v3/database/list")
	return list.Databases, err
}

func listDatabasesCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "db:list", Aliases: []string{"dbs", "databases", "database:list"}, Short: "List the databases, and how many rows each holds",
		Example: "  sluice db:list -f csv", Args: arguments(0, 0),
	}
	format := listingFormat(cmd)
	cmd.RunE = g.run(func(s *session, _ []string) error {
		databases, err := s.databases()
		if err != nil {
			return err
		}
		rows := make([][]cell, len(databases))
		for i, database := range databases {
			rows[i] = cellsOf(database.Name, database.Count)
		}
		return list(format, []string{"Name", "Count"}, rows)
	})
	return cmd
}

func showDatabaseCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "db:show DB", Aliases: []string{"db", "database", "database:show"}, Short: "List a database's tables and their columns",
		Example: "  sluice db:show shop", Args: arguments(1, 1),
	}
	format := listingFormat(cmd)
	cmd.RunE = g.run(func(s *session, args []string) error {
		tables, err := s.tables(args[0])
		if err != nil {
			return err
		}
		rows := make([][]cell, len(tables))
		for i, table := range tables {
			rows[i] = cellsOf(table.Name, table.Type, table.Count, schemaLine(table))
		}
		return list(format, []string{"Table", "Type", "Count", "Schema"}, rows)
	})
	return cmd
}

func deleteDatabaseCommand(g *globals) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "db:delete DB", Aliases: []string{"database:delete"}, Short: "Delete a database, for good",
		Example: "  sluice db:delete scratch -f", Args: arguments(1, 1),
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "delete its tables too")
	cmd.RunE = g.run(func(s *session, args []string) error {
		if !force {
			if tables, err := s.tables(args[0]); err != nil {
				return err
			} else if len(tables) > 0 {
				return fmt.Errorf("Database '%s' is not empty. Add -f to delete its tables too", args[0])
			}
		}
		return s.change(client.Path("/v3/database/delete/%s", args[0]), nil, "Database '%s' is deleted.", args[0])
	})
	return cmd
}
