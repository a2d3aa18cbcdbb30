package sources

import (
	"net/http"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/handlers/api"
)

func startersCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "connector:starters NAME", Short: "List or add the ready-made views and checks of a Shopify or Batch source",
		Example: "  sluice connector:starters store --add", Args: cli.Arguments(1, 1),
	}
	add := cmd.Flags().Bool("add", false, "add all that are available, with their charts")
	list := cli.NewListing(cmd, "Name", "Kind", "Status")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		method := http.MethodGet
		if *add {
			method = http.MethodPost
		}
		all, err := cli.Call[api.StarterList](s, method, client.Path("/api/sources/%s/starters", args[0]), nil)
		if err != nil {
			return err
		}
		for _, starter := range all.Starters {
			kind, status := "view", starter.Obstacle
			if starter.Table != "" {
				kind = "check"
			}
			if starter.Added {
				status = "added"
			} else if starter.Available() {
				status = "available"
			}
			list.Add(starter.Name, kind, status)
		}
		return list.Print()
	})
	return cmd
}
