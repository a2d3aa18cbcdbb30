package encode

import (
	"cmp"
	"io"
	"sync"

	"sluice/db/fault"
	"sluice/db/record"
)

// Format is a kind of file to download, and the ending of its name.
type Format string

const (
	CSV       Format = "csv"
	TSV       Format = "tsv"
	Parquet   Format = "parquet"
	JSONLines Format = "jsonl"
	Excel     Format = "xlsx"
)

var contentTypes = map[Format]string{
	CSV:       "text/csv; charset=utf-8",
	TSV:       "text/tab-separated-values; charset=utf-8",
	Parquet:   "application/vnd.apache.parquet",
	JSONLines: "application/jsonl",
	Excel:     "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

func (f Format) ContentType() string { return contentTypes[f] }

// Check refuses an unknown format, or more rows than it can hold.
func (f Format) Check(rows int64) error {
	if f.ContentType() == "" {
		return fault.Field("format", "must be csv, tsv, jsonl, parquet or xlsx")
	}
	if f == Excel && rows >= maxSheetRows {
		return errTooManyRows
	}
	return nil
}

// File is rows on their way into a format.
type File struct {
	Format  Format
	Columns []record.Column
	// ForSpreadsheets marks the formulas in a CSV file as text. The other formats have no need.
	ForSpreadsheets bool
	// NoHeader leaves the names of the columns out of CSV and TSV.
	NoHeader bool
	// CRLF ends their rows, and Null stands for a null in them.
	CRLF bool
	Null string
	// Rows hands all the rows to a writer.
	Rows func(Writer) error
}

// Stream writes the whole file.
func (f File) Stream(out io.Writer) error {
	switch f.Format {
	case JSONLines:
		return f.Rows(jsonObjects(out, f.Columns))
	case Excel:
		return writeWorkbook(out, f)
	case Parquet:
		return writeParquet(out, f)
	case TSV:
		return f.streamDelimited(f.delimited(out, '\t'))
	default:
		return f.streamDelimited(f.delimited(out, ','))
	}
}

func (f File) streamDelimited(write Writer) error {
	if f.ForSpreadsheets {
		write = ForSpreadsheets(write)
	}
	if f.NoHeader {
		return f.Rows(write)
	}
	// The header waits for the rows, so that a refusal of them comes before any byte.
	begin := sync.OnceValue(func() error { return write(Header(f.Columns)) })
	err := f.Rows(func(batch *record.Batch) error { return cmp.Or(begin(), write(batch)) })
	if err != nil {
		return err
	}
	return begin()
}
