package httpsource

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

const (
	maxPages = 1_000_000
	// maxEmptyPages in a row end a run whose cursor moves but brings nothing.
	maxEmptyPages = 1000
	samplePages   = 20
)

// reading is one pass through an API's pages. A retry starts again from the
// first, since pages shift and cursors expire in the meantime.
type reading struct {
	pager
	header http.Header
	span   *span
	key    []string
	// lifted are the paths of the key and the time, which the load needs as fields.
	lifted []string

	// seen has the number of each page so far, by the hash of its records.
	seen map[xxh3.Uint128]int64
	// previous has the hashes of the last page's records, if they have a key.
	previous             map[xxh3.Uint128]bool
	line                 bytes.Buffer
	written, emptyInARow int
}

func (c *client) readPages(ctx context.Context, address *url.URL, header http.Header) (connectors.Result, error) {
	if header.Get("Accept") == "" {
		header.Set("Accept", "application/json")
	}
	span, key := planSpan(c.Run), c.Run.Options.List(keyOption)
	r := &reading{pager: pager{client: c, start: span.ask(*address)}, header: header, span: span, key: key, lifted: key, seen: map[xxh3.Uint128]int64{}}
	if span.field != "" && !slices.Contains(key, span.field) {
		r.lifted = append(slices.Clone(key), span.field)
	}
	if err := remote.WritePart(c.Run.Spool, fileName(address), func(part io.Writer) error { return r.read(ctx, part) }); err != nil {
		return connectors.Result{}, err
	}
	c.Run.Logf("Pages read: %d. Records received: %d, kept: %d", r.pages, r.received, r.written)
	if len(key) == 0 {
		return span.result(nil), nil
	}
	return span.result(r.lifted), nil
}

func (r *reading) read(ctx context.Context, part io.Writer) error {
	for address := r.first(); address != nil; {
		page, err := r.page(ctx, address)
		if err != nil {
			return err
		}
		records, err := r.records(page)
		if err == nil {
			err = r.checkProgress(records)
		}
		if err == nil {
			err = r.write(part, records)
		}
		if err != nil {
			return err
		}
		next, err := r.next(page, len(records))
		r.Run.Progress(humanize.Comma(r.received)+" records fetched", 0, 0)
		sampled := r.Run.Sample > 0 && (r.written >= r.Run.Sample || r.pages >= samplePages)
		// A feed that has run dry gives back the cursor that it was asked with.
		dry := len(records) == 0 && next != nil && next.String() == address.String() && r.Run.Options[moreOption] == ""
		address = next
		if err != nil || sampled || dry {
			return err
		}
	}
	return nil
}

func (r *reading) page(ctx context.Context, address *url.URL) (page reply, err error) {
	err = r.get(ctx, address, r.header, func(response *http.Response) error {
		body := json.RawMessage("[]")
		if response.StatusCode != http.StatusNoContent {
			if err := remote.ReadJSON(response, &body); err != nil {
				return err
			}
		}
		page = reply{body: gjson.ParseBytes(body), address: response.Request.URL, header: response.Header}
		return nil
	})
	switch paging := r.Run.Options[pagingOption]; {
	case err == nil:
		return page, nil
	case r.pages > 0 && remote.StatusOf(err) == http.StatusNotFound && (paging == "page" || paging == "offset"):
		return page, fault.New(fault.Invalid, "page %d: %w. The API may answer so after its last page", r.pages+1, err).
			WithRemedy(nameLastPage, fault.Choose("Follow its links", "in."+pagingOption))
	}
	return page, fmt.Errorf("page %d: %w", r.pages+1, err)
}

// checkProgress refuses paging that goes round in a circle, or never ends.
func (r *reading) checkProgress(records []gjson.Result) error {
	r.emptyInARow++
	if len(records) > 0 {
		r.emptyInARow = 0
		hash := xxh3.New()
		for _, record := range records {
			for _, path := range r.lifted {
				_, _ = hash.WriteString(at(record, path).Raw + ",")
			}
			if len(r.key) == 0 {
				_, _ = hash.WriteString(record.Raw)
			}
		}
		if earlier := r.seen[hash.Sum128()]; earlier > 0 {
			return fault.Field(pagingOption, "page %d repeats page %d, so nothing was loaded. Check the name of the paging parameter; "+
				"or else the API repeats its last page", r.pages+1, earlier).WithRemedy(nameLastPage)
		}
		r.seen[hash.Sum128()] = r.pages + 1
	}
	if r.pages >= maxPages || r.emptyInARow > maxEmptyPages {
		return fault.New(fault.TooLarge, "the paging does not end within the limit of %d pages, or of %d empty ones in a row", maxPages, maxEmptyPages)
	}
	return nil
}

func (r *reading) write(part io.Writer, records []gjson.Result) error {
	previous := r.previous
	r.previous = map[xxh3.Uint128]bool{}
	for _, record := range records {
		if len(r.key) > 0 {
			// A record that arrives during the run pushes the last of a page onto the next.
			hash := xxh3.HashString128(record.Raw)
			r.previous[hash] = true
			if previous[hash] {
				continue
			}
		}
		within, err := r.span.contains(record)
		if within {
			if err = r.encode(record); err == nil {
				_, err = r.line.WriteTo(part)
				r.written++
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// encode makes a record one line, with each nested key or time as a field of its own too.
func (r *reading) encode(record gjson.Result) error {
	object := record.Raw
	if !record.IsObject() {
		object = `{"value":` + object + "}"
	}
	for _, path := range r.lifted {
		value := at(record, path)
		if !value.Exists() {
			return fault.Field(keyOption, "a record of page %d has nothing at %q", r.pages+1, path)
		}
		if !record.Get(gjson.Escape(path)).Exists() {
			object = object[:len(object)-1] + "," + string(gjson.AppendJSONString(nil, path)) + ":" + value.Raw + "}"
		}
	}
	err := json.Compact(&r.line, []byte(object))
	r.line.WriteByte('\n')
	return err
}

var nameLastPage = fault.Choose("Say how the last page is known", "in."+moreOption)
