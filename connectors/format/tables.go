package format

import (
	"cmp"
	"slices"
	"strings"

	"sluice/connectors/format/delimited"
	"sluice/connectors/format/note"
	"sluice/connectors/format/table"
	"sluice/connectors/format/text"
	"sluice/db/fault"
)

var impliedDelimiters = map[string]string{TSV: "\t"}

func (r *Reader) openDelimited(window *text.Window) (parser, error) {
	r.settings.Type = cmp.Or(r.settings.Type, CSV)
	layout := r.tableLayout()
	hint := delimited.Hint(window)
	if hint != "" && layout.HeaderLine == 1 {
		layout.HeaderLine++
	}
	var err error
	if layout.Skipped, err = delimited.SkipLines(window, layout.SkipLines); err != nil {
		return nil, err
	}
	dialect, err := r.settleDialect(window, hint)
	if err != nil {
		return nil, err
	}
	layout.Null = r.settings.NullString
	return r.openTable(&delimited.Unwrapper{
		Scanner: delimited.NewScanner(window, dialect), Notes: &r.notes, Null: layout.Null,
		Guards: r.settings.TextGuards != delimited.Keep, AskOfBackslashes: r.settings.BackslashEscapes == "" && dialect.Delimiter == "\t",
	}, layout)
}

// settleDialect guesses what the settings leave open, and saves what the file gave evidence of.
func (r *Reader) settleDialect(window *text.Window, hint string) (delimited.Dialect, error) {
	s := &r.settings
	d := delimited.Dialect{Quote: markByte(s.Quote, '"'), Escape: markByte(s.Escape, 0), Comment: s.CommentLineMarker}
	d.Backslashes = s.BackslashEscapes == delimited.Decode
	if d.Backslashes && s.Quote == nil {
		d.Quote = 0 // a dump quotes nothing
	}
	given := cmp.Or(s.Delimiter, impliedDelimiters[s.Type])
	d.Delimiter = cmp.Or(hint, mark(given))
	switch {
	case given == "" && hint == "":
		found := delimited.GuessDelimiter(window, d)
		d.Delimiter = cmp.Or(found, impliedDelimiters[r.ending()], ",")
		s.Delimiter = found
		if found != "" && found != "," {
			r.notes.Tell("delimiter", "The delimiter is %q.", markName(found))
		} else if found == "" && delimited.SeemsSpaced(window) {
			r.notes.Tell("delimiter", "The file is read as one column.").
				Or("Split it at each space", "space").Or("Split it at two or more spaces", "spaces")
		}
	case hint != "":
		s.Delimiter = cmp.Or(s.Delimiter, hint)
	case d.Delimiter != "" && len(s.Columns) != 1:
		if other := delimited.Rival(window, d); other != "" {
			return d, fault.New(fault.Invalid, "the delimiter is %q, but this file's fields are separated by %q", markName(d.Delimiter), markName(other)).
				WithRemedy(note.Set("Use this file's delimiter", "delimiter", markName(other)), table.OneColumn)
		}
	}

	if s.TrimIfNotQuoted != nil {
		d.Trim = *s.TrimIfNotQuoted
	} else if d.Trim = d.Delimiter != delimited.Aligned && delimited.GuessTrim(window, d); d.Trim {
		s.TrimIfNotQuoted = new(true)
		r.notes.Tell("trim_if_not_quoted", "Spaces around values are dropped.")
	}

	if d.Backslashes {
		return d, nil
	}
	quote, escape := delimited.GuessQuoting(window, d)
	if s.Quote == nil {
		// That quotes are ordinary text is not saved: the next file may use them.
		d.Quote = quote
		if quote != 0 {
			s.Quote = new(string(quote))
		}
		if quote != '"' {
			r.notes.Tell("quote", "Double quotes are ordinary text; the quote is %s.", markName(strings.Trim(string(quote), "\x00")))
		}
	}
	if s.Escape == nil && quote == d.Quote && escape != 0 {
		d.Escape, s.Escape = escape, new(string(escape))
		r.notes.Tell("escape", "Within quotes, %c makes a quote part of the value.", escape)
	}
	return d, nil
}

func markByte(setting *string, unset byte) byte {
	if setting == nil {
		return unset
	}
	return (mark(*setting) + "\x00")[0]
}

// tableLayout returns what the settings say of the table.
func (r *Reader) tableLayout() table.Layout {
	s := r.settings.WithoutHeaderCount()
	names := make([]string, len(s.Columns))
	for i, column := range s.Columns {
		names[i] = plainName(column.Name)
	}
	bindings := s.bindings()
	layout := table.Layout{
		Header: s.Header, AllowShort: s.AllowOptionalColumns, AllowLong: s.AllowExtraColumns,
		Width: len(names), Declares: func(name string) bool { return slices.Contains(names, plainName(name)) },
		Choice: func(option string) string { return bindings[option].get() }, Reopen: r.reopenTable,
	}
	if s.SkipLines != nil {
		layout.SkipLines = int64(*s.SkipLines)
	}
	headed := s.Header == nil || *s.Header
	layout.FindTitles = headed && s.SkipLines == nil
	if r.settings.SkipHeaderLines != nil && headed {
		// With columns the count is exact. Without, names must come from somewhere below.
		layout.FindTitles, layout.HeaderLine, layout.Header = len(names) == 0, layout.SkipLines+1, r.settings.Header
	}
	return layout
}

func (r *Reader) openTable(rows table.Rows, layout table.Layout) (parser, error) {
	t, err := table.Open(rows, layout, &r.notes)
	if err != nil {
		return nil, err
	}
	r.table = t
	// The number of title lines is not saved: were the next file to have fewer, rows would be lost.
	switch s := &r.settings; {
	case s.Header != nil || len(t.Fields()) == 0 || t.Titled() && !t.Header:
	case s.SkipHeaderLines != nil:
		if !t.Header && *s.SkipHeaderLines > 0 {
			s.Header = new(false)
		}
	case t.Titled() || s.SkipLines != nil || len(s.Columns) > 0:
		s.Header = &t.Header
	case t.Header:
		s.SkipHeaderLines = new(1)
	default:
		s.SkipHeaderLines = new(0)
	}
	return t, nil
}

// reopenTable reads the file's table again from its start, until the reader is closed.
func (r *Reader) reopenTable() (*table.Reader, error) {
	again, err := Open(r.file, r.given)
	if err != nil {
		return nil, err
	}
	r.reopened = append(r.reopened, again)
	if again.table == nil {
		return nil, fault.New(fault.Conflict, "the file changed while it was being read")
	}
	return again.table, nil
}
