package conformance_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/connectors"
	"sluice/connectors/conformance"
	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

// scripted is a connector without a network.
type scripted func(*connectors.Run) (connectors.Result, error)

func (scripted) Spec() connectors.Spec {
	return connectors.Spec{
		Type: "scripted", Name: "Scripted", Category: "Files", Summary: "Runs a function.",
		Source: option.Set{{Name: "path", Label: "Path", Help: "A file."}},
	}
}

func (scripted) Test(context.Context, *connectors.Run) error { return nil }

func (s scripted) Fetch(ctx context.Context, run *connectors.Run) (connectors.Result, error) {
	if err := ctx.Err(); err != nil {
		return connectors.Result{}, err
	}
	return s(run)
}

func TestAConnectorOfFilesCanJoinTheSuite(t *testing.T) {
	readsFile := scripted(func(run *connectors.Run) (connectors.Result, error) {
		open := func() (format.Content, error) { return os.Open(run.Options["path"]) }
		return connectors.Result{Files: []format.File{{Name: "rows", Open: open}}}, nil
	})
	conformance.Suite{
		New: func() connectors.Connector { return readsFile }, Many: 3,
		Setup: func(h *conformance.Harness, records int) {
			h.Options["path"] = filepath.Join(h.T.TempDir(), "rows")
			if err := os.WriteFile(h.Options["path"], []byte("a\nb\nc\n"[:2*records]), 0o600); err != nil {
				h.T.Fatal(err)
			}
		},
	}.Run(t)
}

func TestRetryKeepsOnlyCheckpointedParts(t *testing.T) {
	h := conformance.New(t, scripted(func(run *connectors.Run) (connectors.Result, error) {
		write := func(text string, err error) {
			_ = remote.WritePart(run.Spool, text, func(part io.Writer) error {
				fmt.Fprintln(part, text)
				return err
			})
		}
		var state string
		if resumed, err := run.Spool.Resume(&state); resumed {
			write(state, nil)
			return connectors.Result{}, err
		}
		write("kept", nil)
		write("broken", io.ErrUnexpectedEOF)
		_ = run.Spool.Checkpoint("resumed")
		write("dropped", nil)
		return connectors.Result{}, fault.New(fault.Temporary, "later")
	}))
	if _, err := h.Fetch(t.Context()); err == nil {
		t.Fatal("the first attempt succeeded")
	}
	if got := h.MustFetch().Lines; !slices.Equal(got, []string{"kept", "resumed"}) {
		t.Errorf("got %q", got)
	}
}

type complaints struct {
	testing.TB
	strings.Builder
}

func (c *complaints) Error(args ...any)                 { fmt.Fprintln(c, args...) }
func (c *complaints) Errorf(format string, args ...any) { c.Error(fmt.Sprintf(format, args...)) }

func TestCheckSpecFindsMistakes(t *testing.T) {
	var found complaints
	conformance.CheckSpec(&found, connectors.Spec{Source: option.Set{
		{Name: "token", Kind: option.Secret},
		{Name: "kind", Kind: option.Choice, Choices: option.Items("a"), Default: "b"},
		{Name: "ids", ShownWhen: []option.Condition{option.When("kind", "c")}},
	}})
	for _, want := range []string{"a category", "token: secrets belong", "a label and help", `own default or preset "b"`, `kind can be "c"`} {
		if !strings.Contains(found.String(), want) {
			t.Errorf("want %q in:\n%s", want, found.String())
		}
	}
}
