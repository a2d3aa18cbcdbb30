package table

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// How the rows that are not data are worded. Data may be worded so too, so this alone never leaves a row out.
var (
	headingLabel = regexp.MustCompile(`(?i)^((\pL+ )?(report|account|statement|bank|customer|card)( (name|number|no\.?|id|type|holder|period|date))?|title|iban|holder|currency|` +
		`period|date range|from|to|(\pL+ )?balance( (on|as) .*)?|total \pL+|credits|debits|deposits|withdrawals|konto\pL*|von|bis|zeitraum|währung)$`)
	footerPhrase = regexp.MustCompile(`(?i)^(` +
		`(data )?(sources?|notes?|quelle|stand|fuente|fonte|disclaimer|filters?|applied filters|totals?|records?|rows?|count)\s*:|` +
		`(report |data |last )?(generated|exported|printed|created|downloaded|extracted|updated|prepared|run)(:| \d| (on|at|by|from|date|time)\b)|` +
		`(opening|closing|ending) balance\b|end of (report|file|data|statement)\b|page \d+\s*($|of |/)|` +
		`copyright (\d|\(c\)|©)|confidential\s*($|[-–:.])|©|sep=|[*#]+ |\(?\d+ (rows?|records?)\b)`)
	keyName     = regexp.MustCompile(`(?i)(^|[ _])(id|nr\.?|rank|code)$`)
	columnNames = strings.Fields(`id no number code sku name title description type category status date day month year time email e-mail phone address
		city town region country account customer company owner product item order campaign amount price cost revenue value qty quantity units count
		team office department surname note notes memo comment comments`)
	// unitName matches anything in brackets, anything with a sign that only units have, and the common units.
	unitName = regexp.MustCompile(`^([(\[].*[)\]]|[^1-9]{0,8}[%°µμ²³‰\p{Sc}][^1-9]{0,8}|(in )?(` +
		`[kcmdnMGT]?(m[23]?|g|l|L|s|t|W|Wh|V|A|Ah|J|N|Nm|Hz|B|bar|cal|mol|Pa)|hPa|[hdCFK]|min|in|ft|mi|lbs?|oz|gal|psi|rpm|[mk]ph|kn|pp[mb]|dB|ha|deg ?[CF]?|UTC|` +
		`USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|` +
		`(?i:units?|einheit|volts?|inch(es)?|шт|руб|個|円|pcs|pieces|each|count|percent|years?|months?|days?|h(ou)?rs?|minutes?|sec(ond)?s?|(met|lit)(er|re)s|(kilo)?grams|text|dollars|euros?|stück|[ymdhs]{2,4}([-/.: ][ymdhs]{2,4})+)` +
		`)\.?(/\pL{1,4}\d?)?)$`)

	// totalNames may also be a company's or a category's, which reportNames never are.
	totalNames = strings.Fields(`total sum overall gesamt insgesamt totale totales totaux somme totaal totalt suma summa razem celkem
		yhteensä összesen итого всего toplam jumlah 計`)
	reportNames = []string{
		"totals", "grand total", "grand totals", "subtotal", "subtotals", "sub-total", "sub total", "total général", "total general", "total geral",
		"summe", "gesamtsumme", "gesamtergebnis", "zwischensumme", "sous-total", "genel toplam", "gesamtbetrag", "eindtotaal", "общий итог",
	}
	// Chinese, Japanese and Korean write their signs without spaces around them.
	totalSigns     = []string{"合計", "総計", "小計", "集計", "合计", "总计", "小计", "합계"}
	allTotalNames  = slices.Concat(totalNames, reportNames, totalSigns)
	statisticNames = []string{"average", "avg", "mean", "median", "count", "min", "minimum", "max", "maximum", "sd", "std", "stdev"}
)

// isLabel reports a text that starts or ends with a word for totals, as "Total sales" does, and also "Total Energies".
func isLabel(text string) bool {
	if !mayBeLabel(text) {
		return false
	}
	text = strings.ToLower(strings.Trim(text, " *:"))
	starts := func(word string) bool {
		rest, found := strings.CutPrefix(text, word)
		next, _ := utf8.DecodeRuneInString(rest)
		return found && !unicode.IsLetter(next) && next != '-'
	}
	hasSign := slices.ContainsFunc(totalSigns, func(sign string) bool { return strings.Contains(text, sign) })
	return hasSign || text == "all" || strings.HasSuffix(text, " total") || strings.HasSuffix(text, " subtotal") || slices.ContainsFunc(allTotalNames, starts)
}

// isPlainLabel tells "Total" and "Total sales" from a longer name, which has capitals, and from "All".
func isPlainLabel(label string) bool {
	label = strings.Trim(label, " *")
	_, rest, _ := strings.Cut(label, " ")
	return rest == strings.ToLower(rest) && !strings.EqualFold(label, "all") || isColumnName(rest)
}

// isReportLabel reports "Grand total", "Total: Search" or "Total (2 items)", which only reports write.
func isReportLabel(label string) bool {
	label = strings.ToLower(strings.Trim(label, " *"))
	name := label
	for _, qualifier := range []string{":", "(", " - "} {
		name, _, _ = strings.Cut(name, qualifier)
	}
	name = strings.TrimSpace(name)
	return name != label && slices.Contains(totalNames, name) || slices.Contains(reportNames, name) || strings.HasSuffix(name, " subtotal")
}

func (r sampleRow) isLabelled() bool { return r.label >= 0 && r.hasNumber() }

func (r sampleRow) isStatistic() bool {
	return r.hasNumber() && slices.Contains(statisticNames, strings.ToLower(strings.TrimSuffix(r.firstText(), ":")))
}

// isColumnName reports a word that is usual in headers, alone or after another, as in order_date.
func isColumnName(text string) bool {
	if len(text) > longestLabel {
		return false
	}
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(text), "_", " "))
	return len(words) > 0 && len(words) <= 2 && slices.Contains(columnNames, words[len(words)-1])
}

// namedShare returns which part of a row's values are usual in headers.
func (r sampleRow) namedShare() float64 {
	named := map[string]bool{}
	for _, text := range r.texts {
		if isColumnName(text) {
			named[strings.ToLower(text)] = true
		}
	}
	return float64(len(named)) / float64(r.filled)
}

// readsAsHeading reports a line of text, or a heading's label with its value.
func (r sampleRow) readsAsHeading() bool {
	mayBeHeader := r.hasOnlyWords() && (r.filled > 2 || r.namedShare() == 1)
	return r.isText() || !mayBeHeader && (headingLabel.MatchString(r.firstText()) || footerPhrase.MatchString(r.firstText()))
}

// isUnit passes over words such as Day and Count, which name columns too.
func isUnit(text string) bool {
	return unitName.MatchString(strings.TrimSpace(text)) && !isColumnName(text)
}
