// Package jobs has the job:* commands and query, which print results alike.
package jobs

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/api"
	"sluice/handlers/tdapi"
	"sluice/jobs/source/config"
)

func Commands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{
		jobListCommand(g), jobShowCommand(g), rerunJobCommand(g),
		{
			Use: "job:status ID", Short: "Print a job's status, as one word", Example: "  sluice job:status 41", Args: cli.Arguments(1, 1),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				job, err := cli.Get[tdapi.JobStatus](s, client.Path("/v3/job/status/%s", args[0]))
				if err == nil {
					fmt.Println(job.Status)
				}
				return err
			}),
		},
		{
			Use: "job:kill ID", Aliases: []string{"kill"}, Short: "Cancel a job", Example: "  sluice job:kill 41", Args: cli.Arguments(1, 1),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				killed, err := cli.Post[tdapi.Killed](s, client.Path("/v3/job/kill/%s", args[0]), nil)
				switch {
				case err != nil:
				case killed.FormerStatus == catalog.Running:
					cli.Notef("Job %s is killed.", args[0])
				case killed.FormerStatus == catalog.Queued:
					cli.Notef("Job %s is canceled.", args[0])
				default:
					cli.Notef("Job %s is already finished (%s)", args[0], killed.FormerStatus)
				}
				return err
			}),
		},
		{
			Use: "job:rejects ID", Short: "Print the invalid rows that a load set aside, as CSV",
			Example: "  sluice job:rejects 41 > rejects.csv", Args: cli.Arguments(1, 1),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				body, err := s.Download(s.Ctx, client.Path("/api/jobs/%s/rejects", args[0]))
				if err != nil {
					return err
				}
				defer body.Close()
				_, err = io.Copy(cli.RowsOut(), body)
				return err
			}),
		},
	}
}

func jobShowCommand(g *cli.Globals) *cobra.Command {
	var verbose bool
	cmd := &cobra.Command{
		Use: "job:show ID", Aliases: []string{"job"}, Short: "Show a job, and a query's result",
		Example: "  sluice job:show 41 -v\n  sluice job 42 -w -f csv -c > result.csv", Args: cli.Arguments(1, 1),
	}
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "show the log")
	wait := cli.AddWaitFlag(cmd, "wait for the job to end, and fail if it does; with =SEC, for at most that long")
	result := addResultFlags(cmd)
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		if err := result.check(); err != nil {
			return err
		}
		state, err := cli.Get[api.Job](s, client.Path("/api/jobs/%s", args[0]))
		if err == nil && wait.Asked && !state.Status.Finished() {
			if s.Reach == cli.InMemory {
				return errors.New("this job is queued, and no server is running to start it; run `sluice serve`")
			}
			state, err = s.FollowWithin(args[0], false, wait.Limit)
			if cli.Ended(state) {
				err = nil
			}
		}
		if err != nil {
			return err
		}
		job, err := findJob(s, args[0])
		if err != nil {
			return err
		}
		// Rows in a format for programs are all that goes to standard output.
		if result.format.Value == "" || result.output != "" || state.Kind != catalog.QueryJob {
			if err := describeJob(job, state, verbose); err != nil {
				return err
			}
		}
		if err := printResult(s, args[0], result); err != nil || !wait.Asked {
			return err
		}
		return cli.Outcome(state)
	})
	return cmd
}

func findJob(s *cli.Session, id string) (tdapi.Job, error) {
	return cli.Get[tdapi.Job](s, client.Path("/v3/job/show/%s", id))
}

func describeJob(job tdapi.Job, state api.Job, verbose bool) error {
	const width = 12
	if state.Kind == catalog.PreviewJob {
		job.Type = string(state.Kind) // td's name for it is that of a load
	}
	cli.Details(width, "JobID", job.JobID, "Status", string(state.Status), "Type", job.Type, "Database", job.Database,
		"Start At", cli.LocalTime(job.StartAt.Time), "End At", cli.LocalTime(job.EndAt.Time))
	if state.WaitReason != "" {
		cli.Details(width, "Waiting", state.WaitReason+cli.Until(state.WaitUntil))
	}
	if state.Error != "" {
		cli.Details(width, "Error", fault.WordAll(state.Problems, cli.JobTerms(state)))
	}
	if counts := state.Counts; counts.Read > 0 && state.Kind != catalog.QueryJob && state.Kind != catalog.PreviewJob {
		cli.Details(width, "Rows", counts.Summary())
	}
	switch state.Kind {
	case catalog.QueryJob:
		cli.Details(width, "Priority", priority(job.Priority).String(), "Retry limit", fmt.Sprint(job.RetryLimit), "Output", job.Result,
			"Query", cli.Bare(job.Query), "Result size", resultSize(job))
	case catalog.LoadJob, catalog.TablesJob, catalog.PreviewJob:
		text, err := config.YAML(job.Query)
		if err != nil {
			return err
		}
		cli.Details(width, "Config", "\n"+indented(text))
	case catalog.PerformJob, catalog.CommitJob:
		cli.Details(width, "Destination", cli.Bare(job.Query))
	default:
		cli.Details(width, "Title", cli.Bare(job.Query))
	}
	if verbose {
		cli.Details(width, "Log", "\n"+indented(job.Debug.Cmdout))
	}
	if job.HiveResultSchema != nil {
		cli.Details(width, "Result", "")
	}
	return nil
}

func indented(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
}

func rerunJobCommand(g *cli.Globals) *cobra.Command {
	var choice int
	cmd := &cobra.Command{
		Use: "job:rerun ID", Short: "Repeat a finished load; a saved source runs as it is now",
		Example: "  sluice job:rerun 41 --remedy -w", Args: cli.Arguments(1, 1),
	}
	wait := cli.WaitSwitch(cmd)
	cmd.Flags().IntVar(&choice, "remedy", 0, "first apply the remedy that the job's error offered, or the `N`th of several")
	cmd.Flags().Lookup("remedy").NoOptDefVal = "1"
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		return s.Queue(client.Path("/api/jobs/%s/rerun", args[0]), client.Params{"remedy": choice != 0, "choice": choice}, *wait)
	})
	return cmd
}
