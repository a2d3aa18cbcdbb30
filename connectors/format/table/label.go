package table

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/db/record"
)

// totalNames is what totals are called. Chinese, Japanese and Korean write theirs without spaces around them.
var (
	totalNames = []string{
		"grand totals", "grand total", "subtotals", "subtotal", "sub-total", "sub total", "total général", "total general", "total geral", "totals", "total",
		"sum", "overall", "summe", "gesamt", "gesamtsumme", "gesamtergebnis", "zwischensumme", "insgesamt", "sous-total",
		"totale", "totaal", "totalt", "suma", "summa", "razem", "итого", "всего",
	}
	totalSigns     = []string{"合計", "総計", "小計", "合计", "总计", "小计", "합계"}
	statisticNames = []string{"average", "avg", "mean", "median", "count", "min", "minimum", "max", "maximum"}
)

// labelKind is how surely a text says that its row is one of totals.
type labelKind int

const (
	noLabel labelKind = iota
	// looseLabel has a word for totals, as "Total sales" does, and also "Total Energies".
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
	if text == "all" {
		return plainLabel
	}
	for _, name := range totalNames {
		rest, starts := strings.CutPrefix(text, name)
		if next, _ := utf8.DecodeRuneInString(rest); !starts || unicode.IsLetter(next) || next == '-' {
			continue
		}
		rest = strings.TrimSpace(rest)
		switch {
		case rest == "" && !isReportWord(name):
			return plainLabel
		case rest == "" || rest[0] == ':' || rest[0] == '(' || strings.HasPrefix(rest, "- "):
			return reportLabel
		}
		return looseLabel
	}
	text = strings.TrimSuffix(text, ":")
	switch {
	case strings.HasSuffix(text, " subtotal"):
		return reportLabel
	case strings.HasSuffix(text, " total"), slices.ContainsFunc(totalSigns, func(sign string) bool { return strings.HasSuffix(text, sign) }):
		return plainLabel
	case slices.ContainsFunc(totalSigns, func(sign string) bool { return strings.HasPrefix(text, sign) }):
		return looseLabel
	}
	return noLabel
}

func isReportWord(name string) bool {
	return strings.ContainsAny(name, " -") || strings.HasPrefix(name, "sub") || strings.HasSuffix(name, "summe") || name == "gesamtergebnis" || name == "totals"
}

// label returns the column of a row's word for "total", or -1.
func (r sampleRow) label() int {
	return slices.IndexFunc(r.texts, func(text string) bool { return labelOf(text) != noLabel })
}

func (r sampleRow) hasNumber() bool { return slices.ContainsFunc(r.classes, class.isNumber) }

func (r sampleRow) isLabelled() bool { return r.hasNumber() && r.label() >= 0 }

func (r sampleRow) isStatistic() bool {
	return r.hasNumber() && slices.Contains(statisticNames, strings.ToLower(strings.TrimSuffix(r.firstText(), ":")))
}

// hasLabel looks at the first three cells that a row fills. It runs for every row.
func hasLabel(b *record.Batch, cells []record.Cell) bool {
	left := 3
	for _, cell := range cells {
		if cell.HasText() && mayBeLabel(b.Bytes(cell)) && labelOf(string(b.Bytes(cell))) != noLabel {
			return true
		}
		if cell.Kind != record.Null {
			left--
		}
		if left == 0 {
			break
		}
	}
	return false
}

const edgeBytes = 3

// labelEdges marks how labels start and end.
var labelEdges = func() (edges [1 << 14]struct{ starts, ends bool }) {
	for _, name := range slices.Concat(totalNames, totalSigns, []string{"all"}) {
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
