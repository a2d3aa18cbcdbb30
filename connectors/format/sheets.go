package format

import (
	"sluice/connectors/format/xlsx"
	"sluice/db/fault"
)

// Sheet is one sheet of a workbook.
type Sheet struct {
	Name          string
	Hidden, Empty bool
}

var errNoWorkbook = fault.New(fault.Invalid, "this is not an xlsx workbook, so it has no sheets to load as tables")

// Sheets lists a workbook's sheets. Its errors leave naming the file to the caller.
func Sheets(file File) ([]Sheet, error) {
	in, err := openInput(file)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	if !isZip(in.head()) {
		return nil, errNoWorkbook
	}
	content, size, err := in.atAnyOffset()
	if err != nil {
		return nil, err
	}
	archive, err := openZip(content, size)
	if err != nil {
		return nil, err
	}
	if !isWorkbook(archive) {
		return nil, errNoWorkbook
	}
	book, err := xlsx.Open(archive)
	if err != nil {
		return nil, err
	}
	sheets := make([]Sheet, len(book.Sheets))
	for i, sheet := range book.Sheets {
		sheets[i] = Sheet{Name: sheet.Name, Hidden: sheet.Hidden, Empty: book.IsEmpty(sheet)}
	}
	return sheets, nil
}
