package tables

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/jobs/table/erase"
)

func erasePersonCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "erase VALUE...", Short: "Erase a person from every table and from Sluice's copies, and keep them out of later loads",
		Long: "Erase a person from every table and from Sluice's copies, and keep them out of later loads.\n" +
			"A short or numeric value names its column: COLUMN=VALUE, or TABLE.COLUMN=VALUE for one table.",
		Example: "  sluice erase ann@example.com customer_id=1042\n  sluice erase ann@example.com --blank name,phone", Args: cli.Arguments(1, -1),
	}
	flags := addEraseFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return flags.erase(g, cmd, "/api/erasures", client.Params{"identifiers": args})
	}
	return cmd
}

func eraseCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "table:erase DB TABLE --where COL=VALUE", Short: "Erase a person from one table and from Sluice's copies of it",
		Example: "  sluice table:erase shop customers --where email=someone@example.com", Args: cli.Arguments(2, 2),
	}
	where := cmd.Flags().StringArray("where", nil, "the column, and the value that it equals in the rows to erase")
	flags := addEraseFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		column, value, ok := strings.Cut(strings.Join(*where, ""), "=")
		if !ok || len(*where) != 1 {
			return errors.New("name the rows with one --where COL=VALUE")
		}
		return flags.erase(g, cmd, client.Path("/api/tables/%s/%s/erase", args...), client.Params{"column": column, "value": value})
	}
	return cmd
}

type eraseFlags struct {
	force, redact bool
	blank         []string
}

func addEraseFlags(cmd *cobra.Command) *eraseFlags {
	f := &eraseFlags{}
	cmd.Flags().BoolVarP(&f.force, "force", "f", false, "do not ask")
	cmd.Flags().BoolVar(&f.redact, "redact", false, "keep the rows, and blank the columns that hold a value")
	cmd.Flags().StringSliceVar(&f.blank, "blank", nil, "more `columns` to blank; implies --redact")
	return f
}

// erase shows what was found and asks, unless it is forced.
func (f *eraseFlags) erase(g *cli.Globals, cmd *cobra.Command, path string, params client.Params) error {
	params["redact"], params["blank"] = f.redact, f.blank
	var report erase.Report
	send := func(confirm bool) error {
		params["confirm"] = confirm
		return g.With(cmd, func(s *cli.Session) (err error) {
			report, err = cli.Post[erase.Report](s, path, params)
			if err == nil {
				printErasure(report)
			}
			return err
		})
	}
	if !f.force {
		if err := send(false); err != nil {
			return err
		}
		if !cli.Agrees(cmd, output.Printable(report.Question()+" "+report.Consequence())) {
			return errors.New("canceled; -f erases without asking")
		}
	}
	return send(true)
}

func printErasure(r erase.Report) {
	fmt.Println(output.Printable(r.Summary()))
	for _, table := range r.Tables {
		name := table.String()
		if table.Deleted {
			name += " (deleted)"
		}
		line := fmt.Sprintf("  %s: %s, %d in undo data", name, cli.RowCount(table.Rows), table.KeptRows)
		if len(table.Columns) > 0 {
			line += ", found in " + strings.Join(table.Columns, ", ")
		}
		fmt.Println(output.Printable(line))
	}
	if r.EndsUndo {
		fmt.Println("An earlier copy of a table has the value in another column. That copy goes whole, and undo can no longer return to it.")
	}
	if len(r.Elsewhere) > 0 {
		fmt.Println("These may still hold the person, and are left alone:")
	}
	for _, place := range r.Elsewhere {
		fmt.Println(" ", output.Printable(place))
	}
	if r.Request != 0 {
		fmt.Printf("Request %d keeps the person out of later loads. The sources themselves, and files that were downloaded, are out of Sluice's reach.\n", r.Request)
	}
}

func listErasuresCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "erase:list [VALUE]", Short: "List the requests to erase a person, or those that have a value (admins)",
		Example: "  sluice erase:list\n  sluice erase:list ann@example.com", Args: cli.Arguments(0, 1),
	}
	list := cli.NewListing(cmd, "Request", "State", "By", "At", "Rows", "Tables")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		requests, err := cli.Post[[]erase.Request](s, "/api/erasures/search", client.Params{"identifier": strings.Join(args, "")})
		if err != nil {
			return err
		}
		for _, r := range requests {
			list.Add(r.ID, string(r.State), r.AskedBy, r.AskedAt.Format(time.DateTime)+" UTC", r.Rows, strings.Join(r.Tables, " "))
		}
		return list.Print()
	})
	return cmd
}

func liftErasureCommand(g *cli.Globals) *cobra.Command {
	return &cobra.Command{
		Use: "erase:lift REQUEST", Short: "Let loads bring an erased person again (admins)",
		Example: "  sluice erase:lift 3", Args: cli.Arguments(1, 1),
		RunE: g.Run(func(s *cli.Session, args []string) error {
			return s.Change(client.Path("/api/erasures/%s/lift", args[0]), nil, "Request %s is lifted. Later loads can bring the person again.", args[0])
		}),
	}
}
