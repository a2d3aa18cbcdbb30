package library

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"sluice/db/sql/types"
)

// address is a URL as Java reads it, which is stricter than Go. Its parts are still encoded.
type address struct{ scheme, host, port, path, query, fragment string }

var (
	addressParts = regexp.MustCompile(`^(?:([A-Za-z][-+.A-Za-z0-9]*):)?(//[^/?#]*)?([^?#\[\]]*)(?:\?([^#]*))?(?:#([^#]*))?$`)
	hostAndPort  = regexp.MustCompile(`^//(?:[^@]*@)?((?:[A-Za-z0-9](?:[-A-Za-z0-9]*[A-Za-z0-9])?\.)*[A-Za-z](?:[-A-Za-z0-9]*[A-Za-z0-9])?\.?|[A-Za-z0-9]+|\d+\.\d+\.\d+\.\d+|\[[0-9A-Fa-f:.]+\])(?::(\d*))?$`)
)

func readAddress(text string) (a address, valid bool) {
	parts := addressParts.FindStringSubmatch(text)
	_, badEscape := url.PathUnescape(text)
	illegal := func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune("\"<>\\^`{|}", r)
	}
	if parts == nil || badEscape != nil || strings.ContainsFunc(text, illegal) {
		return a, false
	}
	a = address{scheme: parts[1], path: parts[3], query: parts[4], fragment: parts[5]}
	if server := hostAndPort.FindStringSubmatch(parts[2]); server != nil {
		a.host, a.port = server[1], server[2]
	}
	firstSegment, _, _ := strings.Cut(a.path, "/")
	switch {
	case a.scheme == "":
		return a, !strings.Contains(firstSegment, ":")
	case parts[2] == "" && !strings.HasPrefix(a.path, "/"):
		// Such as mailto:someone, which has no path or query.
		return address{scheme: a.scheme, fragment: a.fragment}, a.path != ""
	}
	return a, !strings.HasSuffix(text, "://")
}

func urlPart(name string, part func(address) string) *Function {
	return &Function{Signature: "url_extract_" + name + "(varchar) varchar", Help: "The " + name + " of a URL, or null if the text is no URL.", Eval: func(a Args) Value {
		parsed, valid := readAddress(a.Text(0))
		if !valid {
			return nil
		}
		decoded, _ := url.PathUnescape(part(parsed)) // readAddress checked the escapes
		return strings.ToValidUTF8(decoded, "\uFFFD")
	}}
}

func urlFunctions() []*Function {
	return []*Function{
		urlPart("protocol", func(a address) string { return a.scheme }),
		urlPart("host", func(a address) string { return a.host }),
		urlPart("path", func(a address) string { return a.path }),
		urlPart("query", func(a address) string { return a.query }),
		urlPart("fragment", func(a address) string { return a.fragment }),
		{Signature: "url_extract_port(varchar) bigint", Help: "The port of a URL, if it has one.", Eval: func(a Args) Value {
			parsed, valid := readAddress(a.Text(0))
			if port, err := strconv.ParseInt(parsed.port, 10, 32); valid && err == nil {
				return port
			}
			return nil
		}},
		{Signature: "url_extract_parameter(varchar, name varchar) varchar", Help: "The first value of a parameter of the query.", Eval: func(a Args) Value {
			parsed, valid := readAddress(a.Text(0))
			for pair := range strings.SplitSeq(parsed.query, "&") {
				if name, value, _ := strings.Cut(pair, "="); valid && name == a.Text(1) && parsed.query != "" {
					return urlDecode(value)
				}
			}
			return nil
		}},
		ofText("url_encode", "The text as a value in a query.", func(text string) string {
			return strings.NewReplacer("%2A", "*", "~", "%7E").Replace(url.QueryEscape(text))
		}),
		ofText("url_decode", "The inverse of `url_encode`.", urlDecode),
	}
}

func urlDecode(text string) string {
	decoded, err := url.QueryUnescape(text)
	if err != nil {
		types.Fail("%.60q is not URL-encoded text", text)
	}
	return strings.ToValidUTF8(decoded, "\uFFFD")
}
