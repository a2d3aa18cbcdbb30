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
	"github.com/parquet-go/parquet-go/format"

	"sluice/db/fault"
	"sluice/db/record"
)

func countRows(file []byte) (rows int, err error) {
	content := bytes.NewReader(file)
	r, err := Open(content, content.Size())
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
			var page format.PageHeader
			if err := readStruct(bytes.NewReader(pages), &page); err != nil {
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

// longRun is two thousand million zeros of one bit.
const longRun = "\xfe\xff\xff\xff\x0f\x00"

func TestCountsWithinAPageAreBounded(t *testing.T) {
	const manyDeltas = "\x80\x01\x04\xff\xff\xff\xff\x07\x00"
	oneDelta, _ := parquet.DeltaBinaryPacked.EncodeInt32(nil, []int32{0})
	flag := parquet.LeafColumn{Node: parquet.Leaf(parquet.BooleanType)}
	for name, c := range map[string]struct {
		encoding format.Encoding
		leaf     parquet.LeafColumn
		body     string
	}{
		"levels":        {format.Plain, parquet.LeafColumn{MaxDefinitionLevel: 1}, "\x06\x00\x00\x00" + longRun},
		"indexes":       {format.RLEDictionary, flag, "\x01" + longRun},
		"empty indexes": {format.RLEDictionary, flag, "\x00\xff\xff\xff\xff\x0f"},
		"booleans":      {format.RLE, flag, "\x06\x00\x00\x00" + longRun},
		"deltas":        {format.DeltaBinaryPacked, flag, manyDeltas},
		"lengths":       {format.DeltaLengthByteArray, flag, manyDeltas},
		"suffixes":      {format.DeltaByteArray, flag, string(oneDelta) + manyDeltas},
	} {
		page := format.PageHeader{DataPageHeader: thrift.New(format.DataPageHeader{NumValues: 1, Encoding: c.encoding, DefinitionLevelEncoding: format.RLE})}
		if _, err := checkRuns(page, c.leaf, []byte(c.body)); !errors.Is(err, errLongRun) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSharedPrefixesCountAtTheirFullSize(t *testing.T) {
	text := bytes.Repeat([]byte("x"), 3000)
	body, _ := parquet.DeltaByteArray.EncodeByteArray(nil, text, []uint32{0, 1000, 2000, 3000})
	page := format.PageHeader{DataPageHeader: thrift.New(format.DataPageHeader{NumValues: 3, Encoding: format.DeltaByteArray})}
	if size, err := checkRuns(page, parquet.LeafColumn{}, body); size != 3000 || len(body) > 2000 || err != nil {
		t.Errorf("%d bytes hold %d, %v", len(body), size, err)
	}
}

func TestARowsListsAreBounded(t *testing.T) {
	type row struct {
		Flags []bool `parquet:"flags,list"`
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, []row{{make([]bool, maxRowValues+1)}}); err != nil {
		t.Fatal(err)
	}
	if _, err := countRows(file.Bytes()); !errors.Is(err, errLongRow) {
		t.Error(err)
	}
}

// FuzzFile wants rows or a fault from any bytes.
func FuzzFile(f *testing.F) {
	type row struct {
		ID    int64   `parquet:"id,delta"`
		Name  *string `parquet:"name,dict"`
		Note  string  `parquet:"note,delta"`
		Flags []bool  `parquet:"flags,list"`
	}
	for _, version := range []int{1, 2} {
		var file bytes.Buffer
		if err := parquet.Write(&file, []row{{1, new("a"), "oak", []bool{true}}, {Note: "oar"}}, parquet.DataPageVersion(version)); err != nil {
			f.Fatal(err)
		}
		f.Add(file.Bytes())
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := countRows(file); err != nil && fault.KindOf(err) == fault.Internal {
			t.Error(err)
		}
	})
}
