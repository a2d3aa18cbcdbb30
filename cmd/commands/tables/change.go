package tables

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
)

func tableCommands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{
		listTablesCommand(g), showTableCommand(g), tailCommand(g), lineageCommand(g),
		createTableCommand(g), updateTableCommand(g), deleteTableCommand(g), renameTableCommand(g),
		{
			Use: "table:swap DB TABLE1 TABLE2", Short: "Exchange the names of two tables",
			Example: "  sluice table:swap shop orders orders_new", Args: cli.Arguments(3, 3),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				return s.Change(client.Path("/v3/table/swap/%s/%s/%s", args...), nil, "'%s.%s' and '%[1]s.%[3]s' are swapped.", args[0], args[1], args[2])
			}),
		},
		{
			Use: "table:move DB TABLE TO_DB", Short: "Move a table to another database",
			Example: "  sluice table:move staging orders shop", Args: cli.Arguments(3, 3),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				warnOfBreaks(s, "moving it breaks", args[0], args[1], "")
				return s.Change(client.Path("/v3/table/change_database/%s/%s", args[:2]...), client.Params{"dest_database_name": args[2]},
					"Table '%s.%s' is moved to '%s'.", args[0], args[1], args[2])
			}),
		},
		expireTableCommand(g), eraseCommand(g), erasePersonCommand(g), listErasuresCommand(g), liftErasureCommand(g),
		{
			Use: "table:retype DB TABLE COLUMN TYPE", Short: "Give a column another type, which every value must fit",
			Long: "Give a column another type: string, long, double, boolean, timestamp, date or json.\n" +
				"Any type can become any other if every value fits exactly. Otherwise nothing changes.",
			Example: "  sluice table:retype shop orders zip string\n  sluice table:retype shop orders paid_at timestamp", Args: cli.Arguments(4, 4),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				warnOfBreaks(s, "another type may break", args[0], args[1], args[2])
				return s.Change(client.Path("/api/tables/%s/%s/retype", args[:2]...), client.Params{"column": args[2], "type": args[3]},
					"Column '%s' of '%s.%s' is now %s.", args[2], args[0], args[1], args[3])
			}),
		},
	}
}

func addSettingFlags(cmd *cobra.Command) {
	cmd.Flags().Int("expire-days", 0, "delete the rows whose time is older than this; 0 keeps them all")
	cmd.Flags().Var(&cli.Choice{Allowed: []string{"true", "false"}}, "detect-schema", "whether a load may add columns; if not, one that would is refused")
	cmd.Flags().Var(&cli.Choice{Allowed: []string{"true", "false"}}, "include-v", "a setting that is kept and reported, with no effect")
}

func createTableCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "table:create DB TABLE", Short: "Create an empty table",
		Example: "  sluice table:create web events --expire-days 90", Args: cli.Arguments(2, 2),
	}
	addSettingFlags(cmd)
	cmd.Flags().VarP(&cli.Choice{Value: "log", Allowed: []string{"log"}}, "type", "T", "the table's type, of which there is one")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		return s.Change(client.Path("/v3/table/create/%s/%s/log", args...), cli.FlagParams(cmd, client.Params{}), "Table '%s.%s' is created.", args[0], args[1])
	})
	return cmd
}

func updateTableCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "table:update DB TABLE", Short: "Change a table's settings",
		Example: "  sluice table:update web events --detect-schema false", Args: cli.Arguments(2, 2),
	}
	addSettingFlags(cmd)
	cmd.MarkFlagsOneRequired("expire-days", "detect-schema", "include-v")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		return s.Change(client.Path("/v3/table/update/%s/%s", args...), cli.FlagParams(cmd, client.Params{}), "Table '%s.%s' is updated.", args[0], args[1])
	})
	return cmd
}

func expireTableCommand(g *cli.Globals) *cobra.Command {
	return &cobra.Command{
		Use: "table:expire DB TABLE DAYS", Short: "Keep only the rows whose time is within DAYS; 0 keeps them all",
		Long:    "Remove the rows whose time is over DAYS old: now, and every hour while a server runs.\nIt cannot be undone. A DAYS of 0 keeps all rows from then on.",
		Example: "  sluice table:expire web events 90", Args: cli.Arguments(3, 3),
		RunE: g.Run(func(s *cli.Session, args []string) error {
			days, err := strconv.Atoi(args[2])
			if err != nil {
				return fmt.Errorf("DAYS must be a whole number, not %q", args[2])
			}
			confirmation := fmt.Sprintf("Table set to expire data older than %d days.", days)
			if days == 0 {
				confirmation = "Data expiration disabled for this table."
			}
			return s.Change(client.Path("/v3/table/update/%s/%s", args[:2]...), client.Params{"expire_days": days}, "%s", confirmation)
		}),
	}
}

func renameTableCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "table:rename DB TABLE NEW_NAME", Short: "Rename a table",
		Long:    "Rename a table. Sources and checks stay with the old name; renaming in the console takes them along.",
		Example: "  sluice table:rename shop orders_new orders --overwrite", Args: cli.Arguments(3, 3),
	}
	cmd.Flags().Bool("overwrite", false, "delete a table that has the new name")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		warnOfBreaks(s, "renaming it breaks", args[0], args[1], "")
		return s.Change(client.Path("/v3/table/rename/%s/%s/%s", args...), cli.FlagParams(cmd, client.Params{}),
			"Table '%s.%s' is renamed to '%[1]s.%[3]s'.", args[0], args[1], args[2])
	})
	return cmd
}

func deleteTableCommand(g *cli.Globals) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "table:delete DB TABLE", Short: "Delete a table", Example: "  sluice table:delete shop orders_old -f", Args: cli.Arguments(2, 2),
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !force {
			err := g.With(cmd, func(s *cli.Session) error {
				_, err := Find(s, args[0], args[1])
				warnOfBreaks(s, "deleting it breaks", args[0], args[1], "")
				return err
			})
			if err != nil {
				return err
			}
			if !cli.Agrees(cmd, fmt.Sprintf("Do you really delete '%s' in '%s'?", args[1], args[0])) {
				return errors.New("canceled; -f deletes without asking")
			}
		}
		return g.With(cmd, func(s *cli.Session) error {
			if force {
				warnOfBreaks(s, "deleting it breaks", args[0], args[1], "")
			}
			return s.Change(client.Path("/v3/table/delete/%s/%s", args...), nil, "Table '%s.%s' is deleted.", args[0], args[1])
		})
	}
	return cmd
}
