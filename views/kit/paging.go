package kit

import (
	"fmt"
	"net/url"
	"strconv"

	"github.com/a-h/templ"
)

const afterParameter = "after"

// Paging pages a list by key. Its address holds the last key of every earlier
// page, so that there is a way back.
type Paging struct {
	Address *url.URL
	Size    int
}

func (p Paging) trail() []string { return p.Address.Query()[afterParameter] }

// After is the key that the page starts after; empty on the first page.
func (p Paging) After() string {
	if trail := p.trail(); len(trail) > 0 {
		return trail[len(trail)-1]
	}
	return ""
}

// AfterID is After for a list by id. It is 0 on the first page, and for what is no number.
func (p Paging) AfterID() int64 {
	id, _ := strconv.ParseInt(p.After(), 10, 64)
	return id
}

// Cut takes the result of asking for Size+1 items, and returns the page and its
// Pager, which is nothing if there is no other page. total is 0 if it is not known.
func Cut[T any](p Paging, found []T, total int, key func(T) string) ([]T, templ.Component) {
	var previous, next string
	trail := p.trail()
	if len(trail) > 0 {
		previous = p.at(trail[:len(trail)-1])
	}
	if len(found) > p.Size {
		found = found[:p.Size]
		next = p.at(append(trail, key(found[p.Size-1])))
	}
	if previous == "" && next == "" {
		return found, templ.NopComponent
	}
	skipped := int64(len(trail) * p.Size)
	summary := fmt.Sprintf("%s–%s", Count(skipped+1), Count(skipped+int64(len(found))))
	if total > 0 {
		summary += " of " + Count(int64(total))
	}
	return found, Pager(summary, previous, next)
}

func (p Paging) at(trail []string) string {
	query := p.Address.Query()
	query[afterParameter] = trail
	return (&url.URL{Path: p.Address.Path, RawQuery: query.Encode()}).String()
}
