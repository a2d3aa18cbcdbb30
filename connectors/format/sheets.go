package format

import (
	"errors"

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
	book, err := in.workbook()
	if errors.Is(err, errNestedZip) {
		return nil, errNoWorkbook
	}
	if err != nil {
		return nil, err
	}
	sheets := make([]Sheet, len(book.Sheets))
	for i, sheet := range book.Sheets {
		sheets[i] = Sheet{Name: sheet.Name, Hidden: sheet.Hidden, Empty: book.IsEmpty(sheet)}
	}
	return sheets, nil
}
