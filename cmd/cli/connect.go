package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/spf13/cobra"

	"sluice/cmd/client"
	"sluice/connectors/all"
	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/jobs/query/declared"
	"sluice/jobs/query/derived"
	"sluice/web"
)

// Globals are the options that say which Sluice a command talks to.
type Globals struct {
	data, endpoint, key string
	insecure            bool
	version             string
}

// NewGlobals adds them to the root command, whose version the application reports.
func NewGlobals(root *cobra.Command) *Globals {
	g := &Globals{version: root.Version}
	root.PersistentFlags().StringVar(&g.data, "data", "", "data `directory` (or SLUICE_DATA; default: your own data folder)")
	root.Flags().StringVarP(&g.endpoint, "endpoint", "e", "", "`URL` of a Sluice server (or SLUICE_ENDPOINT)")
	root.Flags().StringVarP(&g.key, "apikey", "k", "", "API `key` for that server (or SLUICE_API_KEY)")
	root.Flags().BoolVar(&g.insecure, "insecure", false, "use HTTP for an endpoint that names no scheme")
	IgnoreFlag(root, "import-endpoint", "")
	IgnoreFlag(root, "verbose", "v").NoOptDefVal = "true"
	IgnoreFlag(root, "retry-post-requests", "r").NoOptDefVal = "true"
	return g
}

// Run makes the body of a command that needs a session.
func (g *Globals) Run(body func(s *Session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return g.With(cmd, func(s *Session) error { return body(s, args) })
	}
}

// With holds a session for part of a command. Whatever may wait, such as
// standard input, goes outside it, so that nobody waits for the lock meanwhile.
func (g *Globals) With(cmd *cobra.Command, part func(*Session) error) error {
	flush, err := queueOutput()
	if err != nil {
		return err
	}
	s, disconnect, err := g.connect(cmd.Context(), cmd.CommandPath())
	if err != nil {
		return errors.Join(err, flush())
	}
	partErr := withReachHint(part(s))
	disconnectErr := disconnect()
	return errors.Join(partErr, disconnectErr, flush())
}

// withReachHint names the option that a failure to get in calls for.
func withReachHint(err error) error {
	switch {
	case errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Errorf("%w\nStart the endpoint with http:// if the server has no certificate.", err)
	case client.HasStatus(err, http.StatusUnauthorized):
		return fmt.Errorf("%w\nGive it with -k KEY before the command, or in SLUICE_API_KEY.", err)
	default:
		return err
	}
}

func (g *Globals) connect(ctx context.Context, command string) (s *Session, disconnect func() error, err error) {
	nothing := func() error { return nil }
	if endpoint := g.RemoteEndpoint(); endpoint != "" {
		key := cmp.Or(g.key, os.Getenv("SLUICE_API_KEY"))
		return &Session{Client: client.New(endpoint, key), Ctx: ctx, Reach: Remote}, nothing, nil
	}
	dir, err := g.DataDir()
	if err != nil {
		return nil, nil, err
	}
	if g.key != "" {
		Notef("-k has no effect without -e; using the data directory %s", dir)
	} else if slices.ContainsFunc(os.Environ(), isTreasureDataSetting) {
		Notef("Sluice does not read TD_* variables; using the data directory %s", dir)
	}
	lock, server, err := LockOrFindServer(ctx, dir, command)
	if err != nil {
		return nil, nil, err
	}
	if lock == nil {
		return &Session{Client: client.New(server.URL, server.Token), Ctx: ctx, Reach: LocalServer}, nothing, nil
	}
	// Requests and job ends are the command's own, and it reports them itself.
	slog.SetLogLoggerLevel(slog.LevelError)
	app, err := web.Open(ctx, g.AppConfig(dir))
	if err != nil {
		return nil, nil, errors.Join(err, lock.Release())
	}
	// A command that was killed may have left derived tables behind.
	settle(ctx, app)
	c, stop := client.InMemory(app.Handler, app.Accounts.OwnerToken())
	disconnect = func() error {
		settle(ctx, app)
		return errors.Join(stop(), app.Close(), lock.Release())
	}
	return &Session{Client: c, Ctx: ctx, Reach: InMemory}, disconnect, nil
}

// settle runs what follows from changes to tables. Its failures are not the command's, whose own work stands.
func settle(ctx context.Context, app *web.App) {
	if ctx.Err() != nil {
		return
	}
	makeViews(ctx, app)
	ended, err := app.Settle(ctx)
	for _, job := range ended {
		switch {
		case job.Kind == derived.RebuildJob && job.Status == catalog.Success:
			Notef("Rebuilt the derived table %s (job %d).", job.Title, job.ID)
		case job.Kind == derived.RebuildJob:
			Notef("Warning: the derived table %s is stale, since its rebuild failed (job %d): %s", job.Title, job.ID, job.Error)
		case job.Status == catalog.Success:
			Notef("Ran the saved query '%s' (job %d).", job.Title, job.ID)
		default:
			Notef("Warning: the saved query '%s' failed (job %d): %s", job.Title, job.ID, job.Error)
		}
	}
	if err != nil {
		Notef("Warning: derived tables may be out of date: %v", err)
	}
}

func makeViews(ctx context.Context, app *web.App) {
	outcomes, err := app.MakeViews(ctx)
	for _, outcome := range outcomes {
		place, job := declared.PlaceOf(outcome.View), outcome.Job
		if job.Status == catalog.Success {
			Notef("%s is now as the set-up has it (job %d).", place, job.ID)
		} else {
			Notef("Warning: %s is not as the set-up has it (job %d): %s", place, job.ID, job.Error)
		}
	}
	if err != nil {
		Notef("Warning: some views of the set-up are not made: %v", err)
	}
}

func (g *Globals) RemoteEndpoint() string {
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

func (g *Globals) DataPath() (string, error) {
	if path := cmp.Or(g.data, os.Getenv("SLUICE_DATA")); path != "" {
		return path, nil
	}
	return datadir.Default()
}

func (g *Globals) DataDir() (datadir.Dir, error) {
	path, err := g.DataPath()
	if err != nil {
		return "", err
	}
	return datadir.Open(path)
}

// AppConfig is what a server and a command without one both open the application with.
func (g *Globals) AppConfig(dir datadir.Dir) web.Config {
	return web.Config{Dir: dir, SecretKey: SecretKey(), Clock: clockwork.NewRealClock(), Connectors: all.New(), Version: g.version}
}

func SecretKey() string { return os.Getenv("SLUICE_SECRET_KEY") }

func isTreasureDataSetting(variable string) bool {
	return strings.HasPrefix(variable, "TD_") || strings.HasPrefix(variable, "TREASURE_DATA_")
}

// LockOrFindServer waits until it owns the directory, or a server does.
func LockOrFindServer(ctx context.Context, dir datadir.Dir, command string) (*datadir.Lock, datadir.Holder, error) {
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
			Notef("Waiting: %v", held)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, datadir.Holder{}, held
		}
	}
}
