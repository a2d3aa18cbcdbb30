package workflows

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/handlers/api"
	"sluice/jobs/workflow"
)

func checkCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "check [DIR|FILE.dig]", Short: "Check workflows without saving or running them",
		Long: "Check one workflow, or all those at the top of a folder, as a push would, and list what they still need.\n" +
			"It saves nothing, runs nothing and connects to nothing that they name.",
		Example: "  sluice workflow check shop\n  sluice workflow check shop/daily.dig -p city=Paris", Args: cli.Arguments(0, 1),
	}
	project, given := cmd.Flags().String("project", "", projectUsage), variablesFlag(cmd)
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		folder, name, err := readFolderOrWorkflow(append(args, ".")[0], given)
		if err != nil {
			return err
		}
		params := projectParams(s, folder, given)
		params["workflow"] = name
		checked, err := cli.Post[api.CheckedProject](s, client.Path("/api/projects/%s/check", folder.name(*project)), params)
		if err != nil {
			return err
		}
		fmt.Printf("No mistakes in %s.\n", output.Printable(strings.Join(checked.Workflows, ", ")))
		noteNeeds(folder.name(*project), checked.Needs)
		return nil
	})
	return cmd
}

// readFolderOrWorkflow returns no name for a folder.
func readFolderOrWorkflow(path string, given variables) (projectFolder, string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return readWorkflow(path, given)
	}
	folder, err := readProject(path, given)
	return folder, "", err
}

func noteNeeds(project string, needs workflow.Needs) {
	for _, key := range needs.Secrets {
		cli.Notef("It needs a secret: sluice workflow secrets --project %s --set %s", cli.ShellWord(project), key)
	}
	for _, name := range needs.Authentications {
		cli.Notef("It needs an authentication named '%s'. The settings for it are checked once it exists.", output.Printable(name))
	}
	for _, name := range needs.Sources {
		cli.Notef("It needs a saved source named '%s'.", output.Printable(name))
	}
	for _, name := range needs.Queries {
		cli.Notef("It needs a saved query named '%s'.", output.Printable(name))
	}
	if needs.MailServer {
		cli.Notef("It needs an authentication for email, to send its mail through.")
	}
	for _, name := range needs.Variables {
		cli.Notef("It needs a variable at each run: -p %s=VALUE", output.Printable(name))
	}
}
