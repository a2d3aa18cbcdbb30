package httpsource

import (
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// The names under which well-known APIs tell of their pages.
var (
	moreNames = []string{
		"has_more", "hasMore", "has_next", "hasNext", "hasNextPage", "next", "next_page", "nextPage", "next_cursor", "nextCursor",
		"next_url", "next_page_url", "nextPageToken", "next_page_token", "nextToken", "nextLink", "@odata.nextLink", "nextRecordsUrl",
	}
	pageCountNames = []string{"total_pages", "totalPages", "last_page", "page_count", "pageCount", "pages"}
	totalNames     = []string{"total", "total_count", "totalCount", "total_results", "totalResults", "total_items", "totalItems", "totalElements"}
	totalHeaders   = []string{"X-Total-Count", "X-Total", "X-WP-Total"}
	pageSizeNames  = []string{"limit", "per_page", "perPage", "page_size", "pageSize", "max_results", "maxResults", "take", "top", "$top"}
)

// signOfMore says where the reply tells of another page, or returns "".
func (r reply) signOfMore() string {
	if r.link() != "" {
		return "its Link header"
	}
	return r.find(func(path string) bool { return isSet(at(r.body, path)) }, moreNames...)
}

// totalAbove says where the reply counts more pages or records than it has, or returns "".
func (r reply) totalAbove(records int) string {
	for _, header := range totalHeaders {
		if whole(r.header.Get(header)) > records {
			return "its " + header + " header"
		}
	}
	if whole(r.header.Get("X-Total-Pages")) > 1 {
		return "its X-Total-Pages header"
	}
	if path := r.findNumber(func(pages int) bool { return pages > 1 }, pageCountNames); path != "" {
		return path
	}
	return r.findNumber(func(total int) bool { return total > records }, totalNames)
}

// saysItIsAll reports whether a reply that tells of no more pages would have done so, had there been any.
func (r reply) saysItIsAll(records int) bool {
	return r.hasPageLinks() ||
		slices.ContainsFunc(totalHeaders, func(header string) bool { return whole(r.header.Get(header)) == records }) ||
		r.find(func(path string) bool { return at(r.body, path).Exists() }, moreNames...) != "" ||
		r.findNumber(func(pages int) bool { return pages == 1 }, pageCountNames) != "" ||
		r.findNumber(func(total int) bool { return total == records }, totalNames) != ""
}

func (r reply) hasPageLinks() bool {
	links := r.header.Values("Link")
	return findLink(links, "first") != "" || findLink(links, "last") != ""
}

// looksFull reports whether a page has as many records as APIs usually put on
// one, or as the request or the reply gives for its size. So does any page that was asked for by number.
func (r reply) looksFull(asked request, records int) bool {
	if records%50 == 0 || slices.Contains([]int{10, 12, 15, 20, 24, 25, 30, 32, 40, 48, 60, 64, 75, 96, 128, 256, 512, 1024}, records) {
		return true
	}
	isSize := func(size int) bool { return size == records }
	query, body := asked.address.Query(), reply{body: gjson.Parse(asked.body)}
	if records > 0 && query.Has("page") {
		return true
	}
	// In a reply, a count or a size is that of the page at hand, full or not.
	askedNames := append([]string{"count", "size"}, pageSizeNames...)
	return slices.ContainsFunc(askedNames, func(name string) bool { return isSize(whole(query.Get(name))) }) ||
		body.findNumber(isSize, askedNames) != "" || r.findNumber(isSize, pageSizeNames) != ""
}

// whole returns 0 for text that is not a whole number.
func whole(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func (r reply) findNumber(test func(int) bool, names []string) string {
	return r.find(func(path string) bool { return test(whole(text(at(r.body, path)))) }, names...)
}

// find returns the first path that passes a test, of these names in each usual envelope.
func (r reply) find(test func(path string) bool, names ...string) string {
	if !r.body.IsObject() {
		return ""
	}
	for _, envelope := range []string{"", "meta.", "links.", "_links.", "paging.", "pagination.", "meta.pagination.", "pageInfo.", "response_metadata."} {
		for _, name := range names {
			if test(envelope + name) {
				return envelope + name
			}
		}
	}
	return ""
}
