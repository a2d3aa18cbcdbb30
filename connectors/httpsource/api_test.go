package httpsource

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sluice/connectors/conformance"
	"sluice/connectors/option"
	"sluice/db/fault"
)

// paged serves records in every style of paging at once, three a page whatever is asked.
func paged(records int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer t0ken" || r.URL.Path != "/v1/items" {
			http.NotFound(w, r)
			return
		}
		number := func(name string) int {
			n, _ := strconv.Atoi(r.FormValue(name))
			return n
		}
		first := max(number("offset"), 3*(number("page")-1), number("cursor"))
		var items []string
		for n := first; n < min(first+3, records); n++ {
			items = append(items, fmt.Sprintf(`{"id": %d}`, n+1))
		}
		cursor, link := "null", "null"
		if first+3 < records {
			cursor, link = fmt.Sprint(first+3), fmt.Sprintf(`"?offset=%d"`, first+3)
			w.Header().Set("Link", fmt.Sprintf(`</v1/items>; rel="first", <items?offset=%d>; rel="next"`, first+3))
		}
		fmt.Fprintf(w, `{"data":{"items":[%s]},"meta":{"cursor":%s},"@odata.nextLink":%s}`, strings.Join(items, ",\n"), cursor, link)
	}
}

func attach(h *conformance.Harness, service http.Handler, options option.Values) {
	h.Set(option.Values{"endpoint": h.Listen(service) + "/v1", "auth_method": "bearer", "token": "t0ken", "content": "api", "path": "items"}.With(options))
}

func open(t *testing.T, service http.HandlerFunc, options option.Values) *conformance.Harness {
	h := conformance.New(t, New())
	attach(h, service, options)
	return h
}

func replying(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func TestConformanceInEachStyleOfPaging(t *testing.T) {
	for name, options := range map[string]option.Values{
		"link header":   {},
		"link in reply": {"next_path": "@odata.nextLink"},
		"page":          {"paging": "page", "first_page": "1", "parameters": "page=9\nsize=100"},
		"offset":        {"paging": "offset", "more_path": "meta.cursor"},
		"cursor":        {"paging": "cursor", "cursor_path": "/meta/cursor"},
		"last id":       {"paging": "cursor", "cursor_path": "data.items.-1.id"},
	} {
		t.Run(name, conformance.Suite{New: New, Many: 7, Setup: func(h *conformance.Harness, records int) {
			attach(h, paged(records), options.With(option.Values{"records_path": "data.items"}))
		}}.Run)
	}
}

func TestValuesSurviveAsWritten(t *testing.T) {
	h := open(t, replying(`[{"id": 9100000000000000001, "price": 1.10, "deep": {"n": [123456789012345678901234567890]}, "s": "<é\n"}, 7]`), nil)
	want := []string{`{"id":9100000000000000001,"price":1.10,"deep":{"n":[123456789012345678901234567890]},"s":"<é\n"}`, `{"value":7}`}
	if got := h.MustFetch().Lines; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNothingPassesForAShortOrEmptyList(t *testing.T) {
	for _, c := range []struct {
		body, want string
		options    option.Values
	}{
		{`{"data":{"rows":[{}]}}`, "it has one at data.rows", nil},
		{`{"ok":false}`, "set in.empty_when_absent: true", option.Values{"records_path": "data"}},
		{`{"data":null,"errors":["quota"]}`, "answered with an error", option.Values{"records_path": "data", "empty_when_absent": "true"}},
		{`{"data":[{}],"has_more":true}`, "says in has_more that there is another", option.Values{"records_path": "data"}},
		{`{"data":[{}],"next_cursor":"x"}`, "says in next_cursor", option.Values{"records_path": "data", "paging": "cursor", "cursor_path": "typo"}},
		{`{"data":[{}],"page":1,"total_pages":5}`, "says in total_pages", option.Values{"records_path": "data"}},
		{`{"data":[{}],"meta":{"total":"2"}}`, "says in meta.total", option.Values{"records_path": "data", "paging": "cursor", "cursor_path": "typo"}},
		{`{"data":[{}],"after":{"id":7}}`, `has {"id":7} at after`, option.Values{"records_path": "data", "paging": "cursor", "cursor_path": "after"}},
		{`{"data":[{}],"on":{"href":"/2"}}`, "give the path to that", option.Values{"records_path": "data", "next_path": "on"}},
		{`[{"id":1}]`, "page 2 repeats page 1", option.Values{"paging": "offset"}},
		{`{"data":[{}],"next":"/v1/items"}`, "page 2 repeats page 1", option.Values{"records_path": "data", "next_path": "next"}},
		{`{"data":[{}],"next":"http://127.0.0.1:1/v1"}`, "not the base URL's origin", option.Values{"records_path": "data", "next_path": "next"}},
		{`[{"id":1}]`, `nothing at "uid"`, option.Values{"key": "uid"}},
		{`[{"at":"20260921"}]`, "neither an ISO 8601 time nor a Unix time", option.Values{"incremental": "true", "time_field": "at"}},
		{`[{"at":"2026-09-21"}]`, "at least 2d", option.Values{"incremental": "true", "time_field": "at", "lookback": "1h"}},
		{`[]`, "cannot set Authorization", option.Values{"headers": "Authorization: x"}},
	} {
		open(t, replying(c.body), c.options).MustRefuse(fault.Invalid, c.want)
	}
	open(t, replying(`{"data":[],"more":true}`), option.Values{"records_path": "data", "paging": "page", "first_page": "0", "more_path": "more"}).
		MustRefuse(fault.TooLarge, "does not end")
}

func TestAShortListIsOnePage(t *testing.T) {
	for body, options := range map[string]option.Values{
		`{"data":[{}],"total":1,"total_pages":1,"next":null}`: {"records_path": "data"},
		`{"data":[{}],"total":90,"after":null}`:               {"records_path": "data", "paging": "cursor", "cursor_path": "after"},
		`{"order":7,"total":90}`:                              {"records_path": "$"},
	} {
		if got := open(t, replying(body), options).MustFetch().Lines; len(got) != 1 {
			t.Errorf("%s gave %q", body, got)
		}
	}
	open(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Total-Count", "2")
		fmt.Fprint(w, "[{}]")
	}, nil).MustRefuse(fault.Invalid, "says in its X-Total-Count header")
}

func TestLinksLeadOnFromARedirectAndPastEmptyPages(t *testing.T) {
	h := open(t, func(w http.ResponseWriter, r *http.Request) {
		page := map[string][2]string{"/v2/a/1": {"2", "[1]"}, "/v2/a/2": {"../b/3", "[]"}, "/v2/b/3": {"?last", "[2]"}, "/v2/b/3?last": {"", "[]"}}[r.RequestURI]
		if page[1] == "" {
			http.Redirect(w, r, "/v2/a/1", http.StatusFound)
			return
		}
		w.Header().Set("Link", "<"+page[0]+">; rel=next")
		fmt.Fprint(w, page[1])
	}, nil)
	if got := h.MustFetch().Lines.Column(t, "value"); !slices.Equal(got, []string{"1", "2"}) {
		t.Errorf("got %q after %q", got, h.Requests())
	}
}

func TestAFeedThatRunsDryEnds(t *testing.T) {
	h := open(t, replying(`{"cursor":"same"}`), option.Values{"records_path": "data", "empty_when_absent": "true", "paging": "cursor", "cursor_path": "cursor"})
	if got := h.MustFetch().Lines; len(got) != 0 || len(h.Requests()) != 2 {
		t.Errorf("got %q after %q", got, h.Requests())
	}
}

func TestARecordPushedOntoTheNextPageIsKeptOnce(t *testing.T) {
	pages := map[string]string{"0": `[{"id":3},{"id":2}]`, "2": `[{"id":2},{"id":1}]`, "4": `[]`}
	h := open(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.FormValue("offset")]) }, option.Values{"paging": "offset", "key": "id"})
	if got := h.MustFetch().Lines.Column(t, "id"); !slices.Equal(got, []string{"3", "2", "1"}) {
		t.Errorf("got %q", got)
	}
}

func TestEachRecordArrivesOnce(t *testing.T) {
	for _, format := range []string{"iso8601", "datetime", "date", "unix", "unix_ms"} {
		var times []time.Time
		// The API's bounds are both exclusive, and its records are nested.
		h := open(t, func(w http.ResponseWriter, r *http.Request) {
			since, _ := readTime(r.FormValue("since"))
			until, _ := readTime(r.FormValue("until"))
			var items []string
			for id, at := range times {
				if at.After(since) && at.Before(until) {
					items = append(items, fmt.Sprintf(`{"id":%d,"meta":{"at":%q}}`, id, at.Format(time.RFC3339)))
				}
			}
			fmt.Fprintf(w, "[%s]", strings.Join(items, ","))
		}, option.Values{
			"incremental": "true", "lookback": "1h", "key": "id", "time_field": "meta.at",
			"start_parameter": "since", "end_parameter": "until", "time_format": format, "paging": "none",
		})
		for range 4 {
			now := h.Now()
			times = append(times, now.Add(-time.Hour), now.Add(-time.Second), now, now.Add(time.Minute))
			h.Clock.Advance(time.Second)
			h.MustFetch()
			h.Clock.Advance(7 * time.Hour)
			h.MustFetch()
		}
		ids := h.Table.Lines.Column(t, "id")
		slices.Sort(ids)
		if len(ids) != len(times) || len(slices.Compact(ids)) != len(times) {
			t.Errorf("%s: got the ids %q of %d records", format, ids, len(times))
		}
	}
}

func TestNextLink(t *testing.T) {
	for header, want := range map[string]string{
		`<a?ids=1,2>; rel="prev next"`:                        "a?ids=1,2",
		`<a>; title="x, y; rel=next"; rel=prev, <b>;REL=next`: "b",
		`<a>; rel="next-archive"`:                             "",
	} {
		if got := findLink([]string{header}, "next"); got != want {
			t.Errorf("%s: got %q", header, got)
		}
	}
}

// numbered lists 250 records by ?page=, and tells nothing of how many there are.
func numbered(size int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		var items []string
		for n := max(page-1, 0) * size; n < 250 && len(items) < size; n++ {
			items = append(items, fmt.Sprintf(`{"id":%d}`, n))
		}
		fmt.Fprintf(w, "[%s]", strings.Join(items, ","))
	}
}

func TestAFirstPageThatLooksFullStopsAndAsks(t *testing.T) {
	for size, options := range map[int]option.Values{100: nil, 25: nil, 48: nil, 7: {"parameters": "per_page=7"}} {
		h := open(t, numbered(size), options)
		h.MustRefuse(fault.Invalid, "looks like a full page")
		h.Set(option.Values{"paging": "page", "first_page": "1"})
		if got := len(h.MustFetch().Lines); got != 250 {
			t.Errorf("pages of %d: got %d records", size, got)
		}
	}
}

func TestARoundListPassesWhereSomethingSaysThatItIsWhole(t *testing.T) {
	ten := `{"items":[1,2,3,4,5,6,7,8,9,10]`
	for body, options := range map[string]option.Values{
		ten + `,"total":10}`: nil, ten + `,"has_more":false}`: nil, ten + `,"on":null}`: {"next_path": "on"}, ten + "}": {"paging": "link"},
	} {
		if got := open(t, replying(body), options).MustFetch().Lines; len(got) != 10 {
			t.Errorf("%s gave %q", body, got)
		}
	}
	open(t, replying(`{"items":[1,2,3],"page":1,"per_page":3}`), nil).MustRefuse(fault.Invalid, "looks like a full page")
	open(t, replying(`{"items":[1,2,3]}`), option.Values{"parameters": "page=1"}).MustRefuse(fault.Invalid, "looks like a full page")
}

func TestAPostPagesInItsBody(t *testing.T) {
	var sent []string
	h := open(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent = append(sent, r.Method+" "+r.RequestURI+" "+r.Header.Get("Content-Type")+" "+string(body))
		if len(sent)%2 == 1 {
			fmt.Fprint(w, `{"items":[{"id":1}],"cursor":"a\"b"}`)
		} else {
			fmt.Fprint(w, `{"items":[{"id":2}],"cursor":null}`)
		}
	}, option.Values{
		"method": "post", "body": `{"id": 9100000000000000001, "variables": {"first": 1}}`,
		"paging": "cursor", "cursor_path": "cursor", "cursor_parameter": "variables.after",
	})
	h.MustRefuse(fault.Invalid, "allows only GET")
	h.Set(option.Values{"allow_post": "true"})
	h.MustFetch()
	h.Set(option.Values{"body": "a=1", "headers": "Content-Type: text/plain", "cursor_parameter": "after"})
	h.MustFetch()
	want := []string{
		`POST /v1/items application/json {"id": 9100000000000000001, "variables": {"first": 1}}`,
		`POST /v1/items application/json {"id":9100000000000000001,"variables":{"after":"a\"b","first":1}}`,
		"POST /v1/items text/plain a=1", "POST /v1/items?after=a%22b text/plain a=1",
	}
	if !slices.Equal(sent, want) || len(h.Table.Lines) != 4 {
		t.Errorf("got %d rows from %q", len(h.Table.Lines), sent)
	}
	h.Set(option.Values{"headers": ""})
	h.MustRefuse(fault.Invalid, "body: this is not JSON")
}

func TestAListThatShiftsDuringARunLosesAndDoublesNothing(t *testing.T) {
	loaded := map[string]int{}
	for seed := range uint64(360) {
		random := rand.New(rand.NewPCG(seed, 0))
		var list []int
		for id := range 22 {
			list = append(list, id)
		}
		options := option.Values{"paging": []string{"offset", "page", "link"}[seed%3], "key": []string{"id", "id", "id", ""}[seed%4]}
		if options["paging"] == "page" {
			options["first_page"] = "0"
		}
		added := 100
		h := open(t, func(w http.ResponseWriter, r *http.Request) {
			at := random.IntN(len(list))
			id := list[at]
			switch random.IntN(20) {
			case 0:
				list = slices.Delete(list, at, at+1)
			case 1:
				added++
				list = slices.Insert(list, at, added)
			case 2:
				list = slices.Insert(slices.Delete(list, at, at+1), 0, id)
			case 3:
				list = append(slices.Delete(list, at, at+1), id)
			}
			first := min(whole(r.FormValue("offset"))+4*whole(r.FormValue("page")), len(list))
			if first+4 < len(list) {
				w.Header().Set("Link", fmt.Sprintf(`<?offset=%d>; rel="next"`, first+4))
			}
			var items []string
			for _, id := range list[first:min(first+4, len(list))] {
				items = append(items, fmt.Sprintf(`{"id":%d}`, id))
			}
			fmt.Fprintf(w, "[%s]", strings.Join(items, ","))
		}, options)
		got, err := h.Fetch(t.Context())
		if fault.KindOf(err) == fault.Temporary {
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		loaded[options["key"]]++
		ids := got.Lines.Column(t, "id")
		for _, id := range list {
			if id < 100 && !slices.Contains(ids, strconv.Itoa(id)) {
				t.Errorf("seed %d: record %d is not among %v", seed, id, ids)
			}
		}
		if len(slices.Compact(slices.Sorted(slices.Values(ids)))) != len(ids) {
			t.Errorf("seed %d: a record came twice in %v", seed, ids)
		}
	}
	if loaded["id"] < 240 || loaded[""] == 0 || loaded[""] == 90 {
		t.Errorf("of 270 runs with a key and 90 without, these went through: %v", loaded)
	}
}

func TestARecordThatComesAgainEditedIsMergedOrStopsTheRun(t *testing.T) {
	pages := map[string]string{"0": `[{"id":1,"v":"old"},{"id":2}]`, "2": `[{"id":1,"v":"new"}]`, "3": `[]`}
	h := open(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.FormValue("offset")]) }, option.Values{"paging": "offset", "key": "id"})
	h.MustRefuse(fault.Temporary, "key again with other values")
	h.Merges = true
	if got := h.MustFetch().Lines; got[len(got)-1] != `{"id":1,"v":"new"}` {
		t.Errorf("got %q", got)
	}
}
