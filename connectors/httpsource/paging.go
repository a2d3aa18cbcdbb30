package httpsource

import (
	"cmp"
	"net/url"
	"strconv"

	"github.com/tidwall/gjson"

	"sluice/db/fault"
)

// pager gives the address of each page in turn.
type pager struct {
	*client
	// start is the source's address, without the parameter that paging adds.
	start url.URL
	// pages and received count what has been read.
	pages, received int64
}

func (p *pager) first() *url.URL {
	if paging := p.Run.Options[pagingOption]; paging == "page" || paging == "offset" {
		return p.counted()
	}
	return &p.start
}

// counted goes by the records received, not those asked for: APIs cap the size of a page.
func (p *pager) counted() *url.URL {
	options := p.Run.Options
	if options[pagingOption] == "page" {
		return withParameter(p.start, options["page_parameter"], strconv.FormatInt(options.Int("first_page")+p.pages, 10))
	}
	return withParameter(p.start, options["offset_parameter"], strconv.FormatInt(p.received, 10))
}

// next returns the page after a reply with this many records, or nil after the last.
func (p *pager) next(r reply, records int) (*url.URL, error) {
	p.pages, p.received = p.pages+1, p.received+int64(records)
	options, told := p.Run.Options, false
	if path := options[moreOption]; path != "" {
		more := at(r.body, path)
		told = isSet(more)
		if more.Exists() && !told {
			return nil, nil
		}
	}
	switch options[pagingOption] {
	case "none":
		return nil, nil
	case "page", "offset":
		if records > 0 || told {
			return p.counted(), nil
		}
		return nil, nil
	}
	path := cmp.Or(options["cursor_path"], options["next_path"])
	pointer, value := r.link(), gjson.Result{}
	if path != "" {
		value = at(r.body, path)
		pointer = text(value)
	}
	switch {
	case pointer != "" && options[pagingOption] == "cursor":
		return withParameter(p.start, options["cursor_parameter"], pointer), nil
	case pointer != "":
		return p.follow(r, pointer)
	}
	// Paging that is set up wrongly must not pass for a short list.
	sign := ""
	switch {
	case told:
		sign = options[moreOption]
	case isSet(value):
		return nil, fault.Field(pagingOption, "page %d has %s at %s, where text or a number must lead to the next page; give the path to that",
			p.pages, p.Quote(value.Raw), path)
	case p.pages == 1 && records > 0:
		// A total may count records that a filter leaves out, so an explicit end outranks it.
		sign = r.signOfMore()
		if sign == "" && !value.Exists() && at(r.body, options[recordsOption]).IsArray() {
			sign = r.totalAbove(records)
		}
	}
	if sign != "" {
		return nil, fault.Field(pagingOption, "page %d says in %s that there is another, but these settings do not lead to it; "+
			"describe how this API pages, or choose none to read only the first", p.pages, sign)
	}
	return nil, nil
}

func (p *pager) follow(r reply, link string) (*url.URL, error) {
	next, err := r.address.Parse(link)
	if err != nil {
		return nil, fault.Field(pagingOption, "the next link of page %d is not an address", p.pages)
	}
	if !p.IsOrigin(next) {
		return nil, fault.Field(pagingOption, "the next link of page %d leads to %s, which is not the base URL's origin, so it is not followed; "+
			"correct the base URL, or page in another way", p.pages, p.Quote(next.Scheme+"://"+next.Host))
	}
	return next, nil
}
