package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"sluice/cmd/client"
	"sluice/handlers/api"
	"sluice/handlers/tdapi"
)

// runCommands start, stop and list the runs of a saved source.
func runCommands(g *globals) []*cobra.Command {
	return []*cobra.Command{
		runCommand(g), historyCommand(g), backfillCommand(g), rerunJobCommand(g),
		pauseCommand(g, "pause", "Stop a source's schedule"),
		pauseCommand(g, "resume", "Start a paused schedule again"),
	}
}

func runCommand(g *globals) *cobra.Command {
	var wait bool
	cmd := &cobra.Command{
		Use: "connector:run NAME [TIME]", Short: "Run a saved source now",
		Long:    "Run a saved source now. TIME, in the local zone, is recorded as the run's scheduled time.",
		Example: "  sluice connector:run nightly_orders -w", Args: arguments(1, 2),
	}
	cmd.Flags().BoolVarP(&wait, "wait", "w", false, "wait for the job, and fail if it does")
	cmd.RunE = g.run(func(s *session, args []string) error {
		params := client.Params{}
		if len(args) == 2 {
			scheduled, err := parseLocalTime(args[1])
			if err != nil {
				return err
			}
			params["scheduled_time"] = scheduled.Unix()
		}
		issued, err := client.Post[tdapi.Issued](s.ctx, s.Client, sourcePath(args[0])+"/jobs", params)
		if err != nil {
			return err
		}
		return s.queued(issued.JobID, wait)
	})
	return cmd
}

func parseLocalTime(text string) (time.Time, error) {
	for _, layout := range []string{time.DateTime, time.DateTime + " -0700", time.DateOnly, time.RFC3339} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf(`%q is not a time such as "2026-03-04 00:00:00"`, text)
}

func historyCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "connector:history NAME", Short: "List a saved source's runs, newest first",
		Example: "  sluice connector:history nightly_orders -f csv", Args: arguments(1, 1),
	}
	format := listingFormat(cmd)
	cmd.RunE = g.run(func(s *session, args []string) error {
		runs, err := client.Get[[]tdapi.Run](s.ctx, s.Client, sourcePath(args[0])+"/jobs")
		if err != nil {
			return err
		}
		rows := make([][]cell, len(runs))
		for i, run := range runs {
			started, duration := "", int64(0)
			if run.StartAt != nil {
				started, duration = localTime(time.Unix(*run.StartAt, 0)), time.Now().Unix()-*run.StartAt
				if run.EndAt != nil {
					duration = *run.EndAt - *run.StartAt
				}
			}
			rows[i] = cellsOf(run.JobID, run.Status, run.Records, run.Database.Name, run.Table.Name, run.Priority, started, duration)
		}
		return list(format, []string{"JobID", "Status", "Records", "Database", "Table", "Priority", "Started", "Duration"}, rows)
	})
	return cmd
}

func backfillCommand(g *globals) *cobra.Command {
	var wait, force bool
	cmd := &cobra.Command{
		Use: "connector:backfill NAME FROM TO", Short: "Read a range of time, leaving the cursor where it is",
		Example: "  sluice connector:backfill nightly_orders 2026-01-01 2026-02-01 -w", Args: arguments(3, 3),
	}
	cmd.Flags().BoolVarP(&wait, "wait", "w", false, "wait for the job, and fail if it does")
	cmd.Flags().BoolVar(&force, "force", false, "go ahead although rows may be doubled or replaced")
	cmd.RunE = g.run(func(s *session, args []string) error {
		params := client.Params{"from": args[1], "to": args[2], "force": force}
		issued, err := client.Post[api.Issued](s.ctx, s.Client, client.Path("/api/sources/%s/backfill", args[0]), params)
		if err != nil {
			return withConfirmFlags(err)
		}
		return s.queued(strconv.FormatInt(issued.JobID, 10), wait)
	})
	return cmd
}

func rerunJobCommand(g *globals) *cobra.Command {
	var wait, remedy bool
	cmd := &cobra.Command{
		Use: "job:rerun ID", Short: "Repeat a finished load; a saved source runs as it is now",
		Example: "  sluice job:rerun 41 --remedy -w", Args: arguments(1, 1),
	}
	cmd.Flags().BoolVarP(&wait, "wait", "w", false, "wait for the job, and fail if it does")
	cmd.Flags().BoolVar(&remedy, "remedy", false, "first apply the way out that the job's error offered")
	cmd.RunE = g.run(func(s *session, args []string) error {
		issued, err := client.Post[api.Issued](s.ctx, s.Client, client.Path("/api/jobs/%s/rerun", args[0]), client.Params{"remedy": remedy})
		if err != nil {
			return err
		}
		return s.queued(strconv.FormatInt(issued.JobID, 10), wait)
	})
	return cmd
}

func pauseCommand(g *globals, verb, short string) *cobra.Command {
	return &cobra.Command{
		Use: "connector:" + verb + " NAME", Short: short, Example: "  sluice connector:" + verb + " nightly_orders", Args: arguments(1, 1),
		RunE: g.run(func(s *session, args []string) error {
			return s.change(client.Path("/api/sources/%s/%s", args[0], verb), nil, "Source '%s' is %sd.", args[0], verb)
		}),
	}
}
