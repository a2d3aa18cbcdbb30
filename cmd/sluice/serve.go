package main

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

	"sluice/db/datadir"
	"sluice/handlers/console"
	"sluice/web"
)

func serveCommand(g *globals) *cobra.Command {
	var flags *serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the console, the API and the schedules",
		Example: `  sluice serve
  sluice serve --demo
  sluice serve --listen :443 --tls-cert cert.pem --tls-key key.pem --base-url https://sluice.example.com
  sluice serve --base-url https://sluice.example.com --trusted-proxies 127.0.0.1 --log-level info`,
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := flags.read()
			if err != nil {
				return err
			}
			path, err := g.dataPath()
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
			lock, other, err := lockOrFindServer(cmd.Context(), dir, cmd.CommandPath())
			if err != nil {
				return err
			}
			if lock == nil {
				return fmt.Errorf("Sluice is already running on %s, at %s (process %d)", dir, other.Console, other.PID)
			}
			return errors.Join(serve(cmd.Context(), dir, lock, options), lock.Release())
		},
	}
	flags = addServeFlags(cmd)
	return cmd
}

// demoPath keeps the demo's made-up data apart from real data.
func demoPath(dataPath string) string { return filepath.Join(dataPath, "demo") }

func serve(ctx context.Context, dir datadir.Dir, lock *datadir.Lock, options serveOptions) (err error) {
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
	config := appConfig(dir)
	config.BaseURL, config.TrustedProxies, config.Demo = cmp.Or(options.baseURL, scheme+reachable(public)), options.proxies, options.demo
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
	fmt.Printf("Data directory: %s\n", dir)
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
