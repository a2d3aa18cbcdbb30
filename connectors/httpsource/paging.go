package httpsource

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/tidwall/gjson"

	"sluice/db/fault"
)

func (p *pager) isCounted() bool { return p.paging == "page" || p.paging == "offset" }

func (p *pager) first() request {
	if p.isCounted() {
		return p.counted()
	}
	return p.start
}

func number(n int64) json.Number { return json.Number(strconv.FormatInt(n, 10)) }

// counted goes by the records received, not those asked for: APIs cap the size of a page.
func (p *pager) counted() request {
	options := p.Run.Options
	if p.paging == "page" {
		return p.start.with(options["page_parameter"], number(options.Int("first_page")+p.pages))
	}
	return p.start.with(options["offset_parameter"], number(p.received))
}

// next returns the page after a reply with this many records, or nil after the last.
func (p *pager) next(r reply, records int) (*request, error) {
	p.pages, p.received = p.pages+1, p.received+int64(records)
	options, told := p.Run.Options, false
	if path := options[moreOption]; path != "" {
		more := at(r.body, path)
		told = isSet(more)
		if more.Exists() && !told {
			return nil, nil
		}
	}
	switch {
	case p.paging == noPaging, p.isCounted() && records == 0 && !told:
		return nil, nil
	case p.isCounted():
		return new(p.counted()), nil
	}
	path := cmp.Or(options["cursor_path"], options["next_path"])
	pointer, value := r.link(), gjson.Result{}
	if path != "" {
		value = at(r.body, path)
		pointer = text(value)
	}
	switch {
	case pointer != "" && p.paging == "cursor" && value.Type == gjson.Number:
		return new(p.start.with(options["cursor_parameter"], json.Number(pointer))), nil
	case pointer != "" && p.paging == "cursor":
		return new(p.start.with(options["cursor_parameter"], pointer)), nil
	case pointer != "":
		return p.follow(r, pointer)
	case told:
		return nil, p.unreachable(options[moreOption])
	case isSet(value):
		return nil, fault.Field(pagingOption, "page %d has %s at %s, where text or a number must lead to the next page; give the path to that",
			p.pages, p.Quote(value.Raw), path)
	case p.pages > 1 || records == 0:
		return nil, nil
	}
	return nil, p.checkOnlyPage(r, records, value.Exists())
}

var (
	describePaging = fault.Choose("Describe how this API pages", "in."+pagingOption)
	onlyFirstPage  = fault.Set("Read only the first page", "in."+pagingOption, noPaging)
)

// checkOnlyPage keeps paging that is set up wrongly, or not at all, from passing
// for a short list. ended says that the reply has an empty pointer to the next page.
func (p *pager) checkOnlyPage(r reply, records int, ended bool) error {
	if sign := r.signOfMore(); sign != "" {
		return p.unreachable(sign)
	}
	// A total may count records that a filter leaves out, so an explicit end outranks it.
	if ended || !p.list(r).IsArray() {
		return nil
	}
	if sign := r.totalAbove(records); sign != "" {
		return p.unreachable(sign)
	}
	if p.paging != "" || p.pagesByLinks || r.saysItIsAll(records) || !r.looksFull(p.start, records) {
		return nil
	}
	return fault.Field(pagingOption, "the first page has %d records, which looks like a full page, and nothing says whether more follow. "+
		"Nothing was loaded", records).WithRemedy(
		// The first page's number is left to the person, since a wrong one would leave a page out.
		fault.Set("Page by number", "in."+pagingOption, "page").And("in.first_page", ""),
		fault.Choose("Page in another way", "in."+pagingOption),
		fault.Set("Take this page as the whole list", "in."+pagingOption, "link"))
}

func (p *pager) unreachable(sign string) error {
	return fault.Field(pagingOption, "page %d says in %s that there is another, but these settings do not lead to it", p.pages, sign).
		WithRemedy(describePaging, onlyFirstPage)
}

func (p *pager) follow(r reply, link string) (*request, error) {
	address, err := r.address.Parse(link)
	if err != nil {
		return nil, fault.Field(pagingOption, "the next link of page %d is not an address", p.pages)
	}
	if !p.IsOrigin(address) {
		return nil, fault.Field(pagingOption, "the next link of page %d leads to %s, which is not the base URL's origin, so it is not followed; "+
			"correct the base URL, or page in another way", p.pages, p.Quote(address.Scheme+"://"+address.Host))
	}
	p.pagesByLinks = true
	next := p.start
	next.address = *address
	return &next, nil
}
