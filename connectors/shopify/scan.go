package shopify

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
)

// scan is a search through a span of time. It is read in slices, each of which
// becomes a part and a checkpoint.
type scan struct {
	span record.Range
	// by is the time that the span applies to, and sortBy the one that orders pages.
	by, sortBy string
	// term, if set, narrows the search.
	term string

	// taken has the ids of the records so far. The search index can trail a
	// record, so any slice may list it, and more than one may.
	taken    map[string]bool
	progress *progress
}

type slice struct {
	record.Range
	// count is how many records Shopify expects its search to find, or 0 if unknown.
	count int64
}

func (r *reader) scan(ctx context.Context, s scan) error {
	r.selected.add(columns{graphQLID, timestamp(s.by)}, nil)
	rest := s.span
	s.taken = map[string]bool{}
	r.resume(&rest, s.taken)
	pieces, err := r.plan(ctx, s, rest)
	if err != nil {
		return err
	}
	s.progress = r.startProgress(pieces)
	defer s.progress.end()
	for _, piece := range pieces {
		err := r.writeParts(ctx, r.noun+" "+piece.String(), func() error { return r.readSlice(ctx, s, piece) })
		if err != nil {
			return err
		}
		if err := r.checkpoint(piece.End, s.taken); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) plan(ctx context.Context, s scan, rest record.Range) ([]slice, error) {
	switch {
	case !rest.Start.Before(rest.End):
		return nil, nil
	case r.run.Sample > 0:
		return []slice{{Range: rest}}, nil
	}
	r.run.Progress("Counting "+r.noun, 0, 0)
	whole, err := r.countSlice(ctx, s, rest)
	if err != nil {
		return nil, err
	}
	pieces, err := r.split(ctx, s, whole)
	return joinEmpty(pieces), err
}

// split halves a slice until it is small, or halving no longer narrows the search.
func (r *reader) split(ctx context.Context, s scan, whole slice) ([]slice, error) {
	middle := whole.Start.Add(whole.End.Sub(whole.Start) / 2).Truncate(time.Second)
	if whole.count <= r.sliceSize || middle.Sub(whole.Start) < r.slack {
		return []slice{whole}, nil
	}
	early, err := r.countSlice(ctx, s, record.Range{Start: whole.Start, End: middle})
	if err != nil {
		return nil, err
	}
	late, err := r.countSlice(ctx, s, record.Range{Start: middle, End: whole.End})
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

// joinEmpty adds each empty slice to its neighbour, such as the years before the store opened.
func joinEmpty(pieces []slice) []slice {
	var joined []slice
	for _, piece := range pieces {
		last := len(joined) - 1
		if last >= 0 && min(joined[last].count, piece.count) == 0 {
			joined[last].End = piece.End
			joined[last].count += piece.count
		} else {
			joined = append(joined, piece)
		}
	}
	return joined
}

func (r *reader) countSlice(ctx context.Context, s scan, span record.Range) (slice, error) {
	count, err := r.count(ctx, r.sliceSearch(s, s.by, span))
	return slice{Range: span, count: count}, err
}

func (r *reader) sliceSearch(s scan, filter string, span record.Range) string {
	widened := record.Range{Start: span.Start.Add(-r.slack), End: span.End.Add(r.slack)}
	return and(timeSearch(filter, widened), s.term)
}

// readSlice takes what a slice's search lists. If that is less than Shopify
// counts, it lists once more, since records may have been on their way into the index.
func (r *reader) readSlice(ctx context.Context, s scan, piece slice) error {
	listed := map[string]bool{}
	for range 2 {
		if err := r.listSlice(ctx, s, piece, listed); err != nil {
			return err
		}
		if int64(len(listed)) >= piece.count {
			return nil
		}
		// Records may have been edited or deleted since they were counted.
		again, err := r.countSlice(ctx, s, piece.Range)
		piece.count = min(piece.count, again.count)
		if err != nil || int64(len(listed)) >= piece.count {
			return err
		}
	}
	shortfall := fault.New(fault.Temporary, "Shopify counts %d %s from %s but listed %d", piece.count, r.noun, piece.Range, len(listed))
	if !r.run.Options.Bool(allowShortfall) {
		return shortfall.WithRemedy(fault.Set("Load what Shopify lists", "in."+allowShortfall, "true"))
	}
	r.run.Flagf("%s", shortfall)
	return nil
}

// listSlice adds the id of each record that the search finds to listed.
func (r *reader) listSlice(ctx context.Context, s scan, piece slice, listed map[string]bool) error {
	filter := s.by
	if filter == byCreation {
		filter = r.createdFilter
	}
	l := r.list(r.selected)
	l.search = and(r.sliceSearch(s, filter, piece.Range), r.everything)
	if slices.Contains(r.sortable, s.sortBy) {
		l.arguments = append(l.arguments, "sortKey: "+strings.ToUpper(s.sortBy))
	}
	timeField := timestamp(s.by).path[0]
	err := r.eachRecord(ctx, l, func(found node) error {
		id := shortID(found)
		if !listed[id] {
			listed[id] = true
			s.progress.advance()
		}
		at, err := timeOf(found, timeField)
		if err != nil || s.taken[id] || !s.span.Contains(at) {
			return err
		}
		s.taken[id] = true
		return r.take(ctx, found)
	})
	if errors.Is(err, errSearchChanged) {
		return r.listSlice(ctx, s, piece, listed)
	}
	return err
}
