package table

import (
	"regexp"
	"slices"
	"strings"
)

// class is what a cell looks like, which is enough to tell a header from data.
type class int

const (
	// empty includes the markers of a missing value.
	empty class = iota
	word
	// link is an email address or a URL.
	link
	year
	number
	date
)

func (c class) isNumber() bool { return c == year || c == number }

// isTyped reports a number or a date.
func (c class) isTyped() bool { return c > link }

const (
	currency  = `([A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|kr\.?|Rp|zł|Kč|円)`
	monthName = `(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`
)

var (
	numberPattern = regexp.MustCompile(`^[-+−(]?(%|` + currency + `\pZ?[-(]?)?\.?\d[\d.,'’\pZ]*([eE][-+]?\d+|(:\d\d)+)?(%|` + currency + `)?[-)]?$`)
	datePattern   = regexp.MustCompile(`^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([T ].*)?|\d{4}-\d\d|\d\d?:\d\d ?[aApP][mM]|` +
		`\d\d?[- ]` + monthName + `[- ]\d\d.*|` + monthName + ` \d\d?, \d{4}.*)$`)
	accountingZero = regexp.MustCompile(`^` + currency + `\pZ*-$`)
	inThousands    = regexp.MustCompile(`^\(?` + currency + `\pZ?['’]?000\)?$`)
	linkPattern    = regexp.MustCompile(`^([^@ ]+@[^ ]*\.|https?://)[^ ]*$`)

	missingMarkers = []string{"", "null", "na", "n/a", "#n/a", "#nv", "#n/d", "nan", "none", "-", "--", "–", "—", `\n`}
)

func classify(text string) class {
	text = strings.TrimSpace(text)
	switch {
	case len(text) <= len("none") && slices.Contains(missingMarkers, strings.ToLower(text)):
		return empty
	case strings.HasPrefix(text, "#") && strings.HasSuffix(text, "!"): // A spreadsheet shows #DIV/0! for a formula without a result.
		return empty
	case strings.ContainsAny(text, "@/") && linkPattern.MatchString(text):
		return link
	case strings.HasSuffix(text, "-") && accountingZero.MatchString(text):
		return number
	case !strings.ContainsAny(text, "0123456789"):
		return word
	case strings.Trim(text, "0123456789") == "":
		if len(text) == 4 && (text[:2] == "19" || text[:2] == "20") {
			return year
		}
		return number
	case strings.Trim(text, "0123456789") == "." && text[len(text)-1] != '.':
		return number
	case strings.Contains(text, "000") && inThousands.MatchString(text):
		return word
	case datePattern.MatchString(text):
		return date
	case numberPattern.MatchString(text):
		return number
	}
	return word
}
