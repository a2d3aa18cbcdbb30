package table

import (
	"fmt"
	"slices"

	"sluice/connectors/format/note"
	"sluice/db/fault"
	"sluice/db/record"
)

// Layout is what is known about a table; the rest is guessed.
type Layout struct {
	// SkipLines is the last line above the table, and Skipped counts the rows there that the source has passed.
	SkipLines, Skipped int64
	// FindTitles looks for rows above the table.
	FindTitles bool
	Header     *bool
	// HeaderLine is a line that is known not to be data, or 0.
	HeaderLine int64
	// Width is the number of declared columns, and Declares tells their names.
	Width    int
	Declares func(name string) bool
	// Sheet says that a row's empty last cells are not stored.
	Sheet                 bool
	AllowShort, AllowLong bool
	Null                  *string
	// Choice returns Keep, Skip or "" for the option on a kind of row that is not data.
	Choice func(option string) string
}

// Open reads the first rows and settles where the table starts.
func Open(rows Rows, layout Layout, notes *note.List) (*Reader, error) {
	s, above, err := readSample(rows, layout.SkipLines)
	if err != nil {
		return nil, err
	}
	r := &Reader{rows: rows, layout: layout, notes: notes, Header: true, seen: map[aside]*sighting{}}
	if len(s) == 0 {
		return r, nil
	}
	r.skipped = layout.Skipped + above
	if layout.FindTitles {
		if n := s.titles(); n > 0 {
			notes.Tell("skip_lines", "The table starts on line %d; what is above it (%.40q) is left out.", s[n].Line, s[0].text()).
				Or("Start the table elsewhere", "")
			r.titles, s, r.Titled, r.skipped = s[:n], s[n:], true, r.skipped+int64(n)
		} else if len(s) > 2 && s[1].Apart && !s[1:].isSpacedOut() && slices.Max(s[1].classes) == word {
			notes.Tell("skip_lines", "Line %d (%.40q) is taken for the header, though a blank line follows it.", s[0].Line, s[0].text()).
				Or("Leave it out as a title", fmt.Sprint(s[1].Line-1))
		} else if wide := slices.IndexFunc(s, func(r sampleRow) bool { return r.filled > 1 }); wide > 1 && wide < maxTitleRows {
			notes.Tell("skip_lines", "Line %d (%.40q) is taken for the header, though line %d has more cells.", s[0].Line, s[0].text(), s[wide].Line).
				Or("Start the table there", fmt.Sprint(s[wide].Line-1))
		}
	}
	r.Header = r.findHeader(s)
	if r.Header && s[0].Flaw != nil {
		return nil, fault.New(fault.Invalid, "the header on line %d is malformed: %s", s[0].Line, s[0].Flaw).WithRemedy(s[0].Flaw.Remedies...)
	}
	r.findColumns(s)
	if r.Header {
		r.header = newHeader(s)
		r.settleTop(s[0])
	}
	r.first, r.subtotal, r.spacedOut = r.pending, r.pending.firstSubtotal(), r.pending.isSpacedOut()
	if len(r.shown) > record.MaxColumns {
		return nil, TooWide(s[0].Line)
	}
	return r, nil
}

func (r *Reader) findHeader(s sample) bool {
	switch layout := r.layout; {
	case s[0].Line == layout.HeaderLine:
		return true
	case layout.Header != nil:
		return *layout.Header
	case layout.Width > 0:
		// Declared columns need no header, so it takes evidence to give up a row.
		named := len(slices.DeleteFunc(slices.Clone(s[0].texts), func(name string) bool { return !layout.Declares(name) }))
		return named*2 >= layout.Width || s.couldBeHeader() && s.contrasts()
	case s.hasHeader():
		return true
	}
	r.notes.Tell("header", "Line %d looks like data, so the columns are named c0, c1 and so on.", s[0].Line).
		Or("Take their names from it", "true")
	return false
}

func (r *Reader) findColumns(s sample) {
	first, last := 0, r.layout.Width
	r.pending = s
	switch {
	case r.Header:
		r.pending = s[1:]
		r.names = s[0].texts
		r.least = s[0].extent
		if r.layout.Width > len(r.names) && r.pending.width() == r.layout.Width {
			// The skipped line is no header of these columns.
			r.names = append(r.names, make([]string, r.layout.Width-len(r.names))...)
			r.least = r.layout.Width
		}
	case last > 0:
		r.widen(last)
		r.least = last
	default:
		r.widen(s.width())
		r.least = len(r.names)
	}
	last = r.least
	if !r.Header && r.layout.Width == 0 {
		last = 0
	}
	for _, row := range s {
		if row.extent <= len(r.names) {
			last = max(last, row.extent)
		}
	}
	wide := slices.DeleteFunc(slices.Clone(s), func(row sampleRow) bool { return len(row.Cells) < r.least && !r.layout.Sheet })
	for (r.layout.Sheet && r.Header || (r.layout.Sheet || r.Header) && r.layout.Width == 0) && first < last && wide.class(first) == empty {
		first++
	}
	r.hidden = nil
	for column := range r.names {
		if column >= first && column < last {
			r.shown = append(r.shown, column)
		} else {
			r.hidden = append(r.hidden, column)
		}
	}
	// Rows may end in a delimiter where the header does not.
	r.most = r.pending.width()
}
