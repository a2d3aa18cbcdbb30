package table

import (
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
	// Reopen starts another reading of the same table, to add up its rows.
	Reopen func() (*Reader, error)
}

// These bound the rows that show where the table starts, and what its data looks like.
const sampleRows, sampleBytes = 100, 1 << 20

// Open reads the first rows and settles where the table starts.
func Open(rows Rows, layout Layout, notes *note.List) (*Reader, error) {
	r := &Reader{rows: rows, layout: layout, notes: notes, Header: true, skipped: layout.Skipped, seen: map[aside]*sighting{}}
	var s sample
	for size := 0; len(s) < sampleRows && (size < sampleBytes || len(s) < 2); size += s[len(s)-1].size {
		more, err := r.peek(len(s) + 1)
		if err != nil || len(more) == 0 {
			return r, err
		}
		if len(more) == len(s) {
			break
		}
		s = more
	}
	// A blank row says nothing if there is one above every row.
	r.spacedOut = len(s) > 2 && s[1:].all(sampleRow.isApart)
	for i := range s {
		s[i].Apart = s[i].Apart && !r.spacedOut
	}
	var start, rival int
	if layout.FindTitles {
		start, rival = s.start()
	}
	r.titles, s = s[:start], s[start:]
	r.skipped += int64(len(r.titles))
	if r.Titled() {
		notes.Tell("skip_lines", "The table starts on line %d; what is above it (%.40q) is left out.", s[0].Line, r.titles[0].text()).
			Or("Start the table elsewhere", "")
	}
	r.Header = r.findHeader(s)
	if r.Header && s[0].Flaw != nil {
		return nil, fault.New(fault.Invalid, "the header on line %d is malformed: %s", s[0].Line, s[0].Flaw.Text).WithRemedy(s[0].Flaw.Remedies...)
	}
	r.findColumns(s)
	if len(r.shown) > record.MaxColumns {
		return nil, TooWide(s[0].Line)
	}
	if r.Header {
		r.header, r.above = newHeader(s), headerAgain
	}
	if rival > 0 && !layout.AllowLong && layout.Width == 0 {
		r.askWhereItStarts(s[0], s[rival-start])
	}
	r.study(r.pending)
	if r.mark = r.findMark(); r.mark != nil {
		for i, row := range r.pending {
			r.pending[i] = r.mark.marked(row)
		}
		r.study(r.pending)
	}
	return r, nil
}

// Titled reports whether rows above the table were recognised and left out.
func (r *Reader) Titled() bool { return len(r.titles) > 0 }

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
	// Months, years and sizes name columns too.
	switch count(s[0].counts(), isColumnName(s[0].texts[0])) {
	case 2:
		return true
	case 1:
		r.notes.Ask("header", "Line %d (%.40q) may be data, or may name the columns. Which is it?", s[0].Line, s[0].text()).
			Or("Take it for their names", "true").Or("Load it as data", "false")
		return true
	}
	r.notes.Tell("header", "Line %d looks like data, so the columns are named c0, c1 and so on.", s[0].Line).Or("Take it for their names", "true")
	return false
}

// findColumns names the columns, and hides the unnamed ones at the table's edges that hold nothing.
func (r *Reader) findColumns(s sample) {
	declared := r.layout.Width
	r.pending = s
	switch {
	case r.Header:
		r.pending = s[1:]
		r.names, r.least = s[0].texts, s[0].extent
		if declared > len(r.names) && r.pending.width() == declared {
			// The skipped line is no header of these columns.
			r.names = append(r.names, make([]string, declared-len(r.names))...)
			r.least = declared
		}
	case declared > 0:
		r.widen(declared)
		r.least = declared
	default:
		r.widen(s.width())
		r.least = len(r.names)
	}
	// Rows may end in a delimiter where the header does not.
	r.most = r.pending.width()

	// A label beside a row of totals, a title that comes again or a remark makes no column.
	filling := s.without(func(row sampleRow) bool {
		misfits := !r.layout.Sheet && (row.extent > len(r.names) || len(row.Cells) < r.least)
		return misfits || row.Line != s[0].Line && (row.isLabelled() || r.repeatsTitle(row))
	})
	first, last := 0, 0
	if r.Header || declared > 0 {
		last = r.least
	}
	for _, row := range filling {
		last = max(last, min(row.extent, len(r.names)))
	}
	hidesMargin := r.layout.Sheet && r.Header || (r.layout.Sheet || r.Header) && declared == 0
	for hidesMargin && first < last && filling.all(func(row sampleRow) bool { return row.indent > first }) {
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
}

// study learns what the table's data looks like, from its first rows.
func (r *Reader) study(rows sample) {
	r.first, r.typical, r.summed = nil, sampleRow{}, nil
	for i, row := range rows {
		if i > 0 && row.Apart && row.hasOnlyWords() || r.header.isRow(row) {
			break // A footer, a page or another table may start here.
		}
		heads := i < 2 && row.hasOnlyWords() && (row.isRule() || rows[i:].contrasts())
		if r.fits(row) && !row.isLabelled() && !heads {
			r.first = append(r.first, row)
		}
	}
	full := r.first.without(func(row sampleRow) bool { return len(r.shown) > 1 && row.filled == 1 })
	for column, name := range r.names {
		usual := full.class(column)
		r.typical.classes = append(r.typical.classes, usual)
		r.summed = append(r.summed, (usual.isNumber() || usual == empty) && !keyName.MatchString(name))
	}
	for least := max(1, len(r.first)-endingRows); len(r.first) > least && r.mayEnd(r.first[len(r.first)-1]); {
		r.first = r.first[:len(r.first)-1]
	}
	r.sparse = slices.ContainsFunc(r.first, r.isRemark)
}
