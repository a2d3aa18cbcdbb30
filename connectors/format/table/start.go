package table

import "slices"

const maxTitleRows = 60

// start counts the rows above the table. The table is a block of rows that
// agree with each other and not with the rows above. If those are a table
// themselves, they are the first of two.
func (s sample) start() int {
	start := 0
	for next := 1; next < min(len(s), maxTitleRows); next++ {
		above, block := s[start:next], s[next:].block()
		if !block.standsApartFrom(above) {
			continue
		}
		if above.block().isTableAbove(block) {
			break
		}
		start = next
	}
	return start
}

// standsApartFrom reports whether a block is a table to which none of the rows above belongs.
func (s sample) standsApartFrom(above sample) bool {
	first, onlyText := s[0], above.all(sampleRow.isText)
	switch {
	case first.filled < 2:
		return first.Apart && onlyText && above.all(sampleRow.hasOnlyWords) && s.contrasts() && s[1:].extent() == first.extent
	case slices.ContainsFunc(above, s.couldInclude) || !s.agrees():
		return false
	case !s.couldBeHeader():
		return onlyText && (first.Apart || above.all(sampleRow.isComment))
	case s.contrasts():
		return true
	case first.Apart:
		return onlyText || len(s) > 1 && s[1:].extent() == first.extent
	}
	// Neither a blank row nor the values set these words apart, so they may go on a list whose first rows say less.
	couldNameIt := func(r sampleRow) bool { return r.hasOnlyWords() && r.filled*2 > first.filled && !r.isText() }
	return !first.isText() && !slices.ContainsFunc(above, couldNameIt) &&
		above.all(func(r sampleRow) bool { return r.filled < first.filled }) &&
		(first.filled > 2 || len(above) == 1 || above.all(sampleRow.isComment))
}

// agrees reports whether the first row has the width of most rows below it.
func (s sample) agrees() bool {
	first, below := s[0], slices.DeleteFunc(slices.Clone(s[1:]), sampleRow.isRule)
	if len(below) == 0 || len(below[0].Cells) == len(first.Cells) && below[0].extent == first.extent {
		return true
	}
	// A sheet does not store a row's empty last cells.
	cutShort := first.Source != nil && below.width() < first.extent
	return !cutShort && below.extent() <= max(len(first.Cells), first.extent+1)
}

// couldInclude reports whether a row above a block could be its header, or one of its rows.
func (s sample) couldInclude(row sampleRow) bool {
	first := s[0]
	// A header of two rows has a name in the first for a column that the second leaves blank.
	if !first.Apart && !row.isText() && row.hasOnlyWords() && len(row.Cells) <= len(first.Cells) && row.indent < first.indent {
		return true
	}
	if row.extent < first.extent || row.filled < first.filled-1 || row.filled > 1 && row.isText() {
		return false
	}
	if !first.Apart || !s.contrasts() {
		return true
	}
	if row.Source != nil && len(row.Cells) != len(first.Cells) {
		return false
	}
	for column, class := range row.classes {
		if class.isTyped() && s[1:].class(column) == word {
			return false
		}
	}
	return true
}

// isTableAbove tells a table from the labels and values that reports put above theirs.
func (s sample) isTableAbove(next sample) bool {
	header, rows := s[0], s[1:]
	switch {
	case len(rows) == 0 || header.isText() || !s.couldBeHeader() || !s.agrees() || rows.all(sampleRow.isText):
		return false
	case header.filled >= next[0].filled:
		return true
	case header.filled > 2:
		return len(rows) > 1
	}
	// Two columns are labels and values, unless they have two of these three signs.
	signs := count(
		rows.all(func(r sampleRow) bool { return r.class(header.extent - 1).isNumber() }),
		len(rows) >= len(next)-1,
		len(rows) >= 8)
	return len(rows) > 1 && header.extent-header.indent == 2 && signs >= 2
}

// laterHeader returns the place of a row that names the columns below it, if the rows above it have words where those have dates or numbers.
func (s sample) laterHeader() (at int, found bool) {
	for at := 2; at < min(len(s)-1, maxTitleRows); at++ {
		row, below := s[at], s[at+1:]
		if !row.hasOnlyWords() || row.filled < s[0].filled || !s[at:].contrasts() {
			continue
		}
		unlike := func(above sampleRow) bool {
			for column, class := range above.classes {
				if class == word && below.class(column).isTyped() || class.isTyped() && below.class(column) == word {
					return true
				}
			}
			return false
		}
		return at, s[1:at].all(unlike) && !slices.Equal(row.texts, s[0].texts)
	}
	return 0, false
}

func count(signs ...bool) (n int) {
	for _, sign := range signs {
		if sign {
			n++
		}
	}
	return n
}
