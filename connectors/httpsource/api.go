package httpsource

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

const (
	samplePages = 20
	// maxParents bounds the memory that their paths take.
	maxParents = 1_000_000
)

// reading is one pass through an API. A retry starts again from the first
// page, since pages shift and cursors expire in the meantime.
type reading struct {
	*client
	template *template
	span     *span
	// parentColumns say whose child a record is.
	parentColumns []string
	key           []string
	// lifted are the paths of the key and the time, which the load needs as fields.
	lifted []string

	part io.Writer
	line bytes.Buffer
	// previous has the hashes of the last page's records, if they have a key.
	previous                 map[xxh3.Uint128]bool
	pages, received, written int
}

// errSampled ends a list of which a preview has read enough.
var errSampled = errors.New("the sample is complete")

func (c *client) readAPI(ctx context.Context) (connectors.Result, error) {
	options := c.Run.Options
	r := &reading{client: c, template: templateOf(options), span: planSpan(c.Run), key: shape(options).Key}
	r.parentColumns, r.lifted = r.template.columns(), r.key
	if r.span.field != "" && !slices.Contains(r.key, r.span.field) {
		r.lifted = append(slices.Clone(r.key), r.span.field)
	}
	named, err := c.request(pathOption, r.template.path)
	if err != nil {
		return connectors.Result{}, err
	}
	err = remote.WritePart(c.Run.Spool, fileName(&named.address), func(part io.Writer) error {
		r.part = part
		return r.read(ctx)
	})
	if err != nil {
		return connectors.Result{}, err
	}
	c.Run.Logf("Pages read: %d. Records received: %d, kept: %d", r.pages, r.received, r.written)
	if c.Run.Keys != nil {
		c.Run.Logf("Deletions are followed only where the path is read whole, since an API's list may leave out records that still exist")
	}
	if len(r.key) == 0 {
		return r.span.result(nil, int64(r.written)), nil
	}
	return r.span.result(r.lifted, int64(r.written)), nil
}

func (r *reading) read(ctx context.Context) error {
	return r.eachList(ctx, r.template, func(p place, records []gjson.Result) error {
		if err := r.write(p, records); err != nil {
			return err
		}
		r.pages, r.received = r.pages+1, r.received+len(records)
		if r.Run.Sample > 0 && (r.written >= r.Run.Sample || r.pages >= samplePages) {
			return errSampled
		}
		return nil
	})
}

// eachList visits every page of a template's list, at each of its places.
func (r *reading) eachList(ctx context.Context, t *template, visit func(place, []gjson.Result) error) error {
	places, err := r.placesOf(ctx, t)
	if err != nil {
		return err
	}
	var missing int
	for i, p := range places {
		list, err := r.newPager(t, p)
		if err != nil {
			return err
		}
		err = list.each(ctx, func(records []gjson.Result) error {
			r.reportProgress(t, i, len(places))
			return visit(p, records)
		})
		// A parent may have been deleted since it was listed. If all seem to be, the path is wrong.
		isGone := t.parent != nil && list.pages == 0 && !list.byPosition && remote.StatusOf(err) == http.StatusNotFound
		switch {
		case isGone && missing+1 < len(places):
			missing++
		case errors.Is(err, errSampled):
			return nil
		case err != nil && r.template.parent != nil:
			withoutQuery, _, _ := strings.Cut(p.path, "?")
			return fmt.Errorf("%s: %w", withoutQuery, err)
		case err != nil:
			return err
		}
	}
	if missing > 0 {
		r.Run.Logf("Parents for which %s was not found: %d", t.path, missing)
	}
	return nil
}

func (r *reading) reportProgress(t *template, done, places int) {
	switch {
	case t != r.template:
		r.Run.Progress("Listing "+t.noun(), 0, 0)
	case t.parent == nil:
		r.Run.Progress(humanize.Comma(int64(r.received))+" records fetched", 0, 0)
	default:
		r.Run.Progress("Reading the "+t.noun()+" of each parent", int64(done), int64(places))
	}
}

// newPager prepares the list at one place. Parents are read whole, since a
// change to a child need not touch them.
func (r *reading) newPager(t *template, p place) (*pager, error) {
	options := r.Run.Options
	start, err := r.request(pathOption, p.path)
	list := &pager{client: r.client, start: start, paging: options[pagingOption], noun: t.noun(), recordsOption: recordsOption}
	list.keyed = t != r.template || len(r.key) > 0
	list.takesVersions = t != r.template || r.Run.Merges
	if t != r.template {
		if options[parentRecordsOption] != "" {
			list.recordsOption = parentRecordsOption
		}
		return list, err
	}
	list.start, list.identifying = r.span.ask(start), r.lifted
	if len(r.key) == 0 {
		list.identifying = nil
	}
	if t.parent != nil && options.Bool(unpagedOption) {
		list.paging = noPaging
	}
	return list, err
}

// placesOf returns a template's path for each of its parents, once.
func (r *reading) placesOf(ctx context.Context, t *template) ([]place, error) {
	if t.parent == nil {
		return []place{{path: t.path}}, nil
	}
	var places []place
	var lacking int
	seen := map[string]bool{}
	err := r.eachList(ctx, t.parent, func(above place, records []gjson.Result) error {
		for _, record := range records {
			found, ok, err := t.below(above, record)
			switch {
			case err != nil:
				return err
			case !ok:
				lacking++
			case !seen[found.path]:
				seen[found.path], places = true, append(places, found)
			}
		}
		switch {
		case len(places) > maxParents:
			return fault.New(fault.TooLarge, "%s has more than the limit of %s parents", t.path, humanize.Comma(maxParents))
		case r.Run.Sample > 0 && len(places)+lacking >= samplePages:
			return errSampled
		}
		return nil
	})
	switch {
	case err != nil, lacking == 0:
	case len(places) == 0:
		return nil, fault.Field(pathOption, "no record of %s has text or a number for each placeholder of %s", t.parent.path, t.path)
	default:
		r.Run.Logf("Records of %s that have no value for a placeholder: %d", t.parent.path, lacking)
	}
	return places, err
}

func (r *reading) write(p place, records []gjson.Result) error {
	previous := r.previous
	r.previous = map[xxh3.Uint128]bool{}
	for _, item := range records {
		record, err := r.withParents(item, p)
		if err != nil {
			return err
		}
		if len(r.key) > 0 {
			// A record that arrives during the run pushes the last of a page onto the next.
			hash := xxh3.HashString128(record.Raw)
			r.previous[hash] = true
			if previous[hash] {
				continue
			}
		}
		within, err := r.span.contains(record)
		if err != nil {
			return err
		}
		if !within {
			continue
		}
		if err := r.writeLine(record); err != nil {
			return err
		}
	}
	return nil
}

// withParents makes an item an object, and adds the columns that name its parents.
func (r *reading) withParents(record gjson.Result, p place) (gjson.Result, error) {
	if !record.IsObject() {
		record = gjson.Parse(`{"value":` + record.Raw + "}")
	}
	for i, column := range r.parentColumns {
		own := record.Get(gjson.Escape(column))
		if !own.Exists() {
			record = gjson.Parse(withField(record.Raw, column, p.parents[i]))
		} else if text(own) != text(gjson.Parse(p.parents[i])) {
			return record, fault.Field(pathOption, "the column %s names a record's parent, but a record has another value there: %s", column, r.Quote(own.Raw))
		}
	}
	return record, nil
}

// withField adds a member to the end of a JSON object.
func withField(object, name, value string) string {
	start := strings.TrimSpace(strings.TrimSuffix(object, "}"))
	if start != "{" {
		start += ","
	}
	return start + string(gjson.AppendJSONString(nil, name)) + ":" + value + "}"
}

// writeLine makes a record one line, with each nested key or time as a field of its own too.
func (r *reading) writeLine(record gjson.Result) error {
	object := record.Raw
	for _, path := range r.lifted {
		value := at(record, path)
		if !value.Exists() {
			return fault.Field(keyOption, "a record of page %d has nothing at %q", r.pages+1, path)
		}
		if !record.Get(gjson.Escape(path)).Exists() {
			object = withField(object, path, value.Raw)
		}
	}
	if err := json.Compact(&r.line, []byte(object)); err != nil {
		return err
	}
	r.line.WriteByte('\n')
	r.written++
	_, err := r.line.WriteTo(r.part)
	return err
}
