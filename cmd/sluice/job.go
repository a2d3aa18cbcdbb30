package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/client"
	"sluice/db/catalog"
	"sluice/handlers/api"
	"sluice/handlers/tdapi"
	"sluice/jobs/config"
)

func jobCommands(g *globals) []*cobra.Command {
	return []*cobra.Command{
		jobListCommand(g), jobShowCommand(g),
		{
			Use: "job:status ID", Short: "Print a job's status, as one word", Example: "  sluice job:status 41", Args: arguments(1, 1),
			RunE: g.run(func(s *session, args []string) error {
				job, err := client.Get[tdapi.JobStatus](s.ctx, s.Client, client.Path("/v3/job/status/%s", args[0]))
				if err == nil {
					fmt.Println(job.Status)
				}
				return err
			}),
		},
		{
			Use: "job:kill ID", Aliases: []string{"kill"}, Short: "Cancel a job", Example: "  sluice job:kill 41", Args: arguments(1, 1),
			RunE: g.run(func(s *session, args []string) error {
				killed, err := client.Post[tdapi.Killed](s.ctx, s.Client, client.Path("/v3/job/kill/%s", args[0]), nil)
				switch {
				case err != nil:
				case killed.FormerStatus == catalog.Running:
					notef("Job %s is killed.", args[0])
				case killed.FormerStatus == catalog.Queued:
					notef("Job %s is canceled.", args[0])
				default:
					notef("Job %s is already finished (%s)", args[0], killed.FormerStatus)
				}
				return err
			}),
		},
		{
			Use: "job:rejects ID", Short: "Print the invalid rows that a load set aside, as CSV",
			Example: "  sluice job:rejects 41 > rejects.csv", Args: arguments(1, 1),
			RunE: g.run(func(s *session, args []string) error {
				body, err := s.Download(s.ctx, client.Path("/api/jobs/%s/rejects", args[0]))
				if err != nil {
					return err
				}
				defer body.Close()
				_, err = io.Copy(rowsOut(), body)
				return err
			}),
		},
	}
}

func jobShowCommand(g *globals) *cobra.Command {
	var verbose bool
	cmd := &cobra.Command{
		Use: "job:show ID", Aliases: []string{"job"}, Short: "Show a job, and a query's result",
		Example: "  sluice job:show 41 -v\n  sluice job 42 -w -f csv -c > result.csv", Args: arguments(1, 1),
	}
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "show the log")
	wait := addWaitFlag(cmd, "wait for the job to end, and fail if it does; with =SEC, for at most that long")
	result := addResultFlags(cmd)
	cmd.RunE = g.run(func(s *session, args []string) error {
		if err := result.check(); err != nil {
			return err
		}
		state, err := client.Get[api.Job](s.ctx, s.Client, client.Path("/api/jobs/%s", args[0]))
		if err == nil && wait.asked && !state.Status.Finished() {
			if s.reach == inMemory {
				return errors.New("this job is queued, and no server is running to start it; run `sluice serve`")
			}
			if state, err = s.followWithin(args[0], false, wait.limit); state.Status.Finished() {
				err = nil
			}
		}
		if err != nil {
			return err
		}
		job, err := s.job(args[0])
		if err != nil {
			return err
		}
		// Rows in a format for programs are all that goes to standard output.
		if result.format.value == "" || result.output != "" || state.Kind != catalog.QueryJob {
			if err := describeJob(job, state, verbose); err != nil {
				return err
			}
		}
		if err := s.printResult(args[0], result); err != nil || !wait.asked {
			return err
		}
		return outcome(state)
	})
	return cmd
}

func (s *session) job(id string) (tdapi.Job, error) {
	return client.Get[tdapi.Job](s.ctx, s.Client, client.Path("/v3/job/show/%s", id))
}

func describeJob(job tdapi.Job, state api.Job, verbose bool) error {
	const width = 12
	details(width, "JobID", job.JobID, "Status", string(state.Status), "Type", job.Type, "Database", job.Database,
		"Start At", localTime(job.StartAt.Time), "End At", localTime(job.EndAt.Time))
	if state.WaitReason != "" {
		details(width, "Waiting", state.WaitReason+until(state.WaitUntil))
	}
	if state.Error != "" {
		details(width, "Error", state.Error)
	}
	if counts := state.Counts; counts.Read > 0 && state.Kind != catalog.QueryJob {
		details(width, "Rows", fmt.Sprintf("%d read, %d loaded, %d rejected, %d skipped", counts.Read, counts.Loaded, counts.Rejected, counts.Skipped))
	}
	switch state.Kind {
	case catalog.QueryJob:
		details(width, "Priority", priority(job.Priority).String(), "Retry limit", fmt.Sprint(job.RetryLimit), "Output", job.Result,
			"Query", cell(job.Query).String(), "Result size", resultSize(job))
	case catalog.LoadJob, catalog.PreviewJob:
		text, err := config.YAML(job.Query)
		if err != nil {
			return err
		}
		details(width, "Config", "\n"+indented(text))
	case catalog.PerformJob, catalog.CommitJob:
		details(width, "Destination", cell(job.Query).String())
	default:
		details(width, "Title", cell(job.Query).String())
	}
	if verbose {
		details(width, "Log", "\n"+indented(job.Debug.Cmdout))
	}
	if job.HiveResultSchema != nil {
		details(width, "Result", "")
	}
	return nil
}

func indented(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
}
