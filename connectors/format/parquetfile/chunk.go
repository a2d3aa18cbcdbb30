package parquetfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sluice/db/fault"
)

// The library allocates whatever a file declares, and lets a page expand without bound. Running
// out of memory ends the process, so it gets only pages that were decompressed and checked here.
const (
	// maxPageBytes is for the pages in memory at once: one of each column, and its dictionary.
	maxPageBytes = 512 << 20
	// bytesPerValue is the least that a value takes once decoded, however well it was packed.
	bytesPerValue = 8
	// maxRowValues bounds the items in a row's lists and maps, which may span any number of pages.
	maxRowValues = 2 << 20
)

var errLongRow = fault.New(fault.TooLarge, "a row's lists and maps have more than the limit of %d values", maxRowValues)

// group is a row group whose columns are chunks. They are read one at a time, and so share buffers.
type group struct {
	parquet.RowGroup
	chunks []parquet.ColumnChunk
	// pageBytes and rowValues are how much of each limit is in use.
	pageBytes, rowValues int64
	*buffers
}

type buffers struct {
	stored bytes.Buffer
	decompressor
}

func (g *group) ColumnChunks() []parquet.ColumnChunk { return g.chunks }

// chunk is one column of a row group, as a stream of plain pages.
type chunk struct {
	*parquet.FileColumnChunk
	group *group
	leaf  parquet.LeafColumn
	codec format.CompressionCodec
	in    *bufio.Reader
	// header and body are what the library has yet to read of a page.
	header, body []byte
	// need is the memory that the last data page takes.
	need int64
}

func (g *group) add(content io.ReaderAt, stored format.ColumnMetaData) *chunk {
	start, schema, i := stored.DataPageOffset, g.Schema(), len(g.chunks)
	if stored.DictionaryPageOffset != 0 {
		start = stored.DictionaryPageOffset
	}
	leaf, _ := schema.Lookup(schema.Columns()[i]...)
	c := &chunk{
		FileColumnChunk: g.RowGroup.ColumnChunks()[i].(*parquet.FileColumnChunk), group: g, leaf: leaf, codec: stored.Codec,
		in: bufio.NewReader(io.NewSectionReader(content, start, stored.TotalCompressedSize)),
	}
	g.chunks = append(g.chunks, c)
	return c
}

func (c *chunk) Pages() parquet.Pages {
	if c.leaf.MaxRepetitionLevel > 0 {
		return listPages{c.PagesFrom(c), c.group}
	}
	return c.PagesFrom(c)
}

// ReadAt goes on from the last read, since the library reads a chunk in order. It stops at the end of a page.
func (c *chunk) ReadAt(into []byte, _ int64) (int, error) {
	if len(c.header)+len(c.body) == 0 {
		if err := c.nextPage(); err != nil {
			return 0, err
		}
	}
	n := copy(into, c.header)
	m := copy(into[n:], c.body)
	c.header, c.body = c.header[n:], c.body[m:]
	return n + m, nil
}

func (c *chunk) nextPage() (err error) {
	if _, err := c.in.Peek(1); err != nil {
		return err
	}
	var page format.PageHeader
	if err := readStruct(c.in, &page); err != nil {
		return err
	}
	values := int64(max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues, page.DictionaryPageHeader.V.NumValues))
	need := max(int64(page.UncompressedPageSize), int64(page.CompressedPageSize), values*bytesPerValue)
	if c.Type().Kind() == parquet.FixedLenByteArray {
		need = max(need, values*int64(c.Type().Length()))
	}
	if err := c.reserve(page.Type, need); err != nil {
		return err
	}
	if c.body, err = c.readBody(page); err != nil {
		return err
	}
	if text, err := checkRuns(page, c.leaf, c.body); err != nil {
		return err
	} else if text > need {
		if err := c.reserve(page.Type, text); err != nil {
			return err
		}
	}
	page.CompressedPageSize, page.UncompressedPageSize, page.CRC = int32(len(c.body)), int32(len(c.body)), 0
	c.header, err = thrift.Marshal(new(thrift.CompactProtocol), &page)
	return err
}

// reserve counts a page's memory. A data page takes the place of the one before it.
func (c *chunk) reserve(kind format.PageType, need int64) error {
	c.group.pageBytes += need
	if kind != format.DictionaryPage {
		c.group.pageBytes, c.need = c.group.pageBytes-c.need, need
	}
	if c.group.pageBytes > maxPageBytes {
		return fault.New(fault.TooLarge, "the file's pages need more than the limit of %d MiB of memory; write it with smaller pages or row groups", maxPageBytes>>20)
	}
	return nil
}

func (c *chunk) readBody(page format.PageHeader) ([]byte, error) {
	stored := &c.group.stored
	stored.Reset()
	if _, err := io.CopyN(stored, c.in, int64(page.CompressedPageSize)); err != nil {
		return nil, fmt.Errorf("a page is cut off: %v", err) //nolint:errorlint // an EOF here is not the chunk's end
	}
	if page.CRC != 0 && uint32(page.CRC) != crc32.ChecksumIEEE(stored.Bytes()) {
		return nil, errors.New("a page does not match its checksum")
	}
	// The second kind of data page starts with levels that are never compressed.
	second := page.DataPageHeaderV2.V
	levels := int(second.RepetitionLevelsByteLength) + int(second.DefinitionLevelsByteLength)
	if c.codec == format.Uncompressed || stored.Len() == levels || second.IsCompressed.Valid && !second.IsCompressed.V {
		return stored.Bytes(), nil
	}
	return c.group.expand(c.codec, stored.Bytes()[:levels], stored.Bytes()[levels:], int(page.UncompressedPageSize))
}

// listPages counts the values of a repeated column as they are read.
type listPages struct {
	parquet.Pages
	group *group
}

type listPage struct {
	parquet.Page
	group *group
}

func (p listPages) ReadPage() (parquet.Page, error) {
	page, err := p.Pages.ReadPage()
	if err != nil {
		return nil, err
	}
	return listPage{page, p.group}, nil
}

func (p listPage) Values() parquet.ValueReader {
	values := p.Page.Values()
	return parquet.ValueReaderFunc(func(into []parquet.Value) (int, error) {
		n, err := values.ReadValues(into)
		p.group.rowValues += int64(n)
		if p.group.rowValues > maxRowValues {
			return 0, errLongRow
		}
		return n, err
	})
}
