package table

import (
	"regexp"
	"slices"
	"strings"

	"sluice/connectors/format/note"
	"sluice/db/record"
)

// footerPhrase is how the lines below reports start.
var footerPhrase = regexp.MustCompile(`(?i)^\s*(` +
	`(data )?(sources?|notes?|quelle|stand|fuente|fonte|disclaimer|filters?|applied filters|totals?|records?|rows?|count)\s*:|` +
	`(report |data |last )?(generated|exported|printed|created|downloaded|extracted|updated|prepared|run)(:| (on|at|by|from|date|time)\b.)|` +
	`end of (report|file|data|statement)\b|page \d+\s*($|of |/)|copyright (\d|\(c\)|©)|confidential\s*($|[-–:.])|©|sep=|[*#]+ |` +
	`\(?\d+ (rows?|records?)\b)`)

// sentenceWords is more words than most names have.
const sentenceWords = 4

// isRemark reports whether a row is a line of text, and not values in the table's columns.
func (r *Reader) isRemark(row sampleRow) bool {
	first := row.indent()
	switch {
	case row.filled == 0 || len(r.names) == 1 && !row.Apart:
		return false
	case row.filled == 1:
		return row.class(first) == word
	}
	odd := row.Apart || len(row.Cells) < r.least
	// An unquoted sentence falls apart at its commas.
	if !slices.ContainsFunc(row.texts[first+1:row.extent], func(text string) bool { return !strings.HasPrefix(text, " ") }) {
		return row.class(first) == word && (odd || r.isKnownRemark(row))
	}
	// So does a detail such as "Printed:,today".
	return row.filled == 2 && (odd || strings.HasSuffix(row.texts[first], ":")) && r.isKnownRemark(row) && !row.isLabelled()
}

func (r *Reader) isKnownRemark(row sampleRow) bool {
	text := row.texts[row.indent()]
	return footerPhrase.MatchString(text) || row.isRule() ||
		slices.ContainsFunc(r.titles, func(title sampleRow) bool { return title.texts[title.indent()] == text })
}

// isComment reports whether a row is marked as the lines above the table are, and as its rows are not.
func (r *Reader) isComment(row sampleRow) bool {
	return len(r.titles) > 0 && r.titles[0].isMarked() && row.startsAsComment() &&
		!slices.ContainsFunc(r.first, func(data sampleRow) bool { return data.isMarked() && len(data.Cells) == len(r.names) })
}

// footerKind judges the first of some last remarks, given the kind of the row above.
// A row of data may have only a name in it, and a name may be anything. So it takes two signs
// to leave one out: a footer's wording, being set off from the table, or not fitting its columns.
func (r *Reader) footerKind(rows sample, above aside, setOff bool) aside {
	row, data := rows[0], r.first
	if len(r.names) == 1 {
		if r.isKnownRemark(row) {
			return likelyFooter
		}
		return aside{}
	}
	words := len(strings.Fields(row.text()))
	misfit := slices.ContainsFunc(r.misfits, func(m sampleRow) bool { return m.Line == row.Line })
	known := r.isKnownRemark(row)
	switch {
	case misfit && (known || setOff && (words >= sentenceWords || above == footer || slices.ContainsFunc(rows, r.isKnownRemark))):
		return footer
	case misfit && r.layout.Choice(footer.option) != Skip:
		// It stays an invalid row, since the file may be cut off.
	case slices.ContainsFunc(data, r.isRemark) && (!known || slices.ContainsFunc(data, r.isKnownRemark)):
		// The table's own rows look so.
	case data.clashesWith(row) && (known || setOff && words >= sentenceWords), known && setOff && row.filled == 1:
		return footer
	case known, setOff, words >= 3, above != (aside{}):
		return likelyFooter
	}
	return aside{}
}

// clashesWith reports whether the row has something else where these have numbers, or dates.
func (s sample) clashesWith(row sampleRow) bool {
	for column, class := range row.classes {
		usual := s.class(column)
		if usual > link && class != empty && !isNullMarker(row.texts[column]) && (class <= link || (class == date) != (usual == date)) {
			return true
		}
	}
	return false
}

// suggestFooter adds a remedy to a remark that stays an invalid row.
func (r *Reader) suggestFooter(b *record.Batch, row sampleRow) {
	at := slices.IndexFunc(b.Rejects, func(reject record.Reject) bool { return reject.Line == row.Line })
	if at >= 0 && r.layout.Choice(footer.option) == "" && (row.Apart || len(strings.Fields(row.text())) >= 3) {
		b.Rejects[at].Remedies = append(slices.Clip(b.Rejects[at].Remedies), note.Set("Leave it out as a footer", footer.option, Skip))
	}
}
