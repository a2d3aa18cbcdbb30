package tables

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/handlers/api"
)

func lineageCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "table:lineage DB TABLE", Short: "List what feeds a table and what it feeds, with each one's health",
		Example: "  sluice table:lineage shop orders", Args: cli.Arguments(2, 2),
	}
	list := cli.NewListing(cmd, "Name", "Kind", "Health", "Fed by")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		lineage, err := lineageOf(s, args[0], args[1])
		if err != nil {
			return err
		}
		byDepth := func(a, b api.LineageNode) int { return cmp.Compare(a.Depth, b.Depth) }
		for _, node := range slices.SortedStableFunc(slices.Values(lineage.Nodes), byDepth) {
			var feeders []string
			for _, i := range node.FedBy {
				feeders = append(feeders, lineage.Nodes[i].Name)
			}
			list.Add(node.Name, string(node.Kind), string(node.Health), strings.Join(feeders, ", "))
		}
		return list.Print()
	})
	return cmd
}

func lineageOf(s *cli.Session, database, table string) (api.Lineage, error) {
	return cli.Get[api.Lineage](s, client.Path("/api/tables/%s/%s/lineage", database, table))
}

// warnOfBreaks names what reads a table, or one of its columns.
func warnOfBreaks(s *cli.Session, lead, database, table, column string) {
	path := client.Path("/api/tables/%s/%s/breaks", database, table) + "?column=" + url.QueryEscape(column)
	names, _ := cli.Get[[]string](s, path) // the change itself reports what is wrong with its table
	if len(names) > 0 {
		cli.Notef("Warning: %s %s.", lead, english.WordSeries(names, "and"))
	}
}
