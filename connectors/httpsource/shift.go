package httpsource

import (
	"context"
	"errors"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"sluice/db/fault"
)

// positionNames are the parameters by which a link shows that it counts pages or records.
var positionNames = []string{"page", "page_number", "pageNumber", "page[number]", "offset", "page[offset]", "skip", "$skip", "start", "startAt"}

// goesByPosition reports whether a request asks for a place in the list, so that
// records move between its pages when others are added, edited or removed.
func (p *pager) goesByPosition(asked request) bool {
	query := asked.address.Query()
	return p.isCounted() || p.paging != "cursor" && slices.ContainsFunc(positionNames, func(name string) bool { return whole(query.Get(name)) > 0 })
}

// firstReading is what a list held when its pages were first read.
type firstReading struct {
	// order has the identity of each record.
	order []xxh3.Uint128
	// texts has the hash of each identity's record, in a keyed list.
	texts map[xxh3.Uint128]xxh3.Uint128
}

// each visits a list's records, a page at a time. One that goes by position is read twice,
// since only that shows whether a record has moved onto a page that had been read.
func (p *pager) each(ctx context.Context, visit func([]gjson.Result) error) error {
	first := &firstReading{texts: map[xxh3.Uint128]xxh3.Uint128{}}
	err := p.eachPage(ctx, func(records []gjson.Result) error {
		records, err := p.note(first, records)
		if err != nil {
			return err
		}
		return visit(records)
	})
	if err != nil || !p.byPosition || len(first.order) == 0 {
		return err
	}
	if err := p.readAgain(ctx, first, visit); !errors.Is(err, errAgreed) {
		return err
	}
	return nil
}

// note remembers a page's records, and returns those that are not repeats.
func (p *pager) note(first *firstReading, records []gjson.Result) (fresh []gjson.Result, err error) {
	if !p.byPosition {
		return records, nil
	}
	for _, record := range records {
		id, text := p.identity(record), xxh3.HashString128(record.Raw)
		first.order = append(first.order, id)
		earlier, repeated := first.texts[id]
		switch {
		case repeated && earlier == text:
			continue
		case repeated && !p.takesVersions:
			return nil, fault.New(fault.Temporary, "page %d has a record's key again with other values, so the record was edited during the run, "+
				"or the key is not unique. Nothing was loaded", p.pages).WithRemedy(fault.Choose("Correct the key", "in."+keyOption))
		case p.keyed:
			first.texts[id] = text
		}
		fresh = append(fresh, record)
	}
	return fresh, nil
}

// errAgreed ends a second reading that has found every record of the first in its place.
var errAgreed = errors.New("the readings agree")

// readAgain visits the records that the first reading missed. Without a key it cannot tell which those are.
func (p *pager) readAgain(ctx context.Context, first *firstReading, visit func([]gjson.Result) error) error {
	shifted := fault.New(fault.Temporary, "the list changed while its pages were read, so records could be missed or doubled. Nothing was loaded").
		WithRemedy(fault.Choose("Name the key, so that records can be followed", "in."+keyOption))
	due, agrees := first.order, true
	err := p.eachPage(ctx, func(records []gjson.Result) error {
		var missed []gjson.Result
		for _, record := range records {
			id := p.identity(record)
			if len(due) > 0 {
				agrees = agrees && due[0] == id
				due = due[1:]
			}
			if _, known := first.texts[id]; p.keyed && !known {
				first.texts[id] = xxh3.HashString128(record.Raw)
				missed = append(missed, record)
			}
		}
		if !agrees && !p.keyed {
			return shifted
		}
		if len(missed) > 0 {
			if err := visit(missed); err != nil {
				return err
			}
		}
		if agrees && len(due) == 0 {
			return errAgreed
		}
		return nil
	})
	if err == nil && !p.keyed {
		return shifted
	}
	return err
}

// identity goes by a record's id if no key is set, since other values may differ in each reply.
func (p *pager) identity(record gjson.Result) xxh3.Uint128 {
	if id := record.Get("id"); len(p.identifying) == 0 && id.Exists() {
		return xxh3.HashString128(id.Raw)
	}
	return p.hash([]gjson.Result{record})
}
