package httpsource

import (
	"context"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"sluice/db/fault"
)

// visited is the last page that was read of a list with numbered pages.
type visited struct {
	asked   request
	records []gjson.Result
	// short says that it has fewer records than the page before.
	short bool
}

// followShift returns the records that are new with a page. Records move between pages when
// others are added or removed during a run, and only reading the earlier page again shows it.
func (p *pager) followShift(ctx context.Context, last *visited, asked request, records []gjson.Result) (fresh []gjson.Result, shifted bool, err error) {
	before := *last
	*last = visited{asked: asked, records: records, short: len(records) < len(before.records)}
	if !p.isCounted() || len(before.records) == 0 || before.short && len(records) == 0 {
		return records, false, nil
	}
	_, again, err := p.read(ctx, before.asked)
	if err != nil {
		return nil, false, err
	}
	end := len(before.records) - 1
	if end < len(again) && p.identity(again[end]) == p.identity(before.records[end]) {
		return records, false, nil
	}
	lost := fault.New(fault.Temporary, "records were added or removed while page %d was read, so some could be missed or doubled. Nothing was loaded", p.pages+1)
	if !p.keyed {
		return nil, true, lost.WithRemedy(fault.Choose("Name the key, so that records can be followed", "in."+keyOption))
	}
	// If none of its records is left on it, the list has moved by more than a page.
	left := map[xxh3.Uint128]bool{}
	for _, record := range again {
		left[p.identity(record)] = true
	}
	if !slices.ContainsFunc(before.records, func(record gjson.Result) bool { return left[p.identity(record)] }) {
		return nil, true, lost
	}
	for _, record := range slices.Concat(again, records) {
		if !p.known[p.identity(record)] {
			p.known[p.identity(record)] = true
			fresh = append(fresh, record)
		}
	}
	return fresh, true, nil
}

// remember notes records that have been visited, if a shift can be followed.
func (p *pager) remember(records []gjson.Result) {
	if !p.isCounted() || !p.keyed {
		return
	}
	for _, record := range records {
		p.known[p.identity(record)] = true
	}
}

// identity goes by a record's id if no key is set, since other values may differ in each reply.
func (p *pager) identity(record gjson.Result) xxh3.Uint128 {
	if id := record.Get("id"); len(p.identifying) == 0 && id.Exists() {
		return xxh3.HashString128(id.Raw)
	}
	return p.hash([]gjson.Result{record})
}
