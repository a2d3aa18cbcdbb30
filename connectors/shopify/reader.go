package shopify

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"sluice/connectors"
)

// reader goes through one kind of record once, and gives each table its rows.
type reader struct {
	resource
	// tables all list their records in the same way.
	tables []*table
	// run is the first table's. All have the same job, start and sample.
	run     *connectors.Run
	api     *client
	granted scopes
	// selected is all that the tables ask of each listed record.
	selected  *selection
	sliceSize int64
	// saved is where an earlier attempt stopped. It is nil if the reader takes no checkpoints.
	saved *checkpoint

	// sized are the nested lists that have later passes, and queues has one for each pass.
	sized  []*sizedList
	queues []*queue
	// idSearchFails is set once Shopify has not honoured a search by ids.
	idSearchFails bool
}

// newReaders puts the tables that can share a reading together.
func newReaders(tables []*table, api *client, granted scopes, sliceSize int64) []*reader {
	var readers []*reader
	for _, t := range tables {
		i := slices.IndexFunc(readers, func(r *reader) bool { return r.tables[0].listsLike(t) })
		if i < 0 {
			i = len(readers)
			readers = append(readers, &reader{resource: t.resource, run: t.run, api: api, granted: granted, selected: &selection{}, sliceSize: sliceSize})
		}
		readers[i].tables = append(readers[i].tables, t)
		readers[i].selected.add(t.needs(), granted)
	}
	return readers
}

// errFinished ends a reading from which no table wants more.
var errFinished = errors.New("no table wants more rows")

func (r *reader) read(ctx context.Context) error {
	r.sized = newSizedLists(r.selected)
	r.queues = newQueues(r.sized)
	err := r.walk(ctx)
	if err != nil && !errors.Is(err, errFinished) {
		return err
	}
	for _, t := range r.tables {
		if err := r.reportLeftOut(ctx, t); err != nil {
			return err
		}
	}
	return r.listKeys(ctx)
}

func (r *reader) checkFinished() error {
	if slices.ContainsFunc(r.tables, (*table).wantsMore) {
		return nil
	}
	return errFinished
}

// writeParts gathers the rows that read takes into one part of each table's spool.
func (r *reader) writeParts(ctx context.Context, name string, read func() error) error {
	var parts []connectors.Part
	for _, t := range r.tables {
		part, err := t.run.Spool.Create(name)
		if err != nil {
			return err
		}
		defer part.Discard()
		parts, t.part = append(parts, part), json.NewEncoder(part)
		t.part.SetEscapeHTML(false)
	}
	stopped := read()
	if stopped == nil {
		stopped = r.emptyQueues(ctx)
	}
	if stopped != nil && !errors.Is(stopped, errFinished) {
		return stopped
	}
	for _, part := range parts {
		if err := part.Close(); err != nil {
			return err
		}
	}
	return stopped
}

// take writes a listed record's rows, at once or after later passes.
func (r *reader) take(ctx context.Context, listed node) error {
	return r.enqueue(ctx, listed, r.queues)
}

func (r *reader) write(ctx context.Context, listed node) error {
	err := r.complete(ctx, listed)
	if errors.Is(err, errGone) {
		r.run.Logf("Left out %v, which was deleted while it was being read", listed["id"])
		return nil
	}
	if err != nil {
		return err
	}
	r.measureLists(listed)
	for _, t := range r.tables {
		if t.wantsMore() {
			t.failure = t.write(listed)
		}
	}
	return r.checkFinished()
}
