package format

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"io/fs"
	"regexp"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"sluice/connectors/format/relay"
	"sluice/db/fault"
)

// A file may grow to maxRatio times its stored size, or to freeBytes if that is more.
const (
	maxRatio      = 500
	freeBytes     = 256 << 20
	suspectRatio  = 30
	maxZstdWindow = 128 << 20
)

// input is a file's bytes, decompressed.
type input struct {
	*bufio.Reader
	stored     *counted
	size       int64
	compressed bool
	release    func()
}

// GzipMagic and S2Magic start the parts of imports.
const GzipMagic, S2Magic = "\x1f\x8b", "\xff\x06\x00\x00S2sTwO"

var bzip2Magic = regexp.MustCompile(`^BZh[1-9](1AY&SY|\x17rE8P)`)

func openInput(file File) (*input, error) {
	return openChecked(file, func() error {
		in, err := openChecked(file, nil)
		if err != nil {
			return err
		}
		defer in.Close()
		if _, err := in.Discard(2 * freeBytes); fault.KindOf(err) == fault.TooLarge {
			return err
		}
		return nil // other faults are for the reading that can name their line
	})
}

func openChecked(file File, lookAhead func() error) (*input, error) {
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	in := &input{stored: &counted{Content: content}, size: file.Size, release: func() {}}
	in.Reader = bufio.NewReaderSize(in.stored, in.fit(64<<10))
	var plain io.Reader
	switch head := in.head(); {
	case bytes.HasPrefix(head, []byte(GzipMagic)):
		plain, err = gzip.NewReader(in.Reader)
	case bytes.HasPrefix(head, []byte(S2Magic)):
		plain = s2.NewReader(in.Reader)
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")), len(head) > 3 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(in.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)); err == nil {
			plain, in.release = decoder, decoder.Close
		}
	case bzip2Magic.Match(head):
		plain = bzip2.NewReader(in.Reader)
	default:
		return in, nil
	}
	if err != nil {
		in.Close()
		return nil, damaged(err)
	}
	in.compressed = true
	plain = (&inflating{Reader: plain, stored: in.stored, unread: in.Reader, most: file.MaxPlain, lookAhead: lookAhead})
	if file.Size > relay.BufferBytes {
		ahead, release := relay.NewReader(plain), in.release
		in.Reader, in.release = ahead.Reader, func() { ahead.Stop(); release() }
	} else {
		in.Reader = bufio.NewReaderSize(plain, 64<<10)
	}
	return in, nil
}

// fit shrinks a buffer to a small file, with room for it to grow as UTF-8.
func (in *input) fit(size int) int {
	if in.compressed || in.size <= 0 {
		return size
	}
	return int(min(int64(size), 4*in.size+1024))
}

// head returns the first bytes. An error in reading them comes again at the next read.
func (in *input) head() []byte {
	head, _ := in.Peek(16)
	return head
}

func (in *input) position() int64 {
	if in.size > 0 {
		return min(in.stored.read.Load(), in.size)
	}
	return in.stored.read.Load()
}

func (in *input) Close() error {
	in.release()
	return in.stored.Close()
}

// counted counts the bytes read, for another goroutine to see.
type counted struct {
	Content
	read atomic.Int64
}

func (c *counted) Read(p []byte) (int, error) {
	n, err := c.Content.Read(p)
	c.read.Add(int64(n))
	return n, err
}

func (c *counted) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.Content.ReadAt(p, offset)
	c.read.Add(int64(n))
	return n, err
}

// inflating reads from a decompressor, within the limit on growth.
type inflating struct {
	io.Reader
	stored *counted
	unread *bufio.Reader
	most   int64
	// lookAhead is asked once if the file starts like a bomb, whose millions of tiny rows would take minutes to reach the limit.
	lookAhead func() error
	written   int64
	err       error
}

func (r *inflating) Read(p []byte) (n int, err error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err = r.Reader.Read(p)
	r.written += int64(n)
	r.err = r.check()
	if r.err == nil {
		r.err = damaged(err)
	}
	return n, r.err
}

func (r *inflating) check() error {
	stored := r.stored.read.Load()
	if r.most > 0 && r.written > r.most {
		return fault.New(fault.TooLarge, "the data expands past the limit of %d MiB; split it", r.most>>20)
	}
	if look := r.lookAhead; look != nil && r.written > suspectRatio*max(stored-int64(r.unread.Buffered()), 8<<10) {
		r.lookAhead = nil
		return look()
	}
	return checkGrowth(uint64(r.written), uint64(stored))
}

func checkGrowth(plain, stored uint64) error {
	if plain > freeBytes && plain/maxRatio > stored {
		return fault.New(fault.TooLarge, "the file expands to more than %d times its size, which is the limit; if it is what you expect, decompress it and load that", maxRatio)
	}
	return nil
}

// damaged explains a decompressor's error.
func damaged(err error) error {
	_, ofDisk := errors.AsType[*fs.PathError](err)
	if err == nil || errors.Is(err, io.EOF) || ofDisk || fault.KindOf(err) != fault.Internal {
		return err
	}
	return fault.New(fault.Invalid, "the compressed file is cut off or damaged (%v); export or download it again", err)
}
