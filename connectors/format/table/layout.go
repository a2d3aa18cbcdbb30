package table

import (
	"cmp"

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
	// Reopen starts another reading of the same table, to add up its rows.
	Reopen func() (*Reader, error)
}

// These bound the rows that show where the table starts, and what its data looks like.
const sampleRows, sampleBytes = 100, 1 << 20

// Open reads the first rows and settles where the table starts.
func Open(rows Rows, layout Layout, notes *note.List) (*Reader, error) {
	r := &Reader{rows: rows, layout: layout, notes: notes, Header: true, skipped: layout.Skipped, seen: map[aside]*sighting{}}
	s, err := r.peek(sampleRows)
	if err != nil || len(s) == 0 {
		return r, err
	}
	r.spacedOut = len(s) > 2 && all(s[1:], func(row sampleRow) bool { return row.Apart })
	for i := range s {
		s[i].Apart = s[i].Apart && !r.spacedOut
	}
	if layout.FindTitles {
		s = r.skipTitles(s)
	}
	r.pending = s
	if r.Header = r.findHeader(s); r.Header {
		r.header, r.above, r.pending = newHeader(s), headerAgain, s[1:]
	}
	if flaw := r.header.Flaw; flaw != nil {
		return nil, fault.New(fault.Invalid, "the header on line %d is malformed: %s", s[0].Line, flaw.Text).WithRemedy(flaw.Remedies...)
	}
	r.nameColumns()
	r.findFirstRows()
	r.showColumns()
	if len(r.shown) > record.MaxColumns {
		return nil, TooWide(s[0].Line)
	}
	r.study()
	return r, nil
}

// Titled reports whether rows above the table were recognised and left out.
func (r *Reader) Titled() bool { return len(r.titles) > 0 }

func (r *Reader) nameColumns() {
	// Rows may end in a delimiter where the header does not.
	r.most = usual(r.pending, func(row sampleRow) int { return len(row.Cells) })
	r.names, r.least = r.header.texts, r.header.extent
	switch declared := r.layout.Width; {
	case !r.Header:
		r.least = cmp.Or(declared, r.most)
	case declared > len(r.names) && r.most == declared:
		// The skipped line is no header of these columns.
		r.least = declared
	}
	r.widen(r.least)
}

// findFirstRows collects the rows that show what the data looks like, up to where a footer, a page or another table may start.
func (r *Reader) findFirstRows() {
	for i, row := range r.pending {
		if i > 0 && row.Apart && row.hasOnlyWords() || r.header.isRow(row) {
			break
		}
		if row.isLabelled() {
			r.labelled = append(r.labelled, row)
		} else if r.fits(row) {
			r.first = append(r.first, row)
		}
	}
}

// showColumns hides the unnamed columns at the table's edges that hold nothing.
func (r *Reader) showColumns() {
	first, last := r.least, r.least
	if r.Header {
		first = r.header.indent
	} else if r.layout.Width == 0 {
		last = 0
	}
	for _, row := range r.first {
		first, last = min(first, row.indent), max(last, row.extent)
	}
	// Only a sheet or a header shows that a first column is a margin.
	if count(r.layout.Sheet, r.Header, r.layout.Width == 0) < 2 {
		first = 0
	}
	r.hidden = nil
	for column := range r.names {
		if column >= first && column < last {
			r.shown = append(r.shown, column)
		} else {
			r.hidden = append(r.hidden, column)
		}
	}
}

// study learns what each column holds. Units above the first rows and a footer below them are no evidence of that.
func (r *Reader) study() {
	if len(r.first) > 1 && r.first.contrasts() {
		r.first = r.first[1:]
	}
	values := r.first.without(func(row sampleRow) bool { return len(r.shown) > 1 && row.isText() })
	for i, name := range r.names {
		r.typical.classes = append(r.typical.classes, values.class(i))
		r.summed = append(r.summed, r.typical.class(i) != word && (i > 0 || !keyName.MatchString(name)))
	}
	isFooter := func(row sampleRow) bool {
		return r.isWordedAsFooter(row) || row.class(row.indent) == word && r.startsAmongValues(row)
	}
	for least := max(1, len(r.first)-tailRows); len(r.first) > least && isFooter(r.first[len(r.first)-1]); {
		r.first = r.first[:len(r.first)-1]
	}
	r.sumFirstRows()
}
