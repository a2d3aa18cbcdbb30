package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/client"
)

func tableCommands(g *globals) []*cobra.Command {
	return []*cobra.Command{
		listTablesCommand(g), showTableCommand(g), tailCommand(g),
		createTableCommand(g), updateTableCommand(g), deleteTableCommand(g), renameTableCommand(g),
		{
			Use: "table:swap DB TABLE1 TABLE2", Short: "Exchange the names of two tables",
			Example: "  sluice table:swap shop orders orders_new", Args: arguments(3, 3),
			RunE: g.run(func(s *session, args []string) error {
				return s.change(client.Path("/v3/table/swap/%s/%s/%s", args...), nil, "'%s.%s' and '%[1]s.%[3]s' are swapped.", args[0], args[1], args[2])
			}),
		},
		{
			Use: "table:move DB TABLE TO_DB", Short: "Move a table to another database",
			Example: "  sluice table:move staging orders shop", Args: arguments(3, 3),
			RunE: g.run(func(s *session, args []string) error {
				return s.change(client.Path("/v3/table/change_database/%s/%s", args[:2]...), client.Params{"dest_database_name": args[2]},
					"Table '%s.%s' is moved to '%s'.", args[0], args[1], args[2])
			}),
		},
		expireTableCommand(g),
		{
			Use: "table:retype DB TABLE COLUMN TYPE", Short: "Give a column another type, which every value must fit",
			Long: "Give a column another type: string, long, double, boolean, timestamp, date or json.\n" +
				"Any type can become any other if every value fits exactly. Otherwise nothing changes.",
			Example: "  sluice table:retype shop orders zip string\n  sluice table:retype shop orders paid_at timestamp", Args: arguments(4, 4),
			RunE: g.run(func(s *session, args []string) error {
				return s.change(client.Path("/api/tables/%s/%s/retype", args[:2]...), client.Params{"column": args[2], "type": args[3]},
					"Column '%s' of '%s.%s' is now %s.", args[2], args[0], args[1], args[3])
			}),
		},
	}
}

func addSettingFlags(cmd *cobra.Command) {
	cmd.Flags().Int("expire-days", 0, "delete the rows whose time is older than this; 0 keeps them all")
	cmd.Flags().Var(&choice{allowed: []string{"true", "false"}}, "detect-schema", "whether a load may add columns; if not, one that would is refused")
	cmd.Flags().Var(&choice{allowed: []string{"true", "false"}}, "include-v", "a setting that is kept and reported, with no effect")
}

func createTableCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "table:create DB TABLE", Short: "Create an empty table",
		Example: "  sluice table:create web events --expire-days 90", Args: arguments(2, 2),
	}
	addSettingFlags(cmd)
	cmd.Flags().VarP(&choice{value: "log", allowed: []string{"log"}}, "type", "T", "the table's type, of which there is one")
	cmd.RunE = g.run(func(s *session, args []string) error {
		return s.change(client.Path("/v3/table/create/%s/%s/log", args...), flagParams(cmd, client.Params{}), "Table '%s.%s' is created.", args[0], args[1])
	})
	return cmd
}

func updateTableCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "table:update DB TABLE", Short: "Change a table's settings",
		Example: "  sluice table:update web events --detect-schema false", Args: arguments(2, 2),
	}
	addSettingFlags(cmd)
	cmd.MarkFlagsOneRequired("expire-days", "detect-schema", "include-v")
	cmd.RunE = g.run(func(s *session, args []string) error {
		return s.change(client.Path("/v3/table/update/%s/%s", args...), flagParams(cmd, client.Params{}), "Table '%s.%s' is updated.", args[0], args[1])
	})
	return cmd
}

func expireTableCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use: "table:expire DB TABLE DAYS", Short: "Keep only the rows whose time is within DAYS; 0 keeps them all",
		Example: "  sluice table:expire web events 90", Args: arguments(3, 3),
		RunE: g.run(func(s *session, args []string) error {
			days, err := strconv.Atoi(args[2])
			if err != nil {
				return fmt.Errorf("DAYS must be a whole number, not %q", args[2])
			}
			confirmation := fmt.Sprintf("Table set to expire data older than %d days.", days)
			if days == 0 {
				confirmation = "Data expiration disabled for this table."
			}
			return s.change(client.Path("/v3/table/update/%s/%s", args[:2]...), client.Params{"expire_days": days}, "%s", confirmation)
		}),
	}
}

func renameTableCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "table:rename DB TABLE NEW_NAME", Short: "Rename a table",
		Example: "  sluice table:rename shop orders_new orders --overwrite", Args: arguments(3, 3),
	}
	cmd.Flags().Bool("overwrite", false, "delete a table that has the new name")
	cmd.RunE = g.run(func(s *session, args []string) error {
		return s.change(client.Path("/v3/table/rename/%s/%s/%s", args...), flagParams(cmd, client.Params{}),
			"Table '%s.%s' is renamed to '%[1]s.%[3]s'.", args[0], args[1], args[2])
	})
	return cmd
}

func deleteTableCommand(g *globals) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "table:delete DB TABLE", Short: "Delete a table", Example: "  sluice table:delete shop orders_old -f", Args: arguments(2, 2),
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !force {
			// The question comes between two sessions, so that nobody waits for the lock meanwhile.
			err := g.run(func(s *session, _ []string) error { _, err := s.table(args[0], args[1]); return err })(cmd, args)
			if err != nil {
				return err
			}
			if !agrees(cmd, fmt.Sprintf("Do you really delete '%s' in '%s'?", args[1], args[0])) {
				return errors.New("canceled; -f deletes without asking")
			}
		}
		return g.run(func(s *session, _ []string) error {
			return s.change(client.Path("/v3/table/delete/%s/%s", args...), nil, "Table '%s.%s' is deleted.", args[0], args[1])
		})(cmd, args)
	}
	return cmd
}

func agrees(cmd *cobra.Command, question string) bool {
	fmt.Fprint(os.Stderr, question, " [y/N]: ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-cmd.Context().Done():
		return false
	}
}
