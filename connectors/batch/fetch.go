package batch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/connectors/window"
	"sluice/db/fault"
	"sluice/db/record"
)

const (
	firstPoll   = time.Second
	longestPoll = 30 * time.Second
)

// fetch is one attempt at a run.
type fetch struct {
	run *connectors.Run
	api api
	checkpoint
}

// checkpoint lets a retry go on with the export that was already ordered.
type checkpoint struct {
	Order order `json:"order"`
	// Spooled lists the ids of the files that are in the spool.
	Spooled []string `json:"spooled"`
	Tally   tally    `json:"tally"`
	// FilterIgnored says that Batch sent events of other orchestrations.
	FilterIgnored bool `json:"filterIgnored"`
}

func (f *fetch) do(ctx context.Context) (connectors.Result, error) {
	resumed, err := f.resume(ctx)
	if err == nil && !resumed {
		err = f.begin(ctx)
	}
	if err == nil {
		err = f.Tally.checkLayout(f.run.Options)
	}
	if err != nil {
		return connectors.Result{}, err
	}
	f.Tally.report(f.run)
	f.reportRefused()
	if !readsLog(f.run.Options) {
		return connectors.Result{}, nil
	}
	if lost := f.Order.Lost; lost != nil {
		f.run.Flagf("Batch keeps 90 days, so %s is missing.", lost)
	}
	result := window.Result(f.run, knownBy(f.run), f.Order.Window, timeField)
	overlap := result.Overlap
	if overlap == nil {
		return result, nil
	}
	window.NoteCatchUp(f.run, result.Cursor, f.Tally.Kept)
	// When an anonymous person signs in, Batch may send their earlier events again with the id.
	overlap.Gained = "custom_id"
	if f.Tally.Early > 0 {
		// Batch may send these records again, so they must not be forgotten.
		overlap.From = record.MarkOf(f.Tally.Earliest)
		overlap.Remember = min(overlap.Remember, overlap.From)
	}
	return result, nil
}

// resume reports false if no export was ordered, or Batch no longer has it.
func (f *fetch) resume(ctx context.Context) (bool, error) {
	if found, err := f.run.Spool.Resume(&f.checkpoint); err != nil || !found {
		return false, err
	}
	f.run.Logf("Resuming export %s.", f.Order.ID)
	err := f.collect(ctx)
	if status := remote.StatusOf(err); status != http.StatusNotFound && status != http.StatusGone {
		return true, err
	}
	f.run.Logf("Batch no longer has export %s; ordering another.", f.Order.ID)
	f.checkpoint = checkpoint{}
	return false, f.run.Spool.Clear()
}

func (f *fetch) begin(ctx context.Context) (err error) {
	if f.Order, err = f.placeOrder(ctx); err != nil || f.Order.ID == "" {
		return err
	}
	if err := f.run.Spool.Checkpoint(f.checkpoint); err != nil {
		return err
	}
	subject := f.run.Options[sourceOption]
	if readsLog(f.run.Options) {
		subject += " from " + f.Order.Window.String()
	}
	f.run.Logf("Ordered export %s: %s.", f.Order.ID, subject)
	return f.collect(ctx)
}

// collect waits for the export and spools the files that are not there yet.
func (f *fetch) collect(ctx context.Context) error {
	ready, err := f.await(ctx)
	if err != nil {
		return err
	}
	filtered := !f.FilterIgnored && ready.confirmsOrchestrations()
	if err := f.spoolFiles(ctx, ready.Files, newSieve(f.run, f.Order.Window, filtered)); err != nil {
		return err
	}
	switch seen := f.Tally; {
	case seen.Unlabelled == 0:
	case filtered && seen.Foreign > 0:
		f.run.Logf("Batch did not filter by orchestration; reading the files again without the events that name none.")
		f.checkpoint = checkpoint{Order: f.Order, FilterIgnored: true}
		if err := f.run.Spool.Clear(); err != nil {
			return err
		}
		return f.collect(ctx)
	case !filtered && seen.Labelled == 0:
		return fault.Field(orchestrationsOption,
			"Batch did not confirm this filter and its events name no orchestration; without the filter all of them can be imported")
	}
	return nil
}

func (f *fetch) await(ctx context.Context) (export, error) {
	deadline := f.run.Now().Add(f.run.Options.Duration(timeoutOption))
	for pause := firstPoll; ; pause = min(pause*5/4, longestPoll) {
		f.run.Progress("Batch is preparing the export", 0, 0)
		if err := f.run.Wait(ctx, "Batch is preparing the export", f.run.Now().Add(pause)); err != nil {
			return export{}, err
		}
		current, err := f.api.view(ctx, f.Order.ID)
		switch {
		case err != nil, current.Status == "SUCCESS":
			return current, err
		case current.Status == "ERROR":
			return current, fault.New(fault.Invalid, "Batch could not make export %s: %s", f.Order.ID, f.api.Quote(current.outcome()))
		case !f.run.Now().Before(deadline):
			return current, fault.New(fault.Temporary, "export %s is still %s after %s",
				f.Order.ID, f.api.Quote(current.Status), f.run.Options[timeoutOption]).WithRemedy(fault.Choose("Wait longer", "in."+timeoutOption))
		}
	}
}

func (f *fetch) spoolFiles(ctx context.Context, files []file, sieve *sieve) error {
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Compare(a.Part, b.Part) })
	for i, file := range files {
		if slices.Contains(f.Spooled, file.ID) || sieve.hasEnough(&f.Tally) {
			continue
		}
		f.run.Progress("Downloading the export's files", int64(i), int64(len(files)))
		name := fmt.Sprintf("%s part %d", f.Order.ID, i+1)
		var seen tally
		err := f.api.download(ctx, file.ID, func(body io.Reader) error {
			seen = f.Tally.clone()
			return remote.WritePart(f.run.Spool, name, func(part io.Writer) error { return sieve.copy(part, body, &seen) })
		})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		f.Spooled, f.Tally = append(f.Spooled, file.ID), seen
		if err := f.run.Spool.Checkpoint(f.checkpoint); err != nil {
			return err
		}
	}
	return nil
}
