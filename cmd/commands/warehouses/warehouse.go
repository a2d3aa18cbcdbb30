// Package warehouses has the warehouse:* commands and db:move.
package warehouses

import (
	"errors"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/handlers/api"
	"sluice/handlers/httpio"
)

func Commands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{
		saveWarehouseCommand(g, "add", "Add a Trino warehouse, for databases that outgrow SQLite", http.MethodPost),
		saveWarehouseCommand(g, "update", "Replace a warehouse's settings", http.MethodPut),
		listWarehousesCommand(g),
		{
			Use: "warehouse:test NAME", Short: "Take one row through a warehouse, and remove it again",
			Example: "  sluice warehouse:test lake", Args: cli.Arguments(1, 1),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				return s.Change(client.Path("/api/warehouses/%s/test", args[0]), nil, "Warehouse '%s' works.", args[0])
			}),
		},
		{
			Use: "warehouse:delete NAME", Short: "Forget a warehouse that holds no database",
			Example: "  sluice warehouse:delete lake", Args: cli.Arguments(1, 1),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				return s.ChangeBy(http.MethodDelete, client.Path("/api/warehouses/%s", args[0]), nil, "Warehouse '%s' is deleted.", args[0])
			}),
		},
		moveDatabaseCommand(g),
	}
}

func saveWarehouseCommand(g *cli.Globals, verb, short, method string) *cobra.Command {
	return &cobra.Command{
		Use: "warehouse:" + verb + " NAME CONFIG", Short: short,
		Long: short + ". CONFIG is a YAML file:\n\n  type: trino\n  url: https://trino.example.com:8443\n  user: sluice\n  password: ...\n" +
			"  catalog: iceberg\n  staging_catalog: hive\n  staging_location: /mnt/shared/sluice\n\n" +
			"For a staging_location such as s3://bucket/sluice, add access_key_id, secret_access_key, and region or endpoint.",
		Example: "  sluice warehouse:" + verb + " lake trino.yml", Args: cli.Arguments(2, 2),
		RunE: g.Run(func(s *cli.Session, args []string) error {
			config, err := cli.ReadText(args[1], httpio.MaxBodyBytes)
			if err != nil {
				return err
			}
			return s.ChangeBy(method, client.Path("/api/warehouses/%s", args[0]), client.Params{"yaml": config},
				"Warehouse '%s' is saved. Check it with `sluice warehouse:test %[1]s`.", args[0])
		}),
	}
}

func listWarehousesCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "warehouse:list", Short: "List the warehouses, and the databases in each", Example: "  sluice warehouse:list", Args: cli.Arguments(0, 0),
	}
	list := cli.NewListing(cmd, "Name", "URL", "Catalog", "Databases")
	cmd.RunE = g.Run(func(s *cli.Session, _ []string) error {
		all, err := cli.Get[api.WarehouseList](s, "/api/warehouses")
		if err != nil {
			return err
		}
		for _, w := range all.Warehouses {
			list.Add(w.Name, w.Config["url"], w.Config["catalog"], strings.Join(w.Databases, " "))
		}
		return list.Print()
	})
	return cmd
}

func moveDatabaseCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "db:move DB --warehouse NAME", Short: "Move a SQLite database to a warehouse, with its cursors",
		Long: "Move a SQLite database to a warehouse, with its cursors, and check the row counts. Loads wait meanwhile, and earlier\n" +
			"changes can no longer be undone. The old file is kept until you delete it.",
		Example: "  sluice db:move shop --warehouse lake\n  sluice db:move shop --delete-old-file", Args: cli.Arguments(1, 1),
	}
	warehouse := cmd.Flags().String("warehouse", "", "the warehouse to move it to")
	deleteOld := cmd.Flags().Bool("delete-old-file", false, "delete the file that an earlier move has kept")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		if *deleteOld == (*warehouse != "") {
			return errors.New("give --warehouse NAME to move the database, or afterwards --delete-old-file")
		}
		if *deleteOld {
			return s.ChangeBy(http.MethodDelete, client.Path("/api/databases/%s/old_file", args[0]), nil, "The old file of '%s' is deleted.", args[0])
		}
		cli.Notef("Moving '%s'. If this is stopped, the database stays where it is.", args[0])
		moved, err := cli.Post[api.Moved](s, client.Path("/api/warehouses/%s/databases/%s/move", *warehouse, args[0]), nil)
		if err == nil {
			cli.Notef("Database '%s' is now in warehouse '%s', and every table's row count matches.", args[0], *warehouse)
			cli.Notef("Its old file is kept at %s until you run `sluice db:move %s --delete-old-file`.", moved.OldFile, args[0])
		}
		return err
	})
	return cmd
}
