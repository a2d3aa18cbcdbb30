package httpsource

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"sluice/connectors/remote"
	"sluice/db/fault"
)

const (
	maxPages = 1_000_000
	// maxEmptyPages in a row end a run whose cursor moves but brings nothing.
	maxEmptyPages = 1000
)

var nameLastPage = fault.Choose("Say how the last page is known", "in."+moreOption)

// pager reads the pages of one list.
type pager struct {
	*client
	// start is the list's request, without the parameter that paging adds.
	start  request
	paging string
	// recordsOption names the option with the path to the records, and noun is what they are.
	recordsOption, noun string
	// identifying are the paths by which a repeated record is known; without any, by all its text.
	identifying []string
	// keyed says that two records with one identity are the same record, as parents always are.
	keyed bool
	// takesVersions says that a record may come again with other values, since the last one counts.
	takesVersions bool

	// pages and received count what has been read.
	pages, received int64
	emptyInARow     int
	// seen has the number of each page so far, by the hash of its records.
	seen map[xxh3.Uint128]int64
	// byPosition is set once a next page is asked for by its place in the list.
	byPosition bool
}

// eachPage reads the list from its start, and visits the records of each page.
func (p *pager) eachPage(ctx context.Context, visit func([]gjson.Result) error) error {
	p.pages, p.received, p.emptyInARow, p.seen = 0, 0, 0, map[xxh3.Uint128]int64{}
	for asked := p.first(); ; {
		page, err := p.page(ctx, asked)
		if err != nil {
			return err
		}
		records, err := p.records(page)
		if err != nil {
			return err
		}
		if err := p.checkProgress(records); err != nil {
			return err
		}
		// A preview must fail where the run would, so the next page is worked out before it can stop.
		next, err := p.next(page, len(records))
		if err != nil {
			return err
		}
		p.byPosition = p.byPosition || next != nil && p.goesByPosition(*next)
		if err := visit(records); err != nil || next == nil {
			return err
		}
		// A feed that has run dry gives back the cursor that it was asked with.
		if len(records) == 0 && next.equal(asked) && p.Run.Options[moreOption] == "" {
			return nil
		}
		asked = *next
	}
}

func (p *pager) page(ctx context.Context, asked request) (page reply, err error) {
	err = p.send(ctx, asked.remote(), func(response *http.Response) error {
		body := json.RawMessage("[]")
		if response.StatusCode != http.StatusNoContent {
			if err := remote.ReadJSON(response, &body); err != nil {
				return err
			}
		}
		page = reply{body: gjson.ParseBytes(body), address: response.Request.URL, header: response.Header}
		return nil
	})
	switch {
	case err == nil:
		return page, nil
	case p.pages > 0 && remote.StatusOf(err) == http.StatusNotFound && p.isCounted():
		return page, fault.New(fault.Invalid, "page %d: %w. The API may answer so after its last page", p.pages+1, err).
			WithRemedy(nameLastPage, fault.Choose("Follow its links", "in."+pagingOption))
	}
	return page, fmt.Errorf("page %d: %w", p.pages+1, err)
}

// checkProgress refuses paging that goes round in a circle, or never ends.
func (p *pager) checkProgress(records []gjson.Result) error {
	p.emptyInARow++
	if len(records) > 0 {
		p.emptyInARow = 0
		hash := p.hash(records)
		if earlier := p.seen[hash]; earlier > 0 {
			repeat := fault.Field(pagingOption, "page %d repeats page %d, so nothing was loaded. Check the name of the paging parameter; "+
				"or else the API repeats its last page", p.pages+1, earlier).WithRemedy(nameLastPage)
			// A new record pushes the end of a list onto another page.
			if p.byPosition && earlier > 1 {
				return repeat.WithKind(fault.Temporary)
			}
			return repeat
		}
		p.seen[hash] = p.pages + 1
	}
	if p.pages >= maxPages || p.emptyInARow > maxEmptyPages {
		return fault.New(fault.TooLarge, "the paging does not end within the limit of %d pages, or of %d empty ones in a row", maxPages, maxEmptyPages)
	}
	return nil
}

func (p *pager) hash(records []gjson.Result) xxh3.Uint128 {
	hash := xxh3.New()
	for _, record := range records {
		identified := false
		for _, path := range p.identifying {
			value := at(record, path)
			identified = identified || value.Exists()
			_, _ = hash.WriteString(value.Raw + ",")
		}
		if !identified {
			_, _ = hash.WriteString(record.Raw)
		}
	}
	return hash.Sum128()
}
