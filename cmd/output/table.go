package output

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"sluice/db/record"
)

func (p *Printer) texts(b *record.Batch, row int) []string {
	texts := make([]string, len(b.Vectors))
	for i, value := range b.Row(row) {
		texts[i] = value.Text
		if value.Kind == record.Null {
			texts[i] = p.style.Null
		}
	}
	return texts
}

func (p *Printer) hold(b *record.Batch, row int) { p.held = append(p.held, p.texts(b, row)) }

func (p *Printer) appendVertical(b *record.Batch, row int) {
	p.buffer = fmt.Appendf(p.buffer, "*************************** %d. row ***************************\n", p.count)
	for i, text := range p.texts(b, row) {
		p.buffer = fmt.Appendf(p.buffer, "%s: %s\n", oneLine(p.titles[i]), Printable(text))
	}
}

func (p *Printer) appendTable() {
	if len(p.held) > 0 {
		p.appendRuled(append([][]string{slices.Clone(p.titles)}, p.held...))
	}
	if p.count == 1 {
		p.buffer = append(p.buffer, "1 row in set\n"...)
	} else {
		p.buffer = fmt.Appendf(p.buffer, "%d rows in set\n", p.count)
	}
}

func (p *Printer) appendRuled(lines [][]string) {
	widths := make([]int, len(p.titles))
	for _, line := range lines {
		for i := range line {
			line[i] = oneLine(line[i])
			widths[i] = max(widths[i], displayWidth(line[i]))
		}
	}
	rule := "+"
	for _, w := range widths {
		rule += strings.Repeat("-", w+2) + "+"
	}
	for n, line := range lines {
		if n <= 1 {
			p.buffer = fmt.Appendln(p.buffer, rule)
		}
		for i, text := range line {
			p.buffer = fmt.Append(p.buffer, "| ", text, strings.Repeat(" ", widths[i]-displayWidth(text)+1))
		}
		p.buffer = append(p.buffer, "|\n"...)
	}
	p.buffer = fmt.Appendln(p.buffer, rule)
}

var lineBreaks = strings.NewReplacer("\r", `\r`, "\n", `\n`, "\t", `\t`)

func oneLine(text string) string { return Printable(lineBreaks.Replace(text)) }

func displayWidth(text string) (cells int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}
