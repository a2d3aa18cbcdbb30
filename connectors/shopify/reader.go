package shopify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/connectors/window"
	"sluice/db/fault"
	"sluice/db/record"
)

// reader is one run's reading of one target.
type reader struct {
	target
	run       *connectors.Run
	api       *client
	granted   scopes
	selected  *selection
	sliceSize int64

	window record.Range
	// followed is created_at or updated_at, and timeColumn the rows' column for it.
	followed, timeColumn string

	part *json.Encoder
	// written and outside count the rows in and out of the window.
	written, outside int64
}

func newReader(run *connectors.Run, api *client, granted scopes, sliceSize int64) *reader {
	t := targetOf(run.Options)
	followed := cmp.Or(run.Options["date_type"], run.Options["incremental_field"], "created_at")
	return &reader{
		target: t, run: run, api: api, granted: granted, selected: t.selection(granted), sliceSize: sliceSize,
		window:   window.Plan(run, followed, configuredWindow(run.Options, run.Start)),
		followed: followed, timeColumn: t.timePrefix + followed,
	}
}

// errSampled ends a preview that has enough rows.
var errSampled = errors.New("the sample is complete")

func (r *reader) read(ctx context.Context) error {
	r.run.Logf("Reading %s", r.describe())
	if err := r.checkAccess(); err != nil {
		return err
	}
	if err := r.walk(r, ctx); err != nil && !errors.Is(err, errSampled) {
		return err
	}
	r.run.Logf("Rows in the window: %d", r.written)
	if r.outside > 0 {
		r.run.Logf("Rows left out because their %s is outside it: %d", r.timeColumn, r.outside)
	}
	return nil
}

func (r *reader) describe() string {
	values := r.run.Options
	what := strings.ReplaceAll(cmp.Or(values["inventory_objects"], values["target"]), "_", " ")
	if values["target"] == "metafields" {
		what += " of " + r.noun
	}
	what += fmt.Sprintf(" with %s from %s (end not included)", r.timeColumn, r.window)
	switch status := values["order_status"]; status {
	case "":
		return what
	case "any":
		return what + ", order status any"
	default:
		return what + ", order status " + status + " (the status any reads every order)"
	}
}

// writePart gathers the rows that read takes into one part of the spool.
func (r *reader) writePart(name string, read func() error) error {
	var stopped error
	err := remote.WritePart(r.run.Spool, name, func(part io.Writer) error {
		r.part = json.NewEncoder(part)
		r.part.SetEscapeHTML(false)
		err := read()
		if errors.Is(err, errSampled) {
			stopped, err = err, nil
		}
		return err
	})
	return cmp.Or(err, stopped)
}

// take writes those rows of a listed record that lie in the window.
func (r *reader) take(ctx context.Context, listed node) error {
	if err := r.complete(ctx, listed); errors.Is(err, errGone) {
		r.run.Logf("Left out %v, which was deleted while it was being read", listed["id"])
		return nil
	} else if err != nil {
		return err
	}
	rows, err := r.rows(listed)
	if err != nil {
		return fault.New(fault.Invalid, "cannot convert %v: %w", listed["id"], err)
	}
	for _, row := range rows {
		at, err := timeOf(row, r.timeColumn)
		if err != nil {
			return err
		}
		if !r.window.Contains(at) {
			r.outside++
			continue
		}
		if err := r.part.Encode(row); err != nil {
			return err
		}
		r.written++
		if r.written == int64(r.run.Sample) {
			return errSampled
		}
	}
	return nil
}

func timeOf(n node, name string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, fmt.Sprint(n[name]))
	if err != nil {
		return at, fault.New(fault.Invalid, "Shopify gave %v a %s that is not a time: %v", n["id"], name, n[name])
	}
	return at, nil
}
