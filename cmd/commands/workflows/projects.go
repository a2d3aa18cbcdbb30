// Package workflows has the command workflow and those under it.
package workflows

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/handlers/api"
	"sluice/jobs/workflow/dig"
)

func Command(g *cli.Globals) *cobra.Command {
	cmd := cli.Family(&cobra.Command{
		Use: "workflow", Aliases: []string{"wf"}, Short: "Run loads and queries in order, from Digdag files",
		Example: `  sluice workflow run shop/daily.dig -p city=Paris
  sluice workflow secrets --project shop --set shop.apikey
  sluice workflow push shop`,
	})
	cmd.AddCommand(runWorkflowCommand(g), checkCommand(g), pushCommand(g), startWorkflowCommand(g), rerunCommand(g), showRunCommand(g),
		listWorkflowsCommand(g), secretsCommand(g), pauseWorkflowCommand(g, "pause", "Stop a workflow's schedule"),
		pauseWorkflowCommand(g, "resume", "Start a paused schedule again"), deleteProjectCommand(g))
	return cmd
}

// variables is the flag -p, which may be repeated.
type variables map[string]string

func variablesFlag(cmd *cobra.Command) variables {
	v := variables{}
	cmd.Flags().VarP(v, "param", "p", "set a variable, which wins over _export; may be repeated")
	return v
}

func (v variables) String() string { return "" }
func (v variables) Type() string   { return "KEY=VALUE" }

func (v variables) Set(pair string) error {
	key, value, found := strings.Cut(pair, "=")
	if !found {
		return fmt.Errorf("write it as %s=VALUE", pair)
	}
	v[key] = value
	return nil
}

// projectFolder is the files that some workflows need, read from a folder.
type projectFolder struct {
	path  string
	files dig.Files
}

// readProject reads workflows of a folder, or all of them if none is named. No link leads out of it.
func readProject(path string, given variables, names ...string) (folder projectFolder, err error) {
	if folder.path, err = filepath.Abs(path); err != nil {
		return folder, err
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return folder, fmt.Errorf("cannot read the project's folder: %w", err)
	}
	defer root.Close()
	if len(names) == 0 {
		names, _ = fs.Glob(root.FS(), "[^.]*"+dig.Extension) // a valid pattern
	}
	folder.files, err = dig.Gather(root.FS(), names, given)
	return folder, err
}

func (f projectFolder) name(chosen string) string { return cmp.Or(chosen, filepath.Base(f.path)) }

func projectParams(s *cli.Session, folder projectFolder, given variables) client.Params {
	params := client.Params{"files": folder.files, "params": given}
	if s.Reach != cli.Remote {
		params["directory"] = folder.path
	}
	return params
}

const projectUsage = "name of the project (default: its folder's name)"

func pushCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "push DIR", Short: "Save a folder's workflows as a project, and start their schedules",
		Long:    "Check every .dig file at the top of a folder, and save them with the files that they name.\nThey replace the project's earlier workflows.",
		Example: "  sluice workflow push shop\n  sluice workflow push . --project shop", Args: cli.Arguments(1, 1),
	}
	project, given := cmd.Flags().String("project", "", projectUsage), variablesFlag(cmd)
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		if info, err := os.Stat(args[0]); err != nil || !info.IsDir() {
			return fmt.Errorf("%s is not a folder; to push this one under a name, use `sluice workflow push . --project NAME`", args[0])
		}
		folder, err := readProject(args[0], given)
		if err != nil {
			return err
		}
		path := client.Path("/api/projects/%s", folder.name(*project))
		pushed, err := cli.Call[api.Pushed](s, http.MethodPut, path, projectParams(s, folder, given))
		if err != nil {
			return err
		}
		fmt.Printf("Pushed project '%s': %s\n", pushed.Name, output.Printable(strings.Join(folder.files.Names(), ", ")))
		for _, w := range pushed.Workflows {
			fmt.Printf("  %s: %s\n", w.Name, scheduleOf(w))
		}
		noteNeeds(pushed.Name, pushed.Needs)
		noteIdleSchedules(s, pushed.Workflows)
		return nil
	})
	return cmd
}

func scheduleOf(w api.Workflow) string {
	if w.Paused {
		return w.Schedule + ", paused"
	}
	return w.Schedule
}

func noteIdleSchedules(s *cli.Session, workflows []api.Workflow) {
	if s.Reach == cli.InMemory && slices.ContainsFunc(workflows, func(w api.Workflow) bool { return !w.NextRunAt.IsZero() }) {
		cli.Notef("No server is running, so no schedule fires; `sluice serve` starts one.")
	}
}

func listWorkflowsCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [PROJECT]", Aliases: []string{"workflows"}, Short: "List pushed workflows, with their schedules and last runs",
		Example: "  sluice workflow list", Args: cli.Arguments(0, 1),
	}
	list := cli.NewListing(cmd, "Project", "Workflow", "Schedule", "Next run", "Last run", "Status")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		projects, err := cli.Get[[]api.Project](s, "/api/projects")
		if err != nil {
			return err
		}
		if len(args) > 0 {
			projects = slices.DeleteFunc(projects, func(p api.Project) bool { return !strings.EqualFold(p.Name, args[0]) })
			if len(projects) == 0 {
				return fmt.Errorf("Project '%s' does not exist", args[0])
			}
		}
		var all []api.Workflow
		for _, project := range projects {
			for _, w := range project.Workflows {
				list.Add(project.Name, w.Name, scheduleOf(w), cli.LocalTime(w.NextRunAt), optionalID(w.LastRunID), w.LastStatus)
			}
			all = append(all, project.Workflows...)
		}
		defer noteIdleSchedules(s, all)
		return list.Print()
	})
	return cmd
}

func pauseWorkflowCommand(g *cli.Globals, verb, short string) *cobra.Command {
	return &cobra.Command{
		Use: verb + " PROJECT WORKFLOW", Short: short, Example: "  sluice workflow " + verb + " shop daily", Args: cli.Arguments(2, 2),
		RunE: g.Run(func(s *cli.Session, args []string) error {
			return s.Change(client.Path("/api/projects/%s/workflows/%s/"+verb, args...), nil, "Workflow '%s' is %sd.", args[1], verb)
		}),
	}
}

func deleteProjectCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete PROJECT", Short: "Delete a project with its schedules, secrets and runs; tables and jobs stay",
		Example: "  sluice workflow delete shop", Args: cli.Arguments(1, 1),
	}
	force := cmd.Flags().BoolP("force", "f", false, "delete its secrets too")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		path := client.Path("/api/projects/%s", args[0])
		secrets, err := cli.Get[[]api.ProjectSecret](s, path+"/secrets")
		if err != nil {
			return err
		}
		if len(secrets) > 0 && !*force {
			return fmt.Errorf("project '%s' has secrets, which no push brings back; add --force to delete them too", args[0])
		}
		if _, err = cli.Call[struct{}](s, http.MethodDelete, path, nil); err == nil {
			fmt.Printf("Project '%s' is deleted.\n", args[0])
		}
		return err
	})
	return cmd
}
