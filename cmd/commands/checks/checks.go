// Package checks has the check:* commands.
package checks

import (
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/db/catalog"
	"sluice/handlers/api"
	"sluice/jobs/health/check"
)

func Commands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{
		addCommand(g), listCommand(g), runCommand(g),
		{
			Use: "check:delete ID", Short: "Remove a check", Example: "  sluice check:delete 3", Args: cli.Arguments(1, 1),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				return s.ChangeBy(http.MethodDelete, client.Path("/api/checks/%s", args[0]), nil, "Check %s is deleted.", args[0])
			}),
		},
	}
}

// scope spells the optional DB and TABLE as a query.
func scope(args []string) string {
	query := url.Values{}
	for i, name := range []string{"database", "table"}[:len(args)] {
		query.Set(name, args[i])
	}
	return "?" + query.Encode()
}

func listCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "check:list [DB] [TABLE]", Short: "List checks, with their last results", Example: "  sluice check:list shop", Args: cli.Arguments(0, 2),
	}
	list := cli.NewListing(cmd, "ID", "Table", "Check", "On failure", "Status", "Problem", "Checked")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		all, err := cli.Get[api.CheckList](s, "/api/checks"+scope(args))
		if err != nil {
			return err
		}
		for _, c := range all.Checks {
			effect, status := "warn", string(c.Status)
			if check.StopsLoads(c.CheckDefinition) {
				effect = "stop"
			}
			if c.Outdated {
				status, c.Problem = "outdated", ""
			}
			list.Add(c.ID, c.Database+"."+c.Table, c.Description, effect, status, c.Problem, cli.LocalTime(c.CheckedAt))
		}
		return list.Print()
	})
	return cmd
}

func runCommand(g *cli.Globals) *cobra.Command {
	return &cobra.Command{
		Use: "check:run [DB] [TABLE]", Short: "Run checks on all rows, and show those that fail",
		Long:    "Run checks on all rows, and show those that fail. The command fails if a check does, unless that check only warns.",
		Example: "  sluice check:run shop", Args: cli.Arguments(0, 2),
		RunE: g.Run(func(s *cli.Session, args []string) error {
			all, err := cli.Post[api.CheckList](s, "/api/checks/run"+scope(args), nil)
			if err != nil {
				return err
			}
			if len(all.Checks) == 0 {
				cli.Notef("There are no checks. Add one with `sluice check:add DB TABLE --unique COLUMN`.")
			}
			failed := 0
			for _, c := range all.Checks {
				if err := printResult(c); err != nil {
					return err
				}
				if c.Status == catalog.CheckFailing && !c.Warn {
					failed++
				}
			}
			if failed > 0 {
				return fmt.Errorf("%d of %d checks failed", failed, len(all.Checks))
			}
			return nil
		}),
	}
}

func printResult(c api.Check) error {
	word, detail := "ok", ""
	switch {
	case c.Status == catalog.CheckWaiting:
		word, detail = "skip", ". The table does not exist."
	case c.Status == catalog.CheckFailing && c.Warn:
		word, detail = "warn", ". "+c.Problem+"."
	case c.Status == catalog.CheckFailing:
		word, detail = "FAIL", ". "+c.Problem+"."
	}
	fmt.Println(output.Printable(fmt.Sprintf("%-4s  %d  %s.%s: %s%s", word, c.ID, c.Database, c.Table, c.Description, detail)))
	if len(c.Rows) == 0 {
		return nil
	}
	rows := cli.Listing{Titles: c.RowColumns, Format: cli.Choice{Value: output.Table}}
	for _, row := range c.Rows {
		values := make([]any, len(row))
		for i, value := range row {
			values[i] = value
		}
		rows.Add(values...)
	}
	return rows.Print()
}
