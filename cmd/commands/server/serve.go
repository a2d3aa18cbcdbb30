// Package server has the commands serve and server:status.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/output"
	"sluice/db/datadir"
	"sluice/handlers/console"
	"sluice/handlers/tdapi"
	"sluice/web"
)

func Command(g *cli.Globals) *cobra.Command {
	var flags *serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the console, the API and the schedules",
		Example: `  sluice serve
  sluice serve --demo
  sluice serve --listen :443 --tls-cert cert.pem --tls-key key.pem --base-url https://sluice.example.com
  sluice serve --base-url https://sluice.example.com --trusted-proxies 127.0.0.1 --log-level info`,
		Args: cli.Arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := flags.read()
			if err != nil {
				return err
			}
			path, err := g.DataPath()
			if err != nil {
				return err
			}
			if options.demo {
				path = demoPath(path)
			}
			dir, err := datadir.Open(path)
			if err != nil {
				return err
			}
			lock, other, err := cli.LockOrFindServer(cmd.Context(), dir, cmd.CommandPath())
			if err != nil {
				return err
			}
			if lock == nil {
				return fmt.Errorf("Sluice is already running on %s, at %s (process %d)", dir, other.Console, other.PID)
			}
			return errors.Join(serve(cmd.Context(), g.AppConfig(dir), lock, options), lock.Release())
		},
	}
	flags = addServeFlags(cmd)
	return cmd
}

// demoPath keeps the demo's made-up data apart from real data.
func demoPath(dataPath string) string { return filepath.Join(dataPath, "demo") }

func serve(ctx context.Context, config web.Config, lock *datadir.Lock, options serveOptions) (err error) {
	slog.SetDefault(options.log)
	public, err := net.Listen("tcp", options.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer public.Close()
	listeners, scheme, forCommands := []net.Listener{public}, "http://", public
	if options.tls != nil {
		// The certificate need not name this machine, so commands get a plain port on loopback.
		if forCommands, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
		defer forCommands.Close()
		listeners, scheme = []net.Listener{tls.NewListener(public, options.tls), forCommands}, "https://"
	}
	config.BaseURL, config.TrustedProxies, config.Demo = cmp.Or(options.baseURL, scheme+reachable(public)), options.proxies, options.demo
	config.FillDemo = options.demo
	app, err := web.Open(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Announce(datadir.Server{}), app.Close()) }()

	setupToken, err := app.Accounts.SetupToken(ctx)
	if err != nil {
		return err
	}
	if err := lock.Announce(datadir.Server{URL: "http://" + reachable(forCommands), Token: app.Accounts.OwnerToken(), Console: config.BaseURL}); err != nil {
		return err
	}
	fmt.Printf("Data directory: %s\n", config.Dir)
	if options.demo {
		fmt.Println("Demo: a made-up shop is being loaded into the database pottery. Give commands that directory as --data.")
	}
	if options.baseURL != "" {
		fmt.Printf("Listening on %s%s\n", scheme, public.Addr())
	}
	if setupToken == "" {
		fmt.Printf("Sluice is running at %s\n", config.BaseURL)
	} else {
		fmt.Printf("Sluice is running. Create the admin account with this one-time link:\n\n  %s\n\n", config.BaseURL+console.SetupPath(setupToken))
	}
	return app.Serve(ctx, listeners...)
}

// reachable turns "every address" into one that this machine can call.
func reachable(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		return (&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: address.Port}).String()
	}
	return address.String()
}

func StatusCommand(g *cli.Globals) *cobra.Command {
	return &cobra.Command{
		Use: "server:status", Short: "Print ok if a server answers", Example: "  sluice -e https://sluice.example.com server:status",
		Args: cli.Arguments(0, 0),
		RunE: g.Run(func(s *cli.Session, _ []string) error {
			if s.Reach == cli.InMemory {
				return errors.New("no server is running on the data directory; start one with `sluice serve`")
			}
			server, err := cli.Get[tdapi.ServerStatus](s, "/v3/system/server_status")
			if err == nil {
				fmt.Println(output.Printable(server.Status))
			}
			return err
		}),
	}
}
