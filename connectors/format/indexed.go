package format

import (
	"io"
	"slices"
	"strings"

	"sluice/connectors/format/parquetfile"
	"sluice/connectors/format/relay"
	"sluice/connectors/format/xlsx"
	"sluice/db/fault"
)

// atAnyOffset returns the file for a format that has its index at the end.
func (in *input) atAnyOffset() (io.ReaderAt, int64, error) {
	if !in.compressed {
		in.stored.read.Store(0)
		return in.stored, in.size, nil
	}
	whole, err := readWhole(in)
	return whole, whole.Size(), err
}

func (r *Reader) openParquet() (parser, error) {
	content, size, err := r.input.atAnyOffset()
	if err != nil {
		return nil, err
	}
	p, err := parquetfile.Open(content, size)
	if err != nil {
		return nil, err
	}
	return p, checkGrowth(p.PlainSize(), uint64(size))
}

var errNestedZip = fault.New(fault.Invalid, "this is a zip within an archive; unpack it and load its files")

func (in *input) workbook() (*xlsx.Workbook, error) {
	content, size, err := in.atAnyOffset()
	if err != nil {
		return nil, err
	}
	archive, err := openZip(content, size)
	if err != nil {
		return nil, err
	}
	if !isWorkbook(archive) {
		return nil, errNestedZip
	}
	return xlsx.Open(archive)
}

func (r *Reader) openWorkbook() (parser, error) {
	book, err := r.input.workbook()
	if err != nil {
		return nil, err
	}
	sheet := r.settleSheet(book)
	layout := r.tableLayout()
	layout.Sheet = true
	rows, err := book.Rows(sheet, &r.notes)
	if err != nil {
		return nil, err
	}
	if r.file.Size > relay.BufferBytes {
		stop, release := rows.ReadAhead(), r.input.release
		r.input.release = func() { stop(); release() }
	}
	return r.openTable(rows, layout)
}

func (r *Reader) settleSheet(book *xlsx.Workbook) xlsx.Sheet {
	names := make([]string, len(book.Sheets))
	for i, sheet := range book.Sheets {
		names[i] = sheet.Name
	}
	r.sheets = names
	if wanted := r.settings.Sheet; wanted != "" {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(wanted)) })
		if i >= 0 {
			return book.Sheets[i]
		}
		question := r.notes.Ask("sheet", "The workbook has no sheet %q. Which one is to be loaded?", wanted)
		for _, name := range names {
			question.Or("Load "+name, name)
		}
		return book.LikelySheet()
	}
	sheet := book.LikelySheet()
	// A lone sheet is often named after the day of its export, so its name is not saved.
	if len(names) > 1 {
		r.settings.Sheet = sheet.Name
		r.notes.Tell("sheet", "Sheet %q is loaded; the workbook has %q.", sheet.Name, names).Or("Load another sheet", "")
	}
	return sheet
}
