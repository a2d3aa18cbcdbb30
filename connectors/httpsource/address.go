package httpsource

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"sluice/db/fault"
)

// address adds a path, from the option of that name, to the base URL. A whole
// address is taken as it is, if it is on the same origin.
func (c *client) address(name, path string) (*url.URL, error) {
	address, _ := url.Parse(c.Origin) // checked as an option.URL
	given, err := url.Parse(strings.ReplaceAll(path, " ", "%20"))
	switch {
	case err != nil:
		return nil, fault.Field(name, "this is not a path; write a percent sign as %%25")
	case given.Scheme == "" && given.Host == "":
		if given.Path != "" {
			address = address.JoinPath(given.EscapedPath())
		}
		address.RawQuery = strings.Trim(address.RawQuery+"&"+given.RawQuery, "&")
		return address, nil
	case c.IsOrigin(given) && given.User == nil:
		return given, nil
	}
	return nil, fault.Field(name, "must be a path on %s; another host needs an authentication of its own", c.Service)
}

// addParameter leaves the rest of the query as it was written, which a signed link depends on.
func addParameter(address *url.URL, name, value string) {
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+escape(name)+"="+escape(value), "&")
}

// withParameter returns an address in which a parameter has only this value.
func withParameter(address url.URL, name, value string) *url.URL {
	address.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(address.RawQuery, "&"), func(pair string) bool {
		written, _, _ := strings.Cut(pair, "=")
		return written == name || written == escape(name)
	}), "&")
	addParameter(&address, name, value)
	return &address
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

var (
	// linkValue is one link of a Link header (RFC 8288): its target, then its parameters.
	linkValue     = regexp.MustCompile(`<([^>]*)>((?:[^,"]|"(?:[^"\\]|\\.)*")*)`)
	linkParameter = regexp.MustCompile(`;\s*([^\s=;]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^\s;]*)`)
)

// findLink returns the target that has a relation, such as next, or "".
func findLink(headers []string, relation string) string {
	for _, link := range linkValue.FindAllStringSubmatch(strings.Join(headers, ","), -1) {
		for _, parameter := range linkParameter.FindAllStringSubmatch(strings.ToLower(link[2]), -1) {
			if parameter[1] == "rel" && slices.Contains(strings.Fields(strings.Trim(parameter[2], `"'`)), relation) {
				return link[1]
			}
		}
	}
	return ""
}
