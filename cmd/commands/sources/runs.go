package sources

import (
	"time"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/handlers/tdapi"
)

// runCommands start, stop and list the runs of a saved source.
func runCommands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{
		runCommand(g), historyCommand(g), backfillCommand(g), startersCommand(g),
		pauseCommand(g, "pause", "Stop a source's schedule"),
		pauseCommand(g, "resume", "Start a paused schedule again"),
	}
}

func runCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "connector:run NAME [TIME]", Short: "Run a saved source now",
		Long:    "Run a saved source now. TIME, in the local zone, is recorded as the run's scheduled time.",
		Example: "  sluice connector:run nightly_orders -w\n  sluice connector:run app --table orders --from-start -w", Args: cli.Arguments(1, 2),
	}
	wait := cli.WaitSwitch(cmd)
	tables := cmd.Flags().StringArray("table", nil, "load only this table of a source of many; may be repeated")
	fromStart := cmd.Flags().Bool("from-start", false, "read the tables of a source of many again, whatever their cursors")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		if len(*tables) > 0 || *fromStart {
			return s.Queue(client.Path("/api/sources/%s/tables/run", args[0]), client.Params{"tables": *tables, "from_start": *fromStart}, *wait)
		}
		params := client.Params{}
		if len(args) == 2 {
			scheduled, err := cli.ParseLocalTime(args[1])
			if err != nil {
				return err
			}
			params["scheduled_time"] = scheduled.Unix()
		}
		return s.Queue(sourcePath(args[0])+"/jobs", params, *wait)
	})
	return cmd
}

func historyCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "connector:history NAME", Short: "List a saved source's runs, newest first",
		Example: "  sluice connector:history nightly_orders -f csv", Args: cli.Arguments(1, 1),
	}
	list := cli.NewListing(cmd, "JobID", "Status", "Records", "Database", "Table", "Priority", "Started", "Duration")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		runs, err := cli.Get[[]tdapi.Run](s, sourcePath(args[0])+"/jobs")
		if err != nil {
			return err
		}
		for _, run := range runs {
			started, duration := "", int64(0)
			if run.StartAt != nil {
				started, duration = cli.LocalTime(time.Unix(*run.StartAt, 0)), time.Now().Unix()-*run.StartAt
				if run.EndAt != nil {
					duration = *run.EndAt - *run.StartAt
				}
			}
			list.Add(run.JobID, run.Status, run.Records, run.Database.Name, run.Table.Name, run.Priority, started, duration)
		}
		return list.Print()
	})
	return cmd
}

func backfillCommand(g *cli.Globals) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "connector:backfill NAME FROM TO", Short: "Read a range of time, leaving the cursor where it is",
		Example: "  sluice connector:backfill nightly_orders 2026-01-01 2026-02-01 -w", Args: cli.Arguments(3, 3),
	}
	wait := cli.WaitSwitch(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "go ahead although rows may be doubled or replaced")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		params := client.Params{"from": args[1], "to": args[2], "force": force}
		return withConfirmFlags(s.Queue(client.Path("/api/sources/%s/backfill", args[0]), params, *wait))
	})
	return cmd
}

func pauseCommand(g *cli.Globals, verb, short string) *cobra.Command {
	return &cobra.Command{
		Use: "connector:" + verb + " NAME", Short: short, Example: "  sluice connector:" + verb + " nightly_orders", Args: cli.Arguments(1, 1),
		RunE: g.Run(func(s *cli.Session, args []string) error {
			return s.Change(client.Path("/api/sources/%s/%s", args[0], verb), nil, "Source '%s' is %sd.", args[0], verb)
		}),
	}
}
