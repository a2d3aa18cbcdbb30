package table

import (
	"encoding/binary"
	"regexp"
	"slices"
	"strings"

	"sluice/db/record"
)

// totalNames is what totals are called. Chinese, Japanese and Korean write theirs without spaces around them.
var (
	totalNames = []string{
		"total", "totals", "subtotal", "subtotals", "sub-total", "sub total", "grand total", "grand totals", "sum", "overall", "all",
		"summe", "gesamt", "gesamtsumme", "gesamtergebnis", "zwischensumme", "insgesamt", "sous-total", "total général", "total general", "total geral",
		"totale", "totaal", "totalt", "suma", "summa", "razem", "итого", "всего",
	}
	totalSigns = []string{"合計", "総計", "小計", "合计", "总计", "小计", "합계"}

	anyName, anySign = "(" + strings.Join(totalNames, "|") + ")", "(" + strings.Join(totalSigns, "|") + ")"
	// totalsWord is in "Total sales", and also in "Total Energies".
	totalsWord = regexp.MustCompile(`(?i)^\PL*` + anyName + `($|[^\pL-])|\PL` + anyName + `\PL*$|` + anySign)
	// totalsLabel is "Total", "Total (2 items)", "Total: Search" or "North Total".
	totalsLabel = regexp.MustCompile(`(?i)^\PL*` + anyName + `\s*($|[:(*]|[-–] )|\stotal\PL*$|` + anySign + `\PL*$`)
	// reportLabel is a label that no company or category has.
	reportLabel    = regexp.MustCompile(`(?i)grand|sub|sous|summe|[:*]|[小総总]`)
	statisticLabel = regexp.MustCompile(`(?i)^(average|avg|mean|median|count|min(imum)?|max(imum)?)\s*:?$`)
)

// label returns the column of a row's word for "total", or -1.
func (r sampleRow) label() int {
	return slices.IndexFunc(r.texts, func(text string) bool { return mayBeLabel(text) && totalsWord.MatchString(text) })
}

func (r sampleRow) hasNumber() bool { return slices.ContainsFunc(r.classes, class.isNumber) }

func (r sampleRow) isLabelled() bool { return r.hasNumber() && r.label() >= 0 }

func (r sampleRow) isStatistic() bool {
	return r.hasNumber() && statisticLabel.MatchString(r.firstText())
}

// mayHaveLabel looks at the first three cells that a row fills. It runs for every row.
func mayHaveLabel(b *record.Batch, cells []record.Cell) bool {
	left := 3
	for _, cell := range cells {
		if cell.HasText() && mayBeLabel(b.Bytes(cell)) {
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

// labelEdges marks how the names of totals start and end.
var labelEdges = func() (edges [1 << 14]struct{ starts, ends bool }) {
	for _, name := range slices.Concat(totalNames, totalSigns) {
		letters := []rune(name)
		for _, spelling := range []string{name, strings.ToUpper(name), strings.ToUpper(string(letters[0])) + string(letters[1:])} {
			edges[edge(spelling)].starts = true
			edges[edge(spelling[len(spelling)-edgeBytes:])].ends = true
		}
	}
	return edges
}()

const edgeBytes = 3

// edge hashes the first bytes of a text.
func edge[Text string | []byte](text Text) uint32 {
	return binary.LittleEndian.Uint32([]byte{text[0], text[1], text[2], 0}) * 0x9E3779B1 >> 18
}

// mayBeLabel rules out nearly every text that totalsWord does not match, at a hundredth of the cost.
func mayBeLabel[Text string | []byte](text Text) bool {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '*') {
		text = text[1:]
	}
	for len(text) > 0 && (text[len(text)-1] == ' ' || text[len(text)-1] == '*' || text[len(text)-1] == ':') {
		text = text[:len(text)-1]
	}
	return len(text) >= edgeBytes && len(text) <= longestLabel &&
		(labelEdges[edge(text)].starts || labelEdges[edge(text[len(text)-edgeBytes:])].ends)
}
