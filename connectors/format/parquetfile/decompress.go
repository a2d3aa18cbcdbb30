package parquetfile

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"sluice/db/fault"
)

var errOversize = errors.New("a page is larger than it declares")

// decompressor keeps its memory from one page to the next.
type decompressor struct {
	plain []byte
	zstd  *zstd.Decoder
	gzip  gzip.Reader
}

// expand returns a page's levels and then its packed part, decompressed. They may not pass the declared size.
func (d *decompressor) expand(codec format.CompressionCodec, levels, packed []byte, declared int) ([]byte, error) {
	if declared < len(levels) {
		return nil, errOversize
	}
	d.plain = append(slices.Grow(d.plain[:0], declared), levels...)
	size, err := d.into(d.plain[len(levels):declared:declared], codec, packed)
	return d.plain[:len(levels)+max(size, 0)], err
}

func (d *decompressor) into(room []byte, codec format.CompressionCodec, packed []byte) (size int, err error) {
	switch codec {
	case format.Snappy:
		if size, err := snappy.DecodedLen(packed); err == nil && size > len(room) {
			return 0, errOversize
		}
		plain, err := snappy.Decode(room, packed)
		return len(plain), err
	case format.Lz4Raw:
		return lz4.UncompressBlock(packed, room)
	case format.Gzip:
		if err := d.gzip.Reset(bytes.NewReader(packed)); err != nil {
			return 0, err
		}
		return fill(room, &d.gzip)
	case format.Brotli:
		return fill(room, brotli.NewReader(bytes.NewReader(packed)))
	case format.Zstd:
		// With one thread it starts no goroutine, and so needs no closing.
		if d.zstd == nil {
			if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
				return 0, err
			}
		}
		plain, err := d.zstd.DecodeAll(packed, room[:0])
		if errors.Is(err, zstd.ErrDecoderSizeExceeded) || len(plain) > len(room) {
			return 0, errOversize
		}
		return copy(room, plain), err
	}
	return 0, fault.New(fault.Invalid, "the file is compressed with %s; write it with Snappy, zstd or gzip", codec)
}

func fill(room []byte, from io.Reader) (int, error) {
	size, err := io.ReadFull(from, room)
	if err != nil {
		return 0, errors.New("a page is smaller than it declares, or does not decompress")
	}
	if _, err := io.ReadFull(from, make([]byte, 1)); err == nil {
		return 0, errOversize
	} else if !errors.Is(err, io.EOF) {
		return 0, err
	}
	return size, nil
}
