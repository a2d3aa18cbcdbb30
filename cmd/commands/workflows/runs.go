package workflows

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/handlers/api"
	"sluice/jobs/workflow/dig"
)

const sessionUsage = "session time: now, hourly, daily, 2026-03-04 or '2026-03-04 07:00:00' (default: the schedule's latest, or now)"

// readWorkflow reads a .dig file with the files that it names, and returns its name.
func readWorkflow(path string, given variables) (projectFolder, string, error) {
	name := strings.TrimSuffix(filepath.Base(path), dig.Extension)
	folder, err := readProject(filepath.Dir(path), given, name+dig.Extension)
	return folder, name, err
}

func runWorkflowCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "run FILE.dig", Short: "Run a workflow from its file, once, and wait for it",
		Long:    "Run a workflow from its file, once, and wait for it. It uses its project's secrets and cursors,\nand leaves what was pushed as it is.",
		Example: "  sluice workflow run daily.dig\n  sluice workflow run shop/daily.dig -p city=Paris --session 2026-03-04", Args: cli.Arguments(1, 1),
	}
	project, given := cmd.Flags().String("project", "", projectUsage), variablesFlag(cmd)
	sessionTime := cmd.Flags().String("session", "", sessionUsage)
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		folder, name, err := readWorkflow(args[0], given)
		if err != nil {
			return err
		}
		params := projectParams(s, folder, given)
		params["session"] = *sessionTime
		return runFolder(s, client.Path("/api/projects/%s/workflows/%s/start", folder.name(*project), name), params, folder, args[0])
	})
	return cmd
}

func startWorkflowCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "start PROJECT WORKFLOW", Short: "Start a pushed workflow now",
		Example: "  sluice workflow start shop daily --session 2026-03-04 -w", Args: cli.Arguments(2, 2),
	}
	given, sessionTime := variablesFlag(cmd), cmd.Flags().String("session", "", sessionUsage)
	wait := cmd.Flags().BoolP("wait", "w", false, "wait for the run, and fail if it does")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		return s.Queue(client.Path("/api/projects/%s/workflows/%s/start", args...), client.Params{"params": given, "session": *sessionTime}, *wait)
	})
	return cmd
}

func rerunCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "rerun RUN [FILE.dig]", Aliases: []string{"retry"}, Short: "Go on from a run's failed task, without repeating what succeeded",
		Long:    "Go on from a run's failed task, in the same session and with the same variables, and wait for it.\nIt runs FILE.dig if that is given, or else the files last pushed, or else those that the run was sent.",
		Example: "  sluice workflow rerun 42\n  sluice workflow rerun 42 shop/daily.dig", Args: cli.Arguments(1, 2),
	}
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		path := client.Path("/api/workflow_runs/%s/rerun", args[0])
		if len(args) == 1 {
			return s.Queue(path, nil, true)
		}
		folder, name, err := readWorkflow(args[1], nil)
		if err != nil {
			return err
		}
		params := projectParams(s, folder, nil)
		params["workflow"] = name
		return runFolder(s, path, params, folder, args[1])
	})
	return cmd
}

// runFolder runs the files of a folder to their end, and saves there the results that they ask for.
func runFolder(s *cli.Session, path string, params client.Params, folder projectFolder, file string) error {
	job, err := s.Complete(path, params)
	id := strconv.FormatInt(job.ID, 10)
	if err != nil && cli.Ended(job) {
		return fmt.Errorf("%w\n`sluice workflow rerun %s %s` goes on from there.", err, id, file)
	} else if err != nil {
		return err
	}
	run, err := findRun(s, id)
	if err != nil {
		return err
	}
	for _, task := range run.Tasks {
		if task.DownloadFile != "" {
			if err := saveResult(s, folder, task); err != nil {
				return fmt.Errorf("save the result of %s: %w", task.Name, err)
			}
		}
	}
	fmt.Printf("Workflow '%s' succeeded (run %s).\n", run.Workflow, id)
	return nil
}

func saveResult(s *cli.Session, folder projectFolder, task api.WorkflowTask) error {
	result, err := s.Download(s.Ctx, fmt.Sprintf("/v3/job/result/%d?format=csv&header=true", task.JobID))
	if err != nil {
		return err
	}
	defer result.Close()
	root, err := os.OpenRoot(folder.path)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(task.DownloadFile), 0o777); err != nil {
		return err
	}
	file, err := root.Create(task.DownloadFile)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, result)
	return errors.Join(err, file.Close())
}

func findRun(s *cli.Session, id string) (api.WorkflowRun, error) {
	return cli.Get[api.WorkflowRun](s, client.Path("/api/workflow_runs/%s", id))
}

func showRunCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "tasks RUN", Short: "List a run's tasks, with their jobs", Example: "  sluice workflow tasks 42", Args: cli.Arguments(1, 1),
	}
	list := cli.NewListing(cmd, "Task", "Operator", "Status", "Job", "Error")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		run, err := findRun(s, args[0])
		if err != nil {
			return err
		}
		for _, task := range run.Tasks {
			list.Add(task.Name, task.Operator, task.Status, optionalID(task.JobID), task.Error)
		}
		return list.Print()
	})
	return cmd
}

func optionalID(id int64) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(id, 10)
}
