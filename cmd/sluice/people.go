package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"sluice/cmd/client"
	"sluice/handlers/api"
)

func apikeyCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use: "apikey:create NAME", Short: "Make an API key and print it, this once",
		Example: "  export SLUICE_API_KEY=$(sluice apikey:create nightly)", Args: arguments(1, 1),
		RunE: g.run(func(s *session, args []string) error {
			created, err := client.Post[api.Key](s.ctx, s.Client, "/api/keys", client.Params{"name": args[0]})
			if err == nil {
				fmt.Println(created.Key)
			}
			return err
		}),
	}
}

func peopleCommands(g *globals) []*cobra.Command { return []*cobra.Command{apikeyCommand(g)} }
