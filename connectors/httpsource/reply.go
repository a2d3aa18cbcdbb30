package httpsource

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/connectors/format/jsonfile"
	"sluice/db/fault"
)

// reply is one page. Its values stay as they were written, so every digit survives.
type reply struct {
	body gjson.Result
	// address is where it came from, after redirects.
	address *url.URL
	header  http.Header
}

func (r reply) link() string { return findLink(r.header.Values("Link"), "next") }

// at follows a path as the JSON parser's root is written. The index -1 is the last.
func at(value gjson.Result, path string) gjson.Result {
	// A key may itself have dots, as @odata.nextLink does.
	if whole := value.Get(gjson.Escape(path)); path != "" && whole.Exists() {
		return whole
	}
	for _, step := range jsonfile.ParsePath(path) {
		if step == "-1" && value.IsArray() {
			step = strconv.FormatInt(value.Get("#").Int()-1, 10)
		}
		value = value.Get(gjson.Escape(step))
	}
	return value
}

// text returns a string or a number as it goes into an address, or "".
func text(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.Str
}

func isSet(value gjson.Result) bool {
	return !slices.Contains([]string{"", "null", "false", "0", `""`, `"false"`, "[]", "{}"}, value.Raw)
}

// list finds the records. Without a path they are the reply, or its list that is named like the address.
func (p *pager) list(r reply) gjson.Result {
	path := p.Run.Options[p.recordsOption]
	if named := r.body.Get(gjson.Escape(p.noun)); path == "" && r.body.IsObject() && named.IsArray() {
		return named
	}
	return at(r.body, path)
}

// records returns a reply's list. A reply without one is never taken for "no
// data" unasked, since many APIs report errors with the status 200.
func (p *pager) records(r reply) ([]gjson.Result, error) {
	path, list := p.Run.Options[p.recordsOption], p.list(r)
	switch {
	case list.IsArray():
		return list.Array(), nil
	case list.IsObject() && path != "":
		return []gjson.Result{list}, nil
	case isSet(r.body.Get("error")), isSet(r.body.Get("errors")):
		return nil, fault.New(fault.Invalid, "%s answered with an error: %s", p.Service, p.Quote(r.body.Raw))
	case list.Type == gjson.Null && p.Run.Options.Bool(absentOption):
		return nil, nil
	}
	if lists := listsIn(r.body, "", 3); len(lists) > 0 {
		return nil, fault.Field(p.recordsOption, "the reply has no list at %q; it has one at %s", path, p.Quote(strings.Join(lists, ", ")))
	}
	if path == "" {
		return nil, fault.Field(p.recordsOption, "the reply is not a list; to load it as one record, give the path $")
	}
	return nil, fault.Field(p.recordsOption, "the reply has no list at %q: %s. That may be how the API says that there are no records", path, p.Quote(r.body.Raw)).
		WithRemedy(fault.Set("Take an absent list as empty", "in."+absentOption, "true"))
}

// listsIn returns the paths of the arrays in the top levels of a value.
func listsIn(value gjson.Result, path string, levels int) (paths []string) {
	if value.IsArray() {
		return []string{cmp.Or(strings.TrimPrefix(path, "."), "$")}
	}
	if value.IsObject() && levels > 0 {
		for key, inner := range value.ForEach {
			paths = append(paths, listsIn(inner, path+"."+key.Str, levels-1)...)
		}
	}
	return paths
}
