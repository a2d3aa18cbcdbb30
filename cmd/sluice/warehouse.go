package main

import (
	"errors"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/client"
	"sluice/handlers/api"
)

func warehouseCommands(g *globals) []*cobra.Command {
	return []*cobra.Command{
		saveWarehouseCommand(g, "add", "Add a Trino warehouse, for databases that outgrow SQLite", http.MethodPost),
		saveWarehouseCommand(g, "update", "Replace a warehouse's settings", http.MethodPut),
		listWarehousesCommand(g),
		{
			Use: "warehouse:test NAME", Short: "Take one row through a warehouse, and remove it again",
			Example: "  sluice warehouse:test lake", Args: arguments(1, 1),
			RunE: g.run(func(s *session, args []string) error {
				return s.change(client.Path("/api/warehouses/%s/test", args[0]), nil, "Warehouse '%s' works.", args[0])
			}),
		},
		{
			Use: "warehouse:delete NAME", Short: "Forget a warehouse that holds no database",
			Example: "  sluice warehouse:delete lake", Args: arguments(1, 1),
			RunE: g.run(func(s *session, args []string) error {
				return s.send(http.MethodDelete, client.Path("/api/warehouses/%s", args[0]), nil, "Warehouse '%s' is deleted.", args[0])
			}),
		},
		moveDatabaseCommand(g),
	}
}

// send is change for any method.
func (s *session) send(method, path string, params client.Params, confirmation string, args ...any) error {
	_, err := client.Call[struct{}](s.ctx, s.Client, method, path, params)
	if err == nil {
		notef(confirmation, args...)
	}
	return err
}

func saveWarehouseCommand(g *globals, verb, short, method string) *cobra.Command {
	return &cobra.Command{
		Use: "warehouse:" + verb + " NAME CONFIG", Short: short,
		Long: short + ". CONFIG is a YAML file:\n\n  type: trino\n  url: https://trino.example.com:8443\n  user: sluice\n  password: ...\n" +
			"  catalog: iceberg\n  staging_catalog: hive\n  staging_location: /mnt/shared/sluice\n\n" +
			"For a staging_location such as s3://bucket/sluice, add access_key_id, secret_access_key, and region or endpoint.",
		Example: "  sluice warehouse:" + verb + " lake trino.yml", Args: arguments(2, 2),
		RunE: g.run(func(s *session, args []string) error {
			config, err := os.ReadFile(args[1])
			if err != nil {
				return err
			}
			return s.send(method, client.Path("/api/warehouses/%s", args[0]), client.Params{"yaml": string(config)},
				"Warehouse '%s' is saved. Check it with `sluice warehouse:test %[1]s`.", args[0])
		}),
	}
}

func listWarehousesCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "warehouse:list", Short: "List the warehouses, and the databases in each", Example: "  sluice warehouse:list", Args: arguments(0, 0),
	}
	format := listingFormat(cmd)
	cmd.RunE = g.run(func(s *session, _ []string) error {
		all, err := client.Get[api.WarehouseList](s.ctx, s.Client, "/api/warehouses")
		if err != nil {
			return err
		}
		rows := make([][]cell, len(all.Warehouses))
		for i, w := range all.Warehouses {
			rows[i] = cellsOf(w.Name, w.Config["url"], w.Config["catalog"], strings.Join(w.Databases, " "))
		}
		return list(format, []string{"Name", "URL", "Catalog", "Databases"}, rows)
	})
	return cmd
}

func moveDatabaseCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "db:move DB --warehouse NAME", Short: "Move a SQLite database to a warehouse, with its cursors",
		Long: "Move a SQLite database to a warehouse, with its cursors, and check the row counts. Loads wait meanwhile, and earlier\n" +
			"changes can no longer be undone. The old file is kept until you delete it.",
		Example: "  sluice db:move shop --warehouse lake\n  sluice db:move shop --delete-old-file", Args: arguments(1, 1),
	}
	warehouse := cmd.Flags().String("warehouse", "", "the warehouse to move it to")
	deleteOld := cmd.Flags().Bool("delete-old-file", false, "delete the file that an earlier move has kept")
	cmd.RunE = g.run(func(s *session, args []string) error {
		if *deleteOld == (*warehouse != "") {
			return errors.New("give --warehouse NAME to move the database, or afterwards --delete-old-file")
		}
		if *deleteOld {
			return s.send(http.MethodDelete, client.Path("/api/databases/%s/old_file", args[0]), nil, "The old file of '%s' is deleted.", args[0])
		}
		notef("Moving '%s'. If this is stopped, the database stays where it is.", args[0])
		moved, err := client.Post[api.Moved](s.ctx, s.Client, client.Path("/api/warehouses/%s/databases/%s/move", *warehouse, args[0]), nil)
		if err == nil {
			notef("Database '%s' is now in warehouse '%s', and every table's row count matches.", args[0], *warehouse)
			notef("Its old file is kept at %s until you run `sluice db:move %s --delete-old-file`.", moved.OldFile, args[0])
		}
		return err
	})
	return cmd
}
