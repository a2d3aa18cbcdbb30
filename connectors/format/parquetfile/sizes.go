package parquetfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"sluice/db/fault"
)

// The library allocates whatever a file declares, and lets a page expand without
// bound. Running out of memory ends the process, so sizes are checked first.
const (
	maxIndexBytes = 64 << 20
	// maxPageBytes is for the pages in memory at once: one of each column, and its dictionary.
	maxPageBytes = 512 << 20
	// bytesPerValue is what a value takes once decoded, however well it was packed.
	bytesPerValue = 8
)

// checkIndex fails unless the footer holds all that it declares.
func checkIndex(content io.ReaderAt, size int64) error {
	var tail [8]byte
	if _, err := content.ReadAt(tail[:], size-8); err != nil {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	switch {
	case string(tail[4:]) != "PAR1" || length > size:
		return errors.New("it does not end with an index")
	case length > maxIndexBytes:
		return fault.New(fault.TooLarge, "the file's index is larger than the limit of %d MiB; split the file", maxIndexBytes>>20)
	}
	return checkStruct(bufio.NewReader(io.NewSectionReader(content, size-8-length, length)))
}

// pageChecker keeps its buffers from one page to the next.
type pageChecker struct {
	content io.ReaderAt
	in      bufio.Reader
	stored  bytes.Buffer
	plain   []byte
	zstd    *zstd.Decoder
}

func (c *pageChecker) checkGroup(group format.RowGroup) error {
	room := int64(maxPageBytes)
	for _, column := range group.Columns {
		need, err := c.checkColumn(column.MetaData, room)
		if err != nil {
			return err
		}
		room -= need
	}
	return nil
}

// checkColumn returns the memory that reading a column takes.
func (c *pageChecker) checkColumn(column format.ColumnMetaData, room int64) (int64, error) {
	start := column.DataPageOffset
	if column.DictionaryPageOffset != 0 {
		start = column.DictionaryPageOffset
	}
	c.in.Reset(io.NewSectionReader(c.content, start, column.TotalCompressedSize))
	var dictionary, largest int64
	for {
		if _, err := c.in.Peek(1); errors.Is(err, io.EOF) {
			return dictionary + largest, nil
		}
		page, err := readPageHeader(&c.in)
		if err != nil {
			return 0, err
		}
		values := max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues, page.DictionaryPageHeader.V.NumValues)
		need := max(int64(page.UncompressedPageSize), int64(page.CompressedPageSize), int64(values)*bytesPerValue)
		if page.Type == format.DictionaryPage {
			dictionary += need
		} else {
			largest = max(largest, need)
		}
		if dictionary+largest > room {
			return 0, fault.New(fault.TooLarge, "the file's pages need more than the limit of %d MiB of memory; write it with smaller pages or row groups", maxPageBytes>>20)
		}
		if err := c.checkPage(page, column.Codec); err != nil {
			return 0, err
		}
	}
}

// checkPage fails if a page expands past the size that it declares.
func (c *pageChecker) checkPage(page format.PageHeader, codec format.CompressionCodec) error {
	c.stored.Reset()
	if _, err := io.CopyN(&c.stored, &c.in, int64(page.CompressedPageSize)); err != nil {
		return fmt.Errorf("a page is cut off: %w", err)
	}
	// The second kind of data page starts with levels that are never compressed.
	second := page.DataPageHeaderV2.V
	c.stored.Next(int(max(0, second.RepetitionLevelsByteLength)) + int(max(0, second.DefinitionLevelsByteLength)))
	if c.stored.Len() == 0 || second.IsCompressed.Valid && !second.IsCompressed.V {
		return nil
	}
	size, err := c.expand(codec, int(page.UncompressedPageSize))
	if err == nil && size > int(page.UncompressedPageSize) {
		err = errors.New("a page is larger than it declares")
	}
	return err
}

// expand measures the stored page, as far as a little past a size.
func (c *pageChecker) expand(codec format.CompressionCodec, declared int) (size int, err error) {
	var plain io.Reader
	switch codec {
	case format.Snappy:
		return snappy.DecodedLen(c.stored.Bytes())
	case format.Lz4Raw:
		if len(c.plain) < declared {
			c.plain = make([]byte, declared)
		}
		return lz4.UncompressBlock(c.stored.Bytes(), c.plain[:declared])
	case format.Gzip:
		plain, err = gzip.NewReader(&c.stored)
	case format.Brotli:
		plain = brotli.NewReader(&c.stored)
	case format.Zstd:
		// With one thread it starts no goroutine, and so needs no closing.
		if c.zstd == nil {
			c.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxPageBytes))
		}
		if plain = c.zstd; err == nil {
			// Given a buffer, it would expand the whole of it at once.
			err = c.zstd.Reset(struct{ io.Reader }{&c.stored})
		}
	default:
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	expanded, err := io.Copy(io.Discard, io.LimitReader(plain, int64(declared)+1))
	return int(expanded), err
}
