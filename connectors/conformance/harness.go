// Package conformance runs connectors in tests: a harness that stands in for
// the rest of Sluice, and the suite that every connector must pass.
package conformance

import (
	"context"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/fault"
	"sluice/db/record"
)

// Epoch is the time at which a harness's clock starts.
var Epoch = time.Date(2026, 11, 4, 6, 0, 0, 0, time.UTC)

// Harness is one saved source with its table, in memory. A Fetch that fails
// keeps its spool and start time, so the next one is a retry of the same run.
type Harness struct {
	*Job
	T         testing.TB
	Connector connectors.Connector
	// Options are the authentication's and the source's, as a person writes them.
	Options option.Values
	// Cursor, Backfill, Sample and Disk are given to the next run.
	Cursor   record.Cursor
	Backfill *record.Range
	Sample   int
	Disk     connectors.Disk
	// FollowDeletes has the next run ask for keys.
	FollowDeletes bool
	// Idle is given to the next run.
	Idle *connectors.Idle
	// Merges tells the next run that its records are merged. Table appends them all the same.
	Merges bool

	Spool *Spool
	Slots *Slots
	// Table holds what the successful runs appended, previews aside.
	Table Table

	start    time.Time
	versions map[string]string
	network
}

// New returns a harness without options. The connector can reach only loopback.
func New(t testing.TB, connector connectors.Connector) *Harness {
	clock := clockwork.NewFakeClockAt(Epoch)
	return &Harness{
		Job: &Job{Clock: clock}, T: t, Connector: connector, Options: option.Values{},
		versions: map[string]string{}, Spool: &Spool{}, Slots: &Slots{clock: clock, taken: map[string]time.Time{}},
	}
}

// Set lays options over those that the harness has.
func (h *Harness) Set(options option.Values) { h.Options = h.Options.With(options) }

// Run resolves and checks the options as the product does, and returns a run.
func (h *Harness) Run() (*connectors.Run, error) {
	run, err := h.authenticatedRun()
	if err != nil {
		return nil, err
	}
	spec := h.Connector.Spec()
	_, given := spec.Authentication.Split(h.Options)
	source, err := spec.Source.Resolve(given)
	if err != nil {
		return nil, err
	}
	run.Options = run.Options.With(source)
	if !h.start.IsZero() {
		run.Start = h.start
	}
	run.Cursor, run.Backfill, run.Sample = h.Cursor, h.Backfill, h.Sample
	run.Merges, run.Idle = h.Merges, h.Idle
	if h.FollowDeletes {
		run.Keys = section{h.Spool, keysSection}
	}
	run.Known = func(name, version string) bool {
		return run.Options.Bool(connectors.Incremental) && run.Sample == 0 && version != "" && h.versions[name] == version
	}
	if spec.CheckSource != nil {
		if err := spec.CheckSource(run.Options, run.Start, h.Cursor != nil || h.Backfill != nil); err != nil {
			return nil, err
		}
	}
	return run, nil
}

func (h *Harness) authenticatedRun() (*connectors.Run, error) {
	spec := h.Connector.Spec()
	given, _ := spec.Authentication.Split(h.Options)
	options, err := spec.Authentication.Resolve(given)
	if err == nil && spec.CheckAuthentication != nil {
		err = spec.CheckAuthentication(options)
	}
	if err != nil {
		return nil, err
	}
	client := remote.NewHTTPClient(dialLoopback)
	h.T.Cleanup(client.CloseIdleConnections)
	return &connectors.Run{
		Job: h.Job, Options: options, Start: h.Now(),
		HTTP: client, Dial: dialLoopback, Spool: h.Spool, Slots: h.Slots, Disk: h.Disk,
	}, nil
}

// Test runs the connector's connection test.
func (h *Harness) Test(ctx context.Context) error {
	run, err := h.authenticatedRun()
	if err != nil {
		return err
	}
	return h.Connector.Test(ctx, run)
}

// Fetch runs the source and, unless it is a preview, commits rows and cursor.
func (h *Harness) Fetch(ctx context.Context) (Output, error) {
	run, err := h.Run()
	if err != nil {
		return Output{}, err
	}
	h.start = run.Start
	h.Spool.rewind()
	result, err := h.Connector.Fetch(ctx, run)
	if err != nil {
		return Output{}, err
	}
	output := readOutput(h.T, section{Spool: h.Spool}, result)
	h.Abandon()
	h.commit(output)
	return output, nil
}

func (h *Harness) commit(output Output) {
	if h.Sample > 0 {
		return
	}
	h.Table.commit(h.T, output)
	maps.Copy(h.versions, output.Versions)
	for _, file := range output.Files {
		h.versions[file.Name] = file.Version
	}
	if output.Cursor != nil {
		h.Cursor = output.Cursor
	}
}

// MustFetch is Fetch that ends the test on an error.
func (h *Harness) MustFetch() Output {
	h.T.Helper()
	output, err := h.Fetch(h.T.Context())
	if err != nil {
		h.T.Fatalf("fetch: %v\nlog: %q", err, h.Logs)
	}
	return output
}

// MustRefuse is Fetch that must fail, with a fault of this kind that has this
// text. The run is then abandoned.
func (h *Harness) MustRefuse(kind fault.Kind, text string) {
	h.T.Helper()
	if _, err := h.Fetch(h.T.Context()); err == nil || fault.KindOf(err) != kind || !strings.Contains(fault.InConfigTerms(err), text) {
		h.T.Errorf("got %v (kind %d), want %q (kind %d)", err, fault.KindOf(err), text, kind)
	}
	h.Abandon()
}

// Abandon gives up a failed run, so that the next Fetch starts a new one.
func (h *Harness) Abandon() { h.start, h.Spool = time.Time{}, &Spool{} }
