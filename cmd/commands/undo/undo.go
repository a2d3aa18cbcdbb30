// Package undo has the commands that take a change back.
package undo

import (
	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/handlers/api"
)

func Commands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{
		{
			Use: "job:undo ID", Short: "Take back a load, and pause its source",
			Long: "Take back a load: its rows, its columns and its source's cursor. The source is paused.\n" +
				"Only a table's newest change can be undone; repeat to go further back.",
			Example: "  sluice job:undo 42", Args: cli.Arguments(1, 1),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				return takeBack(s, client.Path("/api/jobs/%s/undo", args...), nil)
			}),
		},
		restoreTableCommand(g),
	}
}

func takeBack(s *cli.Session, path string, params client.Params) error {
	undone, err := cli.Post[api.Undone](s, path, params)
	if err == nil {
		cli.Notef("%s", undone.Summary)
	}
	return err
}

func restoreTableCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "table:restore DB TABLE", Short: "Bring back a deleted table",
		Example: "  sluice table:restore shop orders --as orders_old", Args: cli.Arguments(2, 2),
	}
	as := cmd.Flags().String("as", "", "another name for it")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		return takeBack(s, client.Path("/api/tables/%s/%s/restore", args...), client.Params{"as": *as})
	})
	return cmd
}
