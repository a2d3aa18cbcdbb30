package parquetfile

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"

	"sluice/db/record"
)

func countRows(file []byte) (rows int, err error) {
	content := bytes.NewReader(file)
	r, err := Open(content, content, content.Size())
	for err == nil {
		var batch record.Batch
		err = r.Fill(&batch)
		rows += len(batch.Lines)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, err
}

func TestEveryCodecPassesUnlessAPageIsLargerThanItDeclares(t *testing.T) {
	type row struct {
		Note *string `parquet:"note,plain"`
	}
	rows := []row{{new(strings.Repeat("x", 5000))}, {}}
	for _, codec := range []compress.Codec{&parquet.Snappy, &parquet.Gzip, &parquet.Brotli, &parquet.Zstd, &parquet.Lz4Raw} {
		for _, version := range []int{1, 2} {
			var file bytes.Buffer
			if err := parquet.Write(&file, rows, parquet.Compression(codec), parquet.DataPageVersion(version)); err != nil {
				t.Fatal(err)
			}
			if count, err := countRows(file.Bytes()); count != len(rows) || err != nil {
				t.Errorf("%s, version %d: %d rows, %v", codec, version, count, err)
			}

			pages := file.Bytes()[len("PAR1"):]
			page, err := readPageHeader(bytes.NewReader(pages))
			if err != nil {
				t.Fatal(err)
			}
			// Both sizes take two bytes, so only those differ.
			page.UncompressedPageSize = 100
			header, _ := thrift.Marshal(new(thrift.CompactProtocol), &page)
			copy(pages, header[:5])
			if _, err := countRows(file.Bytes()); err == nil || !strings.Contains(err.Error(), "damaged") {
				t.Errorf("%s, version %d: %v", codec, version, err)
			}
		}
	}
}
