package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"

	"github.com/spf13/cobra"

	"sluice/db/datadir"
	"sluice/handlers/console"
	"sluice/web"
)

func serveCommand(g *globals) *cobra.Command {
	var listen string
	var demo bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the console, the API and the schedules",
		Example: `  sluice serve
  sluice serve --demo
  sluice serve --listen 0.0.0.0:8765 --data /var/lib/sluice`,
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, err := g.dataPath()
			if err != nil {
				return err
			}
			if demo {
				path = demoPath(path)
			}
			dir, err := datadir.Open(path)
			if err != nil {
				return err
			}
			lock, other, err := lockOrFindServer(cmd.Context(), dir, cmd.CommandPath())
			if err != nil {
				return err
			}
			if lock == nil {
				return fmt.Errorf("Sluice is already running on %s, at %s (process %d)", dir, other.URL, other.PID)
			}
			return errors.Join(serve(cmd.Context(), dir, lock, listen, demo), lock.Release())
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:8765", "address and port to listen on")
	cmd.Flags().BoolVar(&demo, "demo", false, "try Sluice on made-up Batch and Shopify accounts, in a data directory of its own")
	return cmd
}

// demoPath keeps the demo's made-up data apart from real data.
func demoPath(dataPath string) string { return filepath.Join(dataPath, "demo") }

func serve(ctx context.Context, dir datadir.Dir, lock *datadir.Lock, listen string, demo bool) (err error) {
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	config := appConfig(dir)
	config.BaseURL, config.Demo = "http://"+reachable(listener.Addr().(*net.TCPAddr)), demo
	app, err := web.Open(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Announce("", ""), app.Close()) }()

	setupToken, err := app.Accounts.SetupToken(ctx)
	if err != nil {
		return err
	}
	if err := lock.Announce(config.BaseURL, app.Accounts.OwnerToken()); err != nil {
		return err
	}
	fmt.Printf("Data directory: %s\n", dir)
	if setupToken == "" {
		fmt.Printf("Sluice is running at %s\n", config.BaseURL)
	} else {
		fmt.Printf("Sluice is running. Create the admin account with this one-time link:\n\n  %s\n\n", config.BaseURL+console.SetupPath(setupToken))
	}
	return app.Serve(ctx, listener)
}

// reachable turns "every address" into one that this machine can call.
func reachable(address *net.TCPAddr) string {
	if address.IP.IsUnspecified() {
		return (&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: address.Port}).String()
	}
	return address.String()
}
