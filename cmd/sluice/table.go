package main

import (
	"github.com/spf13/cobra"

	"sluice/cmd/client"
)

func tableCommands(g *globals) []*cobra.Command {
	return []*cobra.Command{{
		Use: "table:retype DB TABLE COLUMN TYPE", Short: "Change a column to string, or a long one to double",
		Example: "  sluice table:retype shop orders zip string", Args: arguments(4, 4),
		RunE: g.run(func(s *session, args []string) error {
			path := client.Path("/api/tables/%s/%s/retype", args[0], args[1])
			_, err := client.Post[struct{}](s.ctx, s.Client, path, client.Params{"column": args[2], "type": args[3]})
			if err == nil {
				notef("Column '%s' of '%s.%s' is now %s.", args[2], args[0], args[1], args[3])
			}
			return err
		}),
	}}
}
