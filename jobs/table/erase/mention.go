package erase

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"sluice/db/catalog"
)

const (
	redacted = "[erased]"
	// telling is the length from which a value is erased even inside a longer word.
	// A shorter one, such as the id 7, is there by chance.
	telling = 6
)

// spellings is a pattern for any of some texts in either case, also as CSV, SQL and JSON quote it.
func spellings(texts ...string) string {
	var all []string
	for _, text := range texts {
		text = strings.ToValidUTF8(text, "\uFFFD")
		inJSON := strconv.Quote(text)
		for _, spelling := range []string{strings.ReplaceAll(text, `"`, `""`), strings.ReplaceAll(text, "'", "''"), inJSON[1 : len(inJSON)-1], text} {
			all = append(all, regexp.QuoteMeta(spelling))
		}
	}
	return "(?i:" + strings.Join(all, "|") + ")"
}

// mention matches any of some texts where it is not part of a longer word or number.
func mention(texts ...string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[^\pL\pN_]|\\[nrt])` + spellings(texts...) + `($|[^\pL\pN_])`)
}

// redactor takes a value out of a text, quoted or not. Of a text that was cut
// short, it also takes an end that may be the value's start.
func redactor(value string) catalog.Edit {
	pattern := mention(value)
	if utf8.RuneCountInString(value) >= telling {
		pattern = regexp.MustCompile(spellings(value))
	}
	pass := func(text string) string {
		pieces := strings.Split(text, redacted)
		for i, piece := range pieces {
			pieces[i] = pattern.ReplaceAllString(piece, "${1}"+redacted+"${2}")
		}
		return strings.Join(pieces, redacted)
	}
	return func(text string) string {
		// In 7,7 one comma serves both, so a pass finds only every other.
		text = pass(pass(text))
		for n := len(value) - 1; n >= telling && strings.HasSuffix(text, "…"); n-- {
			if start, cut := strings.CutSuffix(text, value[:n]+"…"); cut {
				return start + redacted + "…"
			}
		}
		return text
	}
}

var quoted = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// logRedactor spares a log's own words and counts, since it quotes every value.
func logRedactor(value string) catalog.Edit {
	redact := redactor(value)
	return func(text string) string {
		// A stray quote would put the pairs out of step, so the value alone goes first.
		return quoted.ReplaceAllStringFunc(strings.ReplaceAll(text, strconv.Quote(value), redacted), redact)
	}
}
