package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/client"
	"sluice/handlers/api"
)

func peopleCommands(g *globals) []*cobra.Command {
	return []*cobra.Command{createUserCommand(g), resetPasswordCommand(g), listUsersCommand(g), apikeyCommand(g)}
}

func createUserCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "user:create EMAIL", Short: "Add a user, and print the one-time link with which they choose a password",
		Example: "  sluice user:create analyst@example.com --role editor", Args: arguments(1, 1),
	}
	role := &choice{value: "viewer", allowed: []string{"admin", "editor", "viewer"}}
	cmd.Flags().Var(role, "role", "what they may do")
	return inviting(g, cmd, "/api/users", func() client.Params { return client.Params{"role": role.value} })
}

func resetPasswordCommand(g *globals) *cobra.Command {
	return inviting(g, &cobra.Command{
		Use: "user:reset-password EMAIL", Short: "End a user's password and sessions, and print a link to choose a new one",
		Example: "  sluice user:reset-password analyst@example.com", Args: arguments(1, 1),
	}, "/api/users/reset_password", func() client.Params { return client.Params{} })
}

// inviting completes a command that gives a user a link, or else a password.
func inviting(g *globals, cmd *cobra.Command, path string, params func() client.Params) *cobra.Command {
	var password string
	fromStdin := cmd.Flags().Bool("password-stdin", false, "set the password on standard input, and print no link")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !*fromStdin {
			return nil
		}
		typed, err := io.ReadAll(io.LimitReader(os.Stdin, 1024))
		if password = strings.TrimRight(string(typed), "\r\n"); err == nil && password == "" {
			err = errors.New("--password-stdin found no password on standard input")
		}
		return err
	}
	cmd.RunE = g.run(func(s *session, args []string) error {
		sent := params()
		sent["email"], sent["password"] = args[0], password
		invitation, err := client.Post[api.Invitation](s.ctx, s.Client, path, sent)
		switch {
		case err != nil:
			return err
		case invitation.Link == "":
			notef("%s can sign in with that password.", args[0])
			return nil
		case s.reach == inMemory:
			notef("No server is running. Start `sluice serve`; if it listens elsewhere, put its address in the link.")
		}
		notef("Send this link to %s. It works once, for 7 days.", args[0])
		fmt.Println(invitation.Link)
		return nil
	})
	return cmd
}

func listUsersCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{Use: "user:list", Aliases: []string{"users"}, Short: "List the users", Example: "  sluice user:list -f csv", Args: arguments(0, 0)}
	format := listingFormat(cmd)
	cmd.RunE = g.run(func(s *session, _ []string) error {
		users, err := client.Get[[]api.User](s.ctx, s.Client, "/api/users")
		if err != nil {
			return err
		}
		rows := make([][]cell, len(users))
		for i, user := range users {
			rows[i] = cellsOf(user.Email, user.Role, user.State, localTime(user.SignedInAt))
		}
		return list(format, []string{"Email", "Role", "State", "Last sign-in"}, rows)
	})
	return cmd
}

func apikeyCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "apikey:create NAME", Short: "Make an API key and print it, this once", Args: arguments(1, 1),
		Example: "  export SLUICE_API_KEY=$(sluice apikey:create nightly)\n  sluice apikey:create fluentd --user analyst@example.com --import-only",
	}
	user := cmd.Flags().String("user", "", "the `EMAIL` of whom the key acts as (default: whoever runs this)")
	importOnly := cmd.Flags().Bool("import-only", false, "let the key send rows, and read none")
	cmd.RunE = g.run(func(s *session, args []string) error {
		created, err := client.Post[api.Key](s.ctx, s.Client, "/api/keys", client.Params{"name": args[0], "user": *user, "import_only": *importOnly})
		if err == nil {
			fmt.Println(created.Key)
		}
		return err
	})
	return cmd
}
