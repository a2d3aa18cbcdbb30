package shopify

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sluice/db/record"
)

// scan is a search through a span of time. It is read in slices, each of which
// becomes a part and a checkpoint.
type scan struct {
	span record.Range
	// by is the time that the span applies to, and sortBy the one that orders
	// pages: created_at or updated_at.
	by, sortBy string
	// term, if set, narrows the search.
	term string
	// locations, unless nil, are those whose lists are read in place of the root's.
	locations []string
}

type slice struct {
	record.Range
	// count is how many records Shopify expects its search to find, or 0 if unknown.
	count int64
}

// checkpoint holds times, since Shopify's cursors do not last.
type checkpoint struct {
	Window  record.Range `json:"window"`
	Reached time.Time    `json:"reached"`
	Written int64        `json:"written"`
}

func (r *reader) scan(ctx context.Context, s scan) error {
	r.selected.add(columns{graphQLID, timestamp(s.by)}, nil)
	if err := r.resume(&s); err != nil {
		return err
	}
	slices, err := r.plan(ctx, s)
	if err != nil {
		return err
	}
	var done, total int64
	for _, piece := range slices {
		total += piece.count
	}
	for _, piece := range slices {
		progress := func(found int64) { r.run.Progress("Reading "+r.noun, done+found, total) }
		found, err := r.readSlice(ctx, s, piece, progress)
		if err != nil {
			return err
		}
		done += found
		if err := r.run.Spool.Checkpoint(checkpoint{Window: r.window, Reached: piece.End, Written: r.written}); err != nil {
			return err
		}
	}
	return nil
}

// resume takes what an earlier attempt read off the scan.
func (r *reader) resume(s *scan) error {
	var saved checkpoint
	resumed, err := r.run.Spool.Resume(&saved)
	if err != nil || !resumed {
		return err
	}
	if !saved.Window.Start.Equal(r.window.Start) || !saved.Window.End.Equal(r.window.End) {
		return r.run.Spool.Clear()
	}
	s.span.Start, r.written = saved.Reached, saved.Written
	r.run.Logf("Going on from %s, after %d rows", saved.Reached.UTC().Format(time.RFC3339), saved.Written)
	return nil
}

func (r *reader) plan(ctx context.Context, s scan) ([]slice, error) {
	switch {
	case !s.span.Start.Before(s.span.End):
		return nil, nil
	case r.run.Sample > 0:
		return []slice{{Range: s.span}}, nil
	case !r.counted:
		return years(s.span), nil
	}
	r.run.Progress("Counting "+r.noun, 0, 0)
	whole, err := r.count(ctx, s, s.span)
	if err != nil {
		return nil, err
	}
	return r.split(ctx, s, whole)
}

func years(span record.Range) []slice {
	var slices []slice
	for next := span.Start.AddDate(1, 0, 0); next.Before(span.End); next = next.AddDate(1, 0, 0) {
		slices = append(slices, slice{Range: record.Range{Start: span.Start, End: next}})
		span.Start = next
	}
	return append(slices, slice{Range: span})
}

// split halves a slice until it is small, or halving no longer narrows the search.
func (r *reader) split(ctx context.Context, s scan, whole slice) ([]slice, error) {
	middle := whole.Start.Add(whole.End.Sub(whole.Start) / 2).Truncate(time.Second)
	if whole.count <= r.sliceSize || middle.Sub(whole.Start) < r.slack {
		return []slice{whole}, nil
	}
	early, err := r.count(ctx, s, record.Range{Start: whole.Start, End: middle})
	if err != nil {
		return nil, err
	}
	late, err := r.count(ctx, s, record.Range{Start: middle, End: whole.End})
	if err != nil {
		return nil, err
	}
	if min(early.count, late.count) >= whole.count {
		return []slice{whole}, nil
	}
	first, err := r.split(ctx, s, early)
	if err != nil {
		return nil, err
	}
	second, err := r.split(ctx, s, late)
	return append(first, second...), err
}

func (r *reader) count(ctx context.Context, s scan, span record.Range) (slice, error) {
	field := r.field + "Count"
	got, err := r.ask(ctx, request{
		query: func(scale) string {
			return "query($search: String) { " + field + "(query: $search, limit: null) { count } }"
		},
		variables: func(scale) node { return node{"search": r.search(s, s.by, span)} },
	})
	if err != nil || len(got.warnings()) > 0 {
		return slice{Range: span}, err
	}
	return slice{Range: span, count: countOf(got.Data[field])}, nil
}

// readSlice writes one part, and returns how many records the search found.
func (r *reader) readSlice(ctx context.Context, s scan, piece slice, progress func(found int64)) (int64, error) {
	// A record that is edited while the pages are read can come up twice.
	seen := map[string]bool{}
	timeField := timestamp(s.by).path[0]
	visit := func(listed node) error {
		id := fmt.Sprint(listed["id"])
		if seen[id] {
			return nil
		}
		if len(seen)%r.pageSize == 0 {
			progress(int64(len(seen)))
		}
		seen[id] = true
		if at, err := timeOf(listed, timeField); err != nil || !piece.Contains(at) {
			return err
		}
		return r.take(ctx, listed)
	}
	err := r.writePart(r.noun+" "+piece.String(), func() error {
		err := r.eachInSlice(ctx, s, piece, visit)
		if errors.Is(err, errSearchChanged) {
			return r.eachInSlice(ctx, s, piece, visit)
		}
		return err
	})
	found := int64(len(seen))
	if err != nil || found >= piece.count {
		return found, err
	}
	// Records may have been edited or deleted since they were counted.
	again, err := r.count(ctx, s, piece.Range)
	if found < again.count {
		r.run.Flagf("Shopify counts %d %s from %s but listed %d", again.count, r.noun, piece.Range, found)
	}
	return found, err
}

func (r *reader) eachInSlice(ctx context.Context, s scan, piece slice, visit func(node) error) error {
	filter := s.by
	if filter == "created_at" {
		filter = r.createdFilter
	}
	l := r.list(r.selected)
	l.search = r.search(s, filter, piece.Range)
	if r.counted {
		l.arguments = append(l.arguments, "sortKey: "+strings.ToUpper(s.sortBy))
	}
	if s.locations == nil {
		return r.each(ctx, l, nil, visit)
	}
	for _, location := range s.locations {
		l.parent, l.parentID = []string{"location(id: $id)"}, location
		if err := r.each(ctx, l, nil, visit); err != nil && !errors.Is(err, errGone) {
			return err
		}
	}
	return nil
}

func (r *reader) search(s scan, filter string, span record.Range) string {
	search := filter + ":>=" + searchTime(span.Start.Add(-r.slack)) + " AND " + filter + ":<" + searchTime(span.End.Add(r.slack))
	if s.term != "" {
		search += " AND " + s.term
	}
	return search
}

// searchTime is quoted, or Shopify would keep only the date.
func searchTime(t time.Time) string { return "'" + t.UTC().Format(time.RFC3339) + "'" }
