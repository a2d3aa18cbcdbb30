package destination

import (
	"io"
	"os"

	"github.com/klauspost/compress/gzip"

	"sluice/connectors"
	"sluice/jobs/export/encode"
)

// temporaryFiles holds a result in the formats that a writer asked for. A file
// is complete before any of it is sent, so a row that its format cannot hold stops nothing halfway.
type temporaryFiles struct {
	folder string
	made   []*os.File
}

// maker returns the File function of a delivery.
func (t *temporaryFiles) maker(result Result) func(connectors.FileFormat) (*io.SectionReader, error) {
	return func(format connectors.FileFormat) (*io.SectionReader, error) {
		content := encode.File{
			Format: encode.Format(format.Name), Columns: result.Columns, Rows: result.Each,
			NoHeader: format.NoHeader, ForSpreadsheets: format.ForSpreadsheets, CRLF: format.CRLF, Null: format.Null,
		}
		if err := content.Format.Check(result.Rows); err != nil {
			return nil, err
		}
		file, err := os.CreateTemp(t.folder, "export-*")
		if err != nil {
			return nil, err
		}
		t.made = append(t.made, file)
		if err := fill(file, content, format.Gzip); err != nil {
			return nil, err
		}
		size, err := file.Seek(0, io.SeekCurrent)
		return io.NewSectionReader(file, 0, size), err
	}
}

func fill(out io.Writer, content encode.File, zipped bool) error {
	if !zipped {
		return content.Stream(out)
	}
	zipper := gzip.NewWriter(out)
	if err := content.Stream(zipper); err != nil {
		return err
	}
	return zipper.Close()
}

func (t *temporaryFiles) remove() {
	for _, file := range t.made {
		_ = file.Close()
		_ = os.Remove(file.Name()) // Start-up clears the folder.
	}
}
