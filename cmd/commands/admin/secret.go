package admin

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/db/datadir"
	"sluice/jobs/maintenance/secretkey"
)

const nextKeyVariable = "SLUICE_NEW_SECRET_KEY"

func rotateCommand(g *cli.Globals) *cobra.Command {
	return &cobra.Command{
		Use: "secret:rotate", Short: "Encrypt every stored secret with a new key, while the server is stopped",
		Example: "  sluice secret:rotate\n  SLUICE_SECRET_KEY=$OLD " + nextKeyVariable + "=$NEW sluice secret:rotate",
		Args:    cli.Arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, lock, err := lockDirectory(g, cmd)
			if err != nil {
				return err
			}
			order := secretkey.Order{Dir: dir, Given: cli.SecretKey(), Next: os.Getenv(nextKeyVariable), Now: time.Now()}
			rotated, err := secretkey.Rotate(cmd.Context(), order)
			if errors.Is(err, secretkey.ErrNoNextKey) {
				err = fmt.Errorf("the present key comes from SLUICE_SECRET_KEY; put the new one in %s, and run this again", nextKeyVariable)
			}
			if err == nil {
				reportRotation(order, rotated)
			}
			return errors.Join(err, lock.Release())
		},
	}
}

// lockDirectory is for the commands that work on the data directory itself, and never through a server.
func lockDirectory(g *cli.Globals, cmd *cobra.Command) (datadir.Dir, *datadir.Lock, error) {
	if g.RemoteEndpoint() != "" {
		return "", nil, fmt.Errorf("%s works on a data directory, not through an endpoint; stop the server, and run it there without -e or SLUICE_ENDPOINT", cmd.Name())
	}
	dir, err := g.DataDir()
	if err != nil {
		return "", nil, err
	}
	lock, err := dir.Lock(cmd.CommandPath())
	if _, held := errors.AsType[*datadir.HeldError](err); held {
		err = fmt.Errorf("%w; stop that first", err)
	}
	return dir, lock, err
}

func reportRotation(order secretkey.Order, r secretkey.Rotated) {
	cli.Notef("Encrypted %s with the new key.", english.Plural(r.Changed, "stored value", ""))
	if order.Next == "" {
		cli.Notef("It is in %s. Keep a copy apart from the backups.", order.Dir.SecretKey())
	} else {
		cli.Notef("Set SLUICE_SECRET_KEY to it before you start Sluice again.")
	}
	if r.RetiredFile != "" {
		cli.Notef("Earlier backups need the former key, which is now in %s. Delete that once they are gone.", r.RetiredFile)
	} else {
		cli.Notef("Earlier backups still need the former key.")
	}
	if len(r.Unreadable) > 0 {
		cli.Notef("The former key did not open these either, so they are as they were:")
		listUnreadable(r.Unreadable)
	}
}

func listUnreadable(groups []secretkey.Group) {
	for _, group := range groups {
		cli.Notef("  %s: %s", group.Kind, strings.Join(group.Names, ", "))
	}
}
