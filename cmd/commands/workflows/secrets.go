package workflows

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/handlers/api"
	"sluice/jobs/workflow"
)

func secretsCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "secrets --project P [--set KEY] [--delete KEY]", Short: "Set, delete or list a project's secrets",
		Long: `Set, delete or list the secrets that a project's load configs take as ${secret:KEY}.
--set KEY asks for the value, or reads it from standard input; KEY=@FILE reads a file.
KEY=VALUE works too, but leaves the value in your shell's history.`,
		Example: "  sluice workflow secrets --project shop --set shop.apikey\n  sluice workflow secrets --project shop", Args: cli.Arguments(0, 0),
	}
	project := cmd.Flags().String("project", "", "name of the project (required)")
	set := cmd.Flags().StringArray("set", nil, "set a secret, and make the project if it is missing")
	deleted := cmd.Flags().StringArray("delete", nil, "delete a secret")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *project == "" {
			return errors.New("name the project with --project")
		}
		values := map[string]string{}
		for _, given := range *set {
			key, value, err := readSecret(given)
			values[key] = value
			if err != nil {
				return err
			}
		}
		return g.With(cmd, func(s *cli.Session) error { return changeSecrets(s, *project, values, *deleted) })
	}
	return cmd
}

func readSecret(given string) (key, value string, err error) {
	const limit = workflow.MaxSecretBytes + 3 // room for a line end, and to see that it is too long
	key, value, inline := strings.Cut(given, "=")
	var read []byte
	switch path, inFile := strings.CutPrefix(value, "@"); {
	case inFile:
		value, err = cli.ReadText(path, limit)
		read = []byte(value)
	case inline:
		return key, value, nil
	case term.IsTerminal(int(os.Stdin.Fd())):
		fmt.Fprintf(os.Stderr, "Value of %s: ", output.Printable(key))
		read, err = term.ReadPassword(int(os.Stdin.Fd()))
		cli.Notef("")
	default:
		read, err = io.ReadAll(io.LimitReader(os.Stdin, limit))
	}
	return key, strings.TrimSuffix(strings.TrimSuffix(string(read), "\n"), "\r"), err
}

func changeSecrets(s *cli.Session, project string, values map[string]string, deleted []string) error {
	change := func(method, key string, params client.Params, outcome string) error {
		_, err := cli.Call[struct{}](s, method, client.Path("/api/projects/%s/secrets/%s", project, key), params)
		if err == nil {
			fmt.Printf("Secret '%s' is %s.\n", key, outcome)
		}
		return err
	}
	var problems []error
	for _, key := range deleted {
		problems = append(problems, change(http.MethodDelete, key, nil, "deleted"))
	}
	for key, value := range values {
		problems = append(problems, change(http.MethodPut, key, client.Params{"value": value}, "set"))
	}
	if len(problems) > 0 {
		return errors.Join(problems...)
	}
	secrets, err := cli.Get[[]api.ProjectSecret](s, client.Path("/api/projects/%s/secrets", project))
	for _, secret := range secrets {
		fmt.Println(secret.Key)
	}
	return err
}
