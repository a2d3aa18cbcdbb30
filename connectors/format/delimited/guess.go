package delimited

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"

	"sluice/connectors/format/table"
	"sluice/connectors/format/text"
	"sluice/db/record"
)

const trialRows = 500

// delimiters are those that can be guessed; of two that fit alike, the first is taken.
var delimiters = []string{"\t", ",", ";", "|"}

var hintLine = regexp.MustCompile(`^(?i)"?sep=([^\r\n])"?[,;\t ]*(\r\n|\r|\n|$)`)

// remark matches comments, rules, counts of rows and lines such as "Period: May 1, 2026", which say nothing of the dialect.
var remark = regexp.MustCompile(`^(#( |$)[^\t]*$|[-+=]{4,}$|\(\d+ rows?\)$|\pL[\pL ]{0,30}: [^\t;|"]*$)`)

// Hint consumes a first line such as "sep=;" and returns the delimiter it names.
func Hint(window *text.Window) string {
	found := hintLine.FindSubmatch(window.Bytes())
	if found == nil {
		return ""
	}
	window.Advance(len(found[0]), 1)
	return string(found[1])
}

// fit is how well a dialect reads the start of a file.
type fit struct {
	rows int
	// width is the most common number of fields above one, and regular counts the rows that have it.
	width, regular int
	// named is set if such a row could be a header.
	named bool
	// errors counts misplaced quotes.
	errors                     int
	quoted, escaped, multiline int
	// padded counts the rows with spaces around an unquoted field.
	padded int
	// unsplit counts the rows with a field that another delimiter would split.
	unsplit int
}

func try(window *text.Window, dialect Dialect) fit {
	var (
		f      fit
		b      record.Batch
		row    table.Row
		widths = map[int]int{}
		named  = map[int]bool{}
	)
	s := NewScanner(window.Sample(), dialect)
	for ; f.rows < trialRows; f.rows++ {
		b.Reset()
		if err := s.Next(&b, &row); err != nil {
			if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrShortBuffer) {
				f.errors++
			}
			break
		}
		if remark.Match(row.Source) {
			f.rows--
			continue
		}
		f.escaped += len(s.escaped)
		f.multiline += s.lineEnds
		if isPadded(&b, row, dialect.Quote) {
			f.padded++
		}
		unsplit := slices.ContainsFunc(row.Cells, func(cell record.Cell) bool { return holdsDelimiter(b.Bytes(cell)) })
		if unsplit {
			f.unsplit++
		}
		if n := len(row.Cells); n > 1 && row.Flaw == nil {
			widths[n]++
			if widths[n] == 1 {
				named[n] = !unsplit && row.HasOnlyWords(&b)
			}
			if widths[n] > f.regular {
				f.width, f.regular = n, widths[n]
			}
		}
	}
	f.named, f.quoted = named[f.width], s.quotedFields
	f.errors += s.strayQuotes
	return f
}

// holdsDelimiter passes over the commas of sentences and numbers.
func holdsDelimiter(field []byte) bool {
	return bytes.ContainsAny(field, "\t;|") ||
		bytes.Count(field, []byte(",")) > bytes.Count(field, []byte(", ")) && len(bytes.Trim(field, "0123456789,.-+ ")) > 0
}

func isPadded(b *record.Batch, row table.Row, quote byte) bool {
	for _, cell := range row.Cells {
		start, end := cell.Bounds()
		if end > start && (start == 0 || b.Data[start-1] != quote) && (b.Data[start] == ' ' || b.Data[end-1] == ' ') {
			return true
		}
	}
	return false
}

// GuessDelimiter returns the delimiter that splits most rows evenly, or "" for
// what seems to be one column.
func GuessDelimiter(window *text.Window, dialect Dialect) string {
	best, bestScore := "", 0
	dialect.Trim = true
	for _, dialect.Delimiter = range delimiters {
		if !bytes.Contains(window.Bytes(), []byte(dialect.Delimiter)) {
			continue
		}
		trial := dialect
		trial.Quote, trial.Escape = GuessQuoting(window, dialect)
		f := try(window, trial)
		if f.regular == 0 || f.regular*2 < f.rows && !splitsFirstRow(window, trial) && (f.regular < 2 || !f.named) {
			continue
		}
		score := 2*(f.regular-f.errors) - f.unsplit
		if f.named {
			score += 2
		}
		if best == "" || score > bestScore {
			best, bestScore = dialect.Delimiter, score
		}
	}
	// In aligned columns a comma is part of a value, so it splits no header.
	dialect.Delimiter = best
	if best == "" || !splitsFirstRow(window, dialect) {
		dialect.Delimiter = Aligned
		if f := try(window, dialect); f.rows > 1 && f.regular == f.rows && f.named {
			return Aligned
		}
	}
	return best
}

// SeemsSpaced reports whether what was taken for one column starts with several names above several values.
func SeemsSpaced(window *text.Window) bool {
	lines := bytes.SplitN(bytes.TrimSpace(window.Bytes()), []byte("\n"), 3)
	if len(lines) < 2 {
		return false
	}
	names, values := bytes.TrimSpace(lines[0]), bytes.TrimSpace(lines[1])
	if bytes.Contains(names, []byte(Aligned)) && bytes.Contains(values, []byte(Aligned)) {
		return true
	}
	f := try(window, Dialect{Delimiter: " ", Quote: '"'})
	return f.regular == f.rows && f.named && bytes.ContainsAny(values, "0123456789")
}

func splitsFirstRow(window *text.Window, dialect Dialect) bool {
	var row table.Row
	return NewScanner(window.Sample(), dialect).Next(new(record.Batch), &row) == nil && len(row.Cells) > 1
}

// Rival returns the delimiter that a file clearly has in place of the dialect's, or "".
func Rival(window *text.Window, dialect Dialect) string {
	if f := try(window, dialect); splitsFirstRow(window, dialect) || f.named && f.regular*2 >= f.rows {
		return ""
	}
	rival := dialect
	rival.Delimiter = GuessDelimiter(window, dialect)
	if rival.Delimiter == "" || !splitsFirstRow(window, rival) {
		return ""
	}
	return rival.Delimiter
}

// GuessQuoting keeps the dialect's quote and escape unless the file speaks against them.
func GuessQuoting(window *text.Window, dialect Dialect) (quote, escape byte) {
	usual := try(window, dialect)
	trial := dialect
	if usual.errors > 0 && dialect.Escape == 0 {
		trial.Escape = '\\'
		if f := try(window, trial); f.errors < usual.errors && f.escaped > 0 {
			return trial.Quote, trial.Escape
		}
	}
	if usual.quoted == 0 && bytes.IndexByte(window.Bytes(), '\'') >= 0 {
		trial.Quote = '\''
		for _, trial.Escape = range []byte{dialect.Escape, '\\', '"'} {
			// One 'word' in single quotes is no evidence: it is a value as it stands.
			f := try(window, trial)
			if f.errors == 0 && f.multiline == 0 && f.quoted > 0 && f.regular >= usual.regular &&
				(f.regular > usual.regular || f.escaped > 0 || f.quoted >= max(f.rows-1, 2)) {
				return trial.Quote, trial.Escape
			}
		}
	}
	// Tab-separated files often have no quoting at all.
	if dialect.Delimiter == "\t" && usual.errors > 0 && usual.quoted == 0 {
		trial.Quote = 0
		if f := try(window, trial); f.regular == f.rows {
			return 0, 0
		}
	}
	return dialect.Quote, dialect.Escape
}

// GuessTrim reports whether spaces around fields are the file's layout, as
// they are when most rows have them.
func GuessTrim(window *text.Window, dialect Dialect) bool {
	dialect.Trim = false
	f := try(window, dialect)
	return f.padded*3 > f.rows*2 || f.rows > 1 && f.padded == f.rows-1 && f.padded > 1
}
