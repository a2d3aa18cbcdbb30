// Package webtest starts a whole Sluice on loopback for a test.
package webtest

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jonboulle/clockwork"
	"golang.org/x/crypto/bcrypt"

	"sluice/connectors/all"
	"sluice/db/datadir"
	"sluice/handlers/console"
	"sluice/web"
)

// Server is a running Sluice.
type Server struct {
	URL string
	// OwnerKey is an API key that acts as the data directory's owner.
	OwnerKey string
	// SetupURL is the one-time link, or "" if there is an account already.
	SetupURL string
	Config   web.Config
	App      *web.App
	// Transcript, if set, gets every reply that later visitors are sent.
	Transcript io.Writer
	// Stop shuts it down, as the end of the test does.
	Stop func()

	// keys counts those that Key has made, since each needs a name of its own.
	keys atomic.Int64
}

// Start serves until the test ends. What config leaves out is real: a new data
// directory, the wall clock and every connector. To restart, pass a stopped
// server's Config. Passwords are hashed cheaply, since most tests sign in.
func Start(t testing.TB, config web.Config) *Server {
	t.Helper()
	return StartWith(t, config, func(*web.App) {})
}

// StartWith is Start for a test that adds to the app before it serves.
func StartWith(t testing.TB, config web.Config, prepare func(*web.App)) *Server {
	t.Helper()
	slog.SetLogLoggerLevel(slog.LevelWarn) // a line for each request would bury a failure
	debug.SetGCPercent(400)                // a test's heap is small, and would be collected all the time
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	if config.Dir == "" {
		config.Dir, err = datadir.Open(t.TempDir())
		must(t, err)
	}
	if config.Clock == nil {
		config.Clock = clockwork.NewRealClock()
	}
	if config.Connectors == nil {
		config.Connectors = all.New()
	}
	config.PasswordCost = bcrypt.MinCost
	config.BaseURL = "http://" + listener.Addr().String()
	app, err := web.Open(t.Context(), config)
	must(t, err)
	prepare(app)

	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- app.Serve(ctx, listener) }()
	s := &Server{URL: config.BaseURL, OwnerKey: app.Accounts.OwnerToken(), Config: config, App: app}
	s.Stop = sync.OnceFunc(func() {
		cancel()
		if err := errors.Join(<-served, app.Close()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(s.Stop)

	token, err := app.Accounts.SetupToken(t.Context())
	must(t, err)
	if token != "" {
		s.SetupURL = s.URL + console.SetupPath(token)
	}
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
