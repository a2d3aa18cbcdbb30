package table

import (
	"regexp"
	"strings"
)

// How the rows that are not data are worded. Data may be worded so too, so this alone never leaves a row out.
var (
	headingLabel = regexp.MustCompile(`(?i)^((\pL+ )?(report|account|statement|bank|customer|card)( (name|number|no\.?|id|type|holder|period|date))?|title|iban|holder|currency|` +
		`period|date range|from|to|(\pL+ )?balance( (on|as) .*)?|total \pL+|credits|debits|deposits|withdrawals|konto\pL*|von|bis|zeitraum|währung)$`)
	footerPhrase = regexp.MustCompile(`(?i)^(` +
		`(data )?(sources?|(foot)?notes?|signature|quelle|stand|fuente|fonte|disclaimer|filters?|applied filters|totals?|records?|rows?|count)\s*:|` +
		`(report |data |last )?(generated|exported|printed|created|downloaded|extracted|updated|prepared|run)(:| \d| (on|at|by|from|date|time)\b)|` +
		`(opening|closing|ending) balance\b|thank you($| for|[!.])|(rows|records)$|end of \pL+$|page \d+\s*($|of |/)|` +
		`copyright (\d|\(c\)|©)|confidential\s*($|[-–:.])|©|sep=|\[[a-z]\]|[*#]+ |\*\*\pL|\(?\d+ (rows?|records?)\b)`)
	rulePattern = regexp.MustCompile(`^[-=+:|* ]*(---|====|\*{4})[-=+:|* ]*$`)
	// roughAmount matches a value that is no plain number, such as "< 10%", $1.2M or $8/user.
	roughAmount = regexp.MustCompile(`^[<>≤≥~] ?\p{Sc}?\d|^\p{Sc} ?[1-9]`)
	keyName     = regexp.MustCompile(`(?i)(^|[ _])(id|nr\.?|rank|code)$`)
	// columnName matches a word that is usual in headers, alone or after another, as in order_date.
	columnName = regexp.MustCompile(`(?i)^ *([^ _]+[ _])?(id|no|number|code|sku|name|title|description|type|category|status|date|day|month|year|time|e-?mail|phone|` +
		`address|city|town|region|country|account|customer|company|owner|product|item|order|campaign|amount|price|cost|revenue|value|qty|quantity|units|count|` +
		`team|role|payee|office|department|surname|notes?|memo|comments?) *$`)
	// unitName matches anything in brackets, anything with a sign that only units have, and the common units.
	unitName = regexp.MustCompile(`^([(\[].*[)\]]|[^1-9]{0,8}[%°µμ²³‰\p{Sc}][^1-9]{0,8}|(in )?(` +
		`[kcmdnuMGT]?(m[23]?|g|l|L|s|t|W|Wh|V|A|Ah|J|N|Nm|Hz|B|bar|cal|mol|Pa)|hPa|[hdCFK]|min|in|ft|mi|lbs?|oz|gal|psi|rpm|[mk]ph|kn|pp[mb]|dB|ha|deg ?[CF]?|UTC|` +
		`USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|` +
		`(?i:units?|einheit|volts?|inch(es)?|шт|руб|個|円|pcs|pieces|each|count|persons|anzahl|percent|years?|months?|days?|h(ou)?rs?|minutes?|sec(ond)?s?|(met|lit)(er|re)s|(kilo)?grams|ton(ne)?s|text|dollars|euros?|stück|[ymdhs]{2,4}([-/.: ][ymdhs]{2,4})+)` +
		`)\.?(/\pL{1,4}\d?)?)$`)

	// reportLabel matches "Grand total", "Total: Search" or "Total (2 items)", which no company or category is called.
	reportLabel = regexp.MustCompile(`(?i)[:(]| - |totals|(grand|sub|sous)[- ]?total|total g[eé]\pL+l$|summe|gesamt\pL|[合総小集总][計计]`)
	labelStart  = regexp.MustCompile(`^((?i:` + totalNames + `)($|[^\pL-])|(?i:all)($| \p{Ll})|[合総小集总][計计])`)
	// Chinese and Japanese write their signs without spaces around them.
	labelEnding = regexp.MustCompile(`( (?i:(sub)?totals?|ergebnis|итог|toplam)|[合総小集总][計计]|합계)$`)
	meanLabel   = regexp.MustCompile(`(?i)^(average|avg|mean)$`)
	// longerName tells "Total Energies", which has capitals, from "Total sales".
	longerName = regexp.MustCompile(`^ *\pL+ .*\p{Lu}|^(?i:all)\b`)
)

const totalNames = `total|totals|grand totals|subtotal|subtotals|sub-total|sum|summary|overall|average|avg|mean|result|gesamt|insgesamt|summe|gesamtsumme|ergebnis|` +
	`gesamtergebnis|zwischensumme|gesamtbetrag|totale|totales|totaux|somme|sous-total|totaal|eindtotaal|totalt|i alt|suma|summa|razem|celkem|` +
	`yhteensä|összesen|итог|итого|всего|разом|σύνολο|tổng cộng|รวม|الإجمالي|المجموع|סה״כ|कुल|toplam|jumlah|計|合計|総計|小計|集計|合计|总计|小计|합계`

func (r sampleRow) isLabelled() bool { return r.label >= 0 && r.hasNumber() }

func (r sampleRow) hasHeadingLabel() bool { return headingLabel.MatchString(r.firstText()) }

// isRule reports a line such as ---+---, which programs draw in tables.
func (r sampleRow) isRule() bool {
	return strings.ContainsAny(r.firstText(), "-=*") && rulePattern.MatchString(r.text())
}

// namedShare returns which part of a row's values are usual in headers.
func (r sampleRow) namedShare() float64 {
	return float64(countOf(r.texts, columnName.MatchString)) / float64(r.filled)
}
