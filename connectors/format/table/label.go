package table

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// What totals are called. Chinese, Japanese and Korean write their signs without spaces around them.
var (
	totalNames  = []string{"total", "sum", "overall", "gesamt", "insgesamt", "totale", "totaal", "totalt", "suma", "summa", "razem", "итого", "всего"}
	reportNames = []string{
		"totals", "grand total", "grand totals", "subtotal", "subtotals", "sub-total", "sub total", "total général", "total general", "total geral",
		"summe", "gesamtsumme", "gesamtergebnis", "zwischensumme", "sous-total",
	}
	totalSigns     = []string{"合計", "総計", "小計", "合计", "总计", "小计", "합계"}
	allTotalNames  = slices.Concat(totalNames, reportNames, totalSigns)
	statisticNames = []string{"average", "avg", "mean", "median", "count", "min", "minimum", "max", "maximum"}
)

// labelKind is how surely a text says that its row is one of totals.
type labelKind int

const (
	noLabel labelKind = iota
	// looseLabel starts with a word for totals, as "Total sales" does, and also "Total Energies".
	looseLabel
	// plainLabel is "Total" or "North Total", which a company or a category may be called too.
	plainLabel
	// reportLabel is "Grand total", "Total: Search" or "Total (2 items)", which only reports write.
	reportLabel
)

func labelOf(text string) labelKind {
	if !mayBeLabel(text) {
		return noLabel
	}
	text = strings.ToLower(strings.Trim(text, " *"))
	name := text
	for _, qualifier := range []string{":", "(", " - "} {
		name, _, _ = strings.Cut(name, qualifier)
	}
	name = strings.TrimSpace(name)
	starts := func(word string) bool {
		rest, found := strings.CutPrefix(name, word)
		next, _ := utf8.DecodeRuneInString(rest)
		return found && (!unicode.IsLetter(next) && next != '-' || slices.Contains(totalSigns, word))
	}
	endsWithSign := slices.ContainsFunc(totalSigns, func(sign string) bool { return strings.HasSuffix(name, sign) })
	switch isTotal := slices.Contains(totalNames, name); {
	case isTotal && name != text, slices.Contains(reportNames, name), strings.HasSuffix(name, " subtotal"):
		return reportLabel
	case isTotal, text == "all", strings.HasSuffix(name, " total"), endsWithSign:
		return plainLabel
	case slices.ContainsFunc(allTotalNames, starts):
		return looseLabel
	}
	return noLabel
}

func (r sampleRow) hasNumber() bool { return slices.ContainsFunc(r.classes, class.isNumber) }

func (r sampleRow) isLabelled() bool { return r.label >= 0 && r.hasNumber() }

func (r sampleRow) isStatistic() bool {
	return r.hasNumber() && slices.Contains(statisticNames, strings.ToLower(strings.TrimSuffix(r.firstText(), ":")))
}

const edgeBytes = 3

// labelEdges marks how labels start and end.
var labelEdges = func() (edges [1 << 14]struct{ starts, ends bool }) {
	for _, name := range slices.Concat(allTotalNames, []string{"all"}) {
		letters := []rune(name)
		for _, spelling := range []string{name, strings.ToUpper(name), strings.ToUpper(string(letters[0])) + string(letters[1:])} {
			edges[edge(spelling)].starts = true
			if name == "total" || slices.Contains(totalSigns, name) {
				edges[edge(spelling[len(spelling)-edgeBytes:])].ends = true
			}
		}
	}
	return edges
}()

// edge hashes the first bytes of a text.
func edge[Text string | []byte](text Text) uint32 {
	return (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16) * 0x9E3779B1 >> 18
}

// mayBeLabel rules out nearly every text that is no label, in a few nanoseconds.
func mayBeLabel[Text string | []byte](text Text) bool {
	if len(text) < edgeBytes || len(text) > longestLabel {
		return false
	}
	first, last := text[0], text[len(text)-1]
	isPadded := first == ' ' || first == '*' || last == ' ' || last == '*' || last == ':'
	return isPadded || labelEdges[edge(text)].starts || labelEdges[edge(text[len(text)-edgeBytes:])].ends
}
