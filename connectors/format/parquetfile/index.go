package parquetfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sluice/db/fault"
)

const (
	signature     = "PAR1"
	maxIndexBytes = 64 << 20
)

// readIndex fails unless the footer holds all that it declares.
func readIndex(content io.ReaderAt, size int64) (index format.FileMetaData, err error) {
	var tail [8]byte
	if _, err := content.ReadAt(tail[:], size-8); err != nil {
		return index, err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	switch {
	case string(tail[4:]) != signature || length > size:
		return index, errors.New("it does not end with an index")
	case length > maxIndexBytes:
		return index, fault.New(fault.TooLarge, "the file's index is larger than the limit of %d MiB; split the file", maxIndexBytes>>20)
	}
	err = readStruct(bufio.NewReader(io.NewSectionReader(content, size-8-length, length)), &index)
	return index, err
}

// openPlain opens the index as that of a file without compression, whose pages come from a chunk.
func openPlain(index format.FileMetaData) (*parquet.File, error) {
	index.RowGroups = slices.Clone(index.RowGroups)
	for i := range index.RowGroups {
		group := &index.RowGroups[i]
		group.Columns = slices.Clone(group.Columns)
		for j, column := range group.Columns {
			meta := column.MetaData
			group.Columns[j] = format.ColumnChunk{MetaData: format.ColumnMetaData{
				Type: meta.Type, Encoding: meta.Encoding, PathInSchema: meta.PathInSchema, NumValues: meta.NumValues, TotalCompressedSize: math.MaxInt64,
			}}
		}
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &index)
	if err != nil {
		return nil, err
	}
	file := slices.Concat([]byte(signature), footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(signature))
	return parquet.OpenFile(bytes.NewReader(file), int64(len(file)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
}
