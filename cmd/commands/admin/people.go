package admin

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/handlers/api"
)

func createUserCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "user:create EMAIL", Short: "Add a user, and print the one-time link with which they choose a password",
		Example: "  sluice user:create analyst@example.com --role editor", Args: cli.Arguments(1, 1),
	}
	role := &cli.Choice{Value: "viewer", Allowed: []string{"admin", "editor", "viewer"}}
	cmd.Flags().Var(role, "role", "what they may do")
	return inviting(g, cmd, "/api/users", func() client.Params { return client.Params{"role": role.Value} })
}

func resetPasswordCommand(g *cli.Globals) *cobra.Command {
	return inviting(g, &cobra.Command{
		Use: "user:reset-password EMAIL", Short: "End a user's password and sessions, and print a link to choose a new one",
		Example: "  sluice user:reset-password analyst@example.com", Args: cli.Arguments(1, 1),
	}, "/api/users/reset_password", func() client.Params { return client.Params{} })
}

// inviting completes a command that gives a user a link, or else a password.
func inviting(g *cli.Globals, cmd *cobra.Command, path string, params func() client.Params) *cobra.Command {
	var password string
	fromStdin := cmd.Flags().Bool("password-stdin", false, "set the password on standard input, and print no link")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !*fromStdin {
			return nil
		}
		typed, err := io.ReadAll(io.LimitReader(os.Stdin, 1024))
		password = strings.TrimRight(string(typed), "\r\n")
		if err == nil && password == "" {
			err = errors.New("--password-stdin found no password on standard input")
		}
		return err
	}
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		sent := params()
		sent["email"], sent["password"] = args[0], password
		invitation, err := cli.Post[api.Invitation](s, path, sent)
		switch {
		case err != nil:
			return err
		case invitation.Link == "":
			cli.Notef("%s can sign in with that password.", args[0])
			return nil
		case s.Reach == cli.InMemory:
			cli.Notef("No server is running. Start `sluice serve`; if it listens elsewhere, put its address in the link.")
		}
		cli.Notef("Send this link to %s. It works once, for 7 days.", args[0])
		fmt.Println(invitation.Link)
		return nil
	})
	return cmd
}

func listUsersCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{Use: "user:list", Aliases: []string{"users"}, Short: "List the users", Example: "  sluice user:list -f csv", Args: cli.Arguments(0, 0)}
	list := cli.NewListing(cmd, "Email", "Role", "State", "Last sign-in")
	cmd.RunE = g.Run(func(s *cli.Session, _ []string) error {
		users, err := cli.Get[[]api.User](s, "/api/users")
		if err != nil {
			return err
		}
		for _, user := range users {
			list.Add(user.Email, user.Role, user.State, cli.LocalTime(user.SignedInAt))
		}
		return list.Print()
	})
	return cmd
}

func apikeyCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "apikey:create NAME", Short: "Make an API key and print it, this once", Args: cli.Arguments(1, 1),
		Example: "  export SLUICE_API_KEY=$(sluice apikey:create nightly)\n  sluice apikey:create fluentd --user analyst@example.com --import-only",
	}
	user := cmd.Flags().String("user", "", "the `EMAIL` of whom the key acts as (default: whoever runs this)")
	importOnly := cmd.Flags().Bool("import-only", false, "let the key send rows, and read none")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		created, err := cli.Post[api.Key](s, "/api/keys", client.Params{"name": args[0], "user": *user, "import_only": *importOnly})
		if err == nil {
			fmt.Println(created.Key)
		}
		return err
	})
	return cmd
}
