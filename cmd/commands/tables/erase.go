package tables

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/jobs/table/erase"
)

func eraseCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "table:erase DB TABLE --where COL=VALUE", Short: "Erase a person's rows from a table and from Sluice's copies, for good",
		Example: "  sluice table:erase shop customers --where email=someone@example.com", Args: cli.Arguments(2, 2),
	}
	where := cmd.Flags().StringArray("where", nil, "the column, and the value that it equals in the rows to erase")
	force := cmd.Flags().BoolP("force", "f", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		column, value, ok := strings.Cut(strings.Join(*where, ""), "=")
		if !ok || len(*where) != 1 {
			return errors.New("name the rows with one --where COL=VALUE")
		}
		send := func(confirm bool, verb string) error {
			return g.With(cmd, func(s *cli.Session) error {
				report, err := cli.Post[erase.Report](s, client.Path("/api/tables/%s/%s/erase", args...),
					client.Params{"column": column, "value": value, "confirm": confirm})
				if err == nil {
					printErasure(verb, report)
				}
				return err
			})
		}
		if !*force {
			if err := send(false, "Found"); err != nil {
				return err
			}
			if !cli.Agrees(cmd, "Erase them for good?") {
				return errors.New("canceled; -f erases without asking")
			}
		}
		return send(true, "Erased")
	}
	return cmd
}

func printErasure(verb string, r erase.Report) {
	fmt.Printf("%s %s in the table, %d in undo data, %s and %s.\n", verb,
		english.Plural(int(r.Rows), "row", ""), r.KeptRows, english.Plural(r.Rejects, "reject", ""), english.Plural(r.Results, "stored result", ""))
	if r.EndsUndo {
		fmt.Println("An earlier copy of the table has the value in another column. That copy goes whole, and undo can no longer return to it.")
	}
	if len(r.Elsewhere) > 0 {
		fmt.Println("These may still hold the rows, and are left alone:")
	}
	for _, place := range r.Elsewhere {
		fmt.Println(" ", output.Printable(place))
	}
}
