package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/spf13/cobra"

	"sluice/cmd/client"
	"sluice/connectors/all"
	"sluice/db/datadir"
	"sluice/handlers/tdapi"
	"sluice/web"
)

// globals are the options that say which Sluice a command talks to.
type globals struct {
	data, endpoint, key string
	insecure            bool
}

// reach is how a command gets to Sluice.
type reach int

const (
	// remote is a server named by --endpoint, which cannot see this machine's files.
	remote reach = iota
	// localServer is the server running on the data directory.
	localServer
	// inMemory is this process, whose jobs end with it.
	inMemory
)

// session is one command's connection.
type session struct {
	*client.Client
	ctx   context.Context
	reach reach
	// reword puts what a job says in the terms of the command that follows it.
	reword func(string) string
}

// run makes the body of a command that needs a session.
func (g *globals) run(body func(s *session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, disconnect, err := g.connect(cmd.Context(), cmd.CommandPath())
		if err != nil {
			return err
		}
		s.reword = strings.Clone
		err = body(s, args)
		return errors.Join(err, disconnect())
	}
}

// change posts a request whose reply says nothing new, and then confirms it.
func (s *session) change(path string, params client.Params, confirmation string, args ...any) error {
	_, err := client.Post[struct{}](s.ctx, s.Client, path, params)
	if err == nil {
		notef(confirmation, args...)
	}
	return err
}

func statusCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use: "server:status", Short: "Print ok if a server answers", Example: "  sluice -e https://sluice.example.com server:status",
		Args: arguments(0, 0),
		RunE: g.run(func(s *session, _ []string) error {
			if s.reach == inMemory {
				return errors.New("no server is running on the data directory; start one with `sluice serve`")
			}
			server, err := client.Get[tdapi.ServerStatus](s.ctx, s.Client, "/v3/system/server_status")
			if err == nil {
				fmt.Println(printable(server.Status))
			}
			return err
		}),
	}
}

func (g *globals) connect(ctx context.Context, command string) (s *session, disconnect func() error, err error) {
	nothing := func() error { return nil }
	if endpoint := g.remoteEndpoint(); endpoint != "" {
		key := cmp.Or(g.key, os.Getenv("SLUICE_API_KEY"))
		return &session{Client: client.New(endpoint, key), ctx: ctx, reach: remote}, nothing, nil
	}
	dir, err := g.dataDir()
	if err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(os.Environ(), isTreasureDataSetting) {
		notef("Sluice does not read TD_* variables; using the data directory %s", dir)
	}
	lock, server, err := lockOrFindServer(ctx, dir, command)
	if err != nil {
		return nil, nil, err
	}
	if lock == nil {
		return &session{Client: client.New(server.URL, server.Token), ctx: ctx, reach: localServer}, nothing, nil
	}
	// Requests and job ends are the command's own, and it reports them itself.
	slog.SetLogLoggerLevel(slog.LevelError)
	app, err := web.Open(ctx, appConfig(dir))
	if err != nil {
		return nil, nil, errors.Join(err, lock.Release())
	}
	c, stop := client.InMemory(app.Handler, app.Accounts.OwnerToken())
	disconnect = func() error { return errors.Join(stop(), app.Close(), lock.Release()) }
	return &session{Client: c, ctx: ctx, reach: inMemory}, disconnect, nil
}

func (g *globals) remoteEndpoint() string {
	endpoint := cmp.Or(g.endpoint, os.Getenv("SLUICE_ENDPOINT"))
	switch {
	case endpoint == "" || strings.Contains(endpoint, "://"):
		return endpoint
	case g.insecure:
		return "http://" + endpoint
	default:
		return "https://" + endpoint
	}
}

func (g *globals) dataPath() (string, error) {
	if path := cmp.Or(g.data, os.Getenv("SLUICE_DATA")); path != "" {
		return path, nil
	}
	return datadir.Default()
}

func (g *globals) dataDir() (datadir.Dir, error) {
	path, err := g.dataPath()
	if err != nil {
		return "", err
	}
	return datadir.Open(path)
}

func appConfig(dir datadir.Dir) web.Config {
	return web.Config{Dir: dir, SecretKey: secretKey(), Clock: clockwork.NewRealClock(), Connectors: all.New(), Version: version()}
}

func secretKey() string { return os.Getenv("SLUICE_SECRET_KEY") }

func isTreasureDataSetting(variable string) bool {
	return strings.HasPrefix(variable, "TD_") || strings.HasPrefix(variable, "TREASURE_DATA_")
}

// lockOrFindServer waits until it owns the directory, or a server does.
func lockOrFindServer(ctx context.Context, dir datadir.Dir, command string) (*datadir.Lock, datadir.Holder, error) {
	const pause, patience = 25 * time.Millisecond, 20
	for try := 0; ; try++ {
		lock, err := dir.Lock(command)
		held, ok := errors.AsType[*datadir.HeldError](err)
		if !ok {
			return lock, datadir.Holder{}, err
		}
		if held.Holder.URL != "" {
			return nil, held.Holder, nil
		}
		if try == patience {
			notef("Waiting: %v", held)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, datadir.Holder{}, held
		}
	}
}
