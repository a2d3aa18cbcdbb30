package sources

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/handlers/api"
)

func tablesCommand(g *cli.Globals) *cobra.Command {
	var configPath string
	cmd := &cobra.Command{
		Use: "connector:tables [NAME]", Short: "List the tables of a saved source, or those that a load config can read",
		Long: `With NAME, show how each table of a source of many stands.
With --config, ask the connector for its tables, and show what the config would do with each.`,
		Example: "  sluice connector:tables --config app.yml\n  sluice connector:tables app", Args: cli.Arguments(0, 1),
	}
	cmd.Flags().StringVarP(&configPath, "config", "c", "", "load config to list the tables of")
	list := cli.NewListing(cmd)
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		if (configPath == "") == (len(args) == 0) {
			return errors.New("give the name of a saved source, or --config with a load config")
		}
		if configPath != "" {
			return listTablesOfConfig(s, configPath, list)
		}
		return listTablesOfSource(s, args[0], list)
	})
	return cmd
}

func listTablesOfConfig(s *cli.Session, path string, list *cli.Listing) error {
	params, err := configParams(s, path)
	if err != nil {
		return err
	}
	listing, err := cli.Post[api.Listing](s, "/api/listings", params)
	if err != nil {
		return err
	}
	list.Titles = []string{"Name", "State", "Table", "Method", "Key", "About Rows", "Why"}
	for _, t := range listing.Tables {
		var rows any = ""
		if t.Rows > 0 {
			rows = t.Rows
		}
		list.Add(t.Name, t.State, t.Table, t.Method, strings.Join(t.Key, ","), rows, cmp.Or(t.Problem, t.Why))
	}
	return list.Print()
}

func listTablesOfSource(s *cli.Session, name string, list *cli.Listing) error {
	tables, err := cli.Get[[]api.SourceTable](s, client.Path("/api/sources/%s/tables", name))
	if err != nil {
		return err
	}
	list.Titles = []string{"Name", "Table", "Health", "Method", "Rows", "Data As Of", "JobID", "Error"}
	for _, t := range tables {
		var job any = ""
		asOf := ""
		if t.LastJobID != 0 {
			job = t.LastJobID
		}
		if !t.LastSuccessAt.IsZero() {
			asOf = cli.LocalTime(t.LastSuccessAt)
		}
		list.Add(t.Name, t.Table, t.Health, t.Method, t.Rows, asOf, job, t.Error)
	}
	if len(tables) == 0 {
		cli.Notef("'%s' has listed no tables. A source of many tables lists them each time it runs.", name)
	}
	return list.Print()
}
