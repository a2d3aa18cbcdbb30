package table

import (
	"slices"
	"strings"
)

const maxTitleRows = 30

// titles counts the rows above the table.
func (s sample) titles() int {
	n := s.comments()
	if title := s[n:].titleOfOneColumn(); title > 0 {
		return n + title
	}
	n += s[n:].loneTitles()
	return n + s[n:].detailRows()
}

// comments counts the leading rows that start with #, unless they are as wide as the
// table and so may be its header or its data.
func (s sample) comments() int {
	marked := slices.IndexFunc(s, func(r sampleRow) bool { return !r.isMarked() })
	width := s[max(marked, 0):].width()
	n := slices.IndexFunc(s, func(r sampleRow) bool {
		sentence := r.startsAsComment() || width > 1 && len(r.texts) > 1 && strings.HasPrefix(r.texts[1], " ")
		remark := r.filled == 1 && width > 1 || sentence && strings.Contains(r.texts[0], ": ")
		return !r.isMarked() || len(r.Cells) == width && !remark
	})
	if n < 0 {
		return 0
	}
	// A comment's commas may make it as wide as the table, but the header is below the last comment.
	for at := n; at < marked && s[at].startsAsComment(); at++ {
		if len(s[at].Cells) < width {
			n = at + 1
		}
	}
	return n
}

func (r sampleRow) isMarked() bool { return strings.HasPrefix(r.texts[0], "#") }

// startsAsComment tells "# note" and "## note" from "#1001" and "#fff".
func (r sampleRow) startsAsComment() bool {
	return r.isMarked() && strings.HasPrefix(strings.TrimLeft(r.texts[0], "#")+" ", " ")
}

// titleOfOneColumn counts a title and an empty row above a named column of numbers or dates.
func (s sample) titleOfOneColumn() int {
	n := 1 + slices.IndexFunc(s[1:], func(r sampleRow) bool { return r.filled > 0 })
	if n > 0 && s.width() == 1 && s[n].Line > s[0].Line+1 && s[n:].contrasts() {
		return n
	}
	return 0
}

// loneTitles counts leading rows of one cell, above a wider table.
func (s sample) loneTitles() int {
	n := slices.IndexFunc(s, func(r sampleRow) bool { return r.filled > 1 })
	if n < 1 || n >= maxTitleRows {
		return 0
	}
	last, next := s[n-1], s[n]
	// One column whose values hold the delimiter, or a header such as ",name", is no title.
	if len(next.Cells) < s[n:].width() && !s[n:].couldBeHeader() && s[n:].detailRows() == 0 || next.extent < len(last.Cells) && last.class(0) == empty {
		return 0
	}
	if next.Line > last.Line+1 && s[n:].width() > 1 || s[n:].detailRows() > 0 {
		return n
	}
	if next.filled == 2 && (last.class(0) == empty || strings.HasPrefix(next.texts[1], " ")) || s[n:].width() == 1 {
		return 0
	}
	// Several lone cells above rows of words may be a list, in which some rows say more.
	list := n > 1 && !s[n:].contrasts() && (next.filled == 2 || slices.ContainsFunc(s[n:], func(r sampleRow) bool { return r.filled == 1 }))
	if s[n:].couldBeHeader() && !list || len(last.Cells) == 1 && next.filled > 2 && s[n:].contrasts() {
		return n
	}
	return 0
}

// detailRows counts sparse rows, such as "Exported:,today" or group names,
// above a full row of names.
func (s sample) detailRows() int {
	for n := 1; n < min(len(s)-1, maxTitleRows); n++ {
		header, table := s[n], s[n:]
		widest := slices.MaxFunc(table, func(a, b sampleRow) int { return a.filled - b.filled }).filled
		if header.filled < widest || !table.couldBeHeader() {
			continue
		}
		if slices.ContainsFunc(s[:n], func(r sampleRow) bool { return r.filled >= header.filled }) {
			return 0
		}
		apart, sparse := header.Line > s[n-1].Line+1, s[0].filled*2 <= header.filled
		if apart && (sparse || table.contrasts()) || n == 1 && sparse && table.contrasts() {
			return n
		}
		return 0
	}
	return 0
}

// couldBeHeader reports whether the first row has no value that is like those below it.
func (s sample) couldBeHeader() bool {
	for column, class := range s[0].classes {
		if class > word && !s.differs(column) {
			return false
		}
	}
	return true
}

// contrasts reports whether a column of numbers or dates starts with something else.
func (s sample) contrasts() bool {
	for column := range s[0].classes {
		if s[1:].class(column) > word && s.differs(column) {
			return true
		}
	}
	return false
}

func (s sample) differs(column int) bool {
	top, below := s[0].class(column), s[1:].class(column)
	switch top {
	case word:
		return below != word && !isNullMarker(s[0].texts[column])
	case year:
		return below != year && (s[0].class(column-min(column, 1)) == year && column > 0 || s[0].class(column+1) == year)
	case date:
		return below == number || below == year
	default:
		return false
	}
}

func isNullMarker(text string) bool {
	return slices.Contains([]string{"null", "na", "n/a", "nan", "none", "-", `\n`}, strings.ToLower(strings.TrimSpace(text)))
}

// hasHeader assumes a header unless the first row has numbers or dates like those below it.
func (s sample) hasHeader() bool {
	if s.couldBeHeader() || s.contrasts() && s[0].class(0) <= word {
		return true
	}
	for column, class := range s[0].classes {
		if class > word && (len(s) == 1 || s[1:].class(column) > word) {
			return false
		}
	}
	return true
}
