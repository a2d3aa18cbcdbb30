package httpsource

import "strconv"

// signOfMore says where the reply tells of another page as well-known APIs do, or returns "".
func (r reply) signOfMore() string {
	if r.link() != "" {
		return "its Link header"
	}
	return r.find(func(path string) bool { return isSet(at(r.body, path)) },
		"has_more", "hasMore", "has_next", "hasNext", "hasNextPage", "next", "next_page", "nextPage", "next_cursor", "nextCursor",
		"next_url", "next_page_url", "nextPageToken", "next_page_token", "nextToken", "nextLink", "@odata.nextLink", "nextRecordsUrl")
}

// totalAbove says where the reply counts more pages or records than it has, or returns "".
func (r reply) totalAbove(records int) string {
	for header, has := range map[string]int{"X-Total-Count": records, "X-Total": records, "X-WP-Total": records, "X-Total-Pages": 1} {
		if total, _ := strconv.Atoi(r.header.Get(header)); total > has {
			return "its " + header + " header"
		}
	}
	above := func(has int) func(string) bool {
		return func(path string) bool {
			total, _ := strconv.Atoi(text(at(r.body, path)))
			return total > has
		}
	}
	if path := r.find(above(1), "total_pages", "totalPages", "last_page", "page_count", "pageCount", "pages"); path != "" {
		return path
	}
	return r.find(above(records), "total", "total_count", "totalCount", "total_results", "totalResults", "total_items", "totalItems", "totalElements")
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
