package part

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"

	"sluice/connectors/format"
	"sluice/db/fault"
)

const (
	// subfield is the label's id among a gzip header's extra fields (RFC 1952).
	subfield = "Sl"
	// labelBlock is its id among the blocks that a reader of S2 skips.
	labelBlock = 0x99
	// s2End is another such block. S2 has no end of its own, so a part cut between two blocks would pass for whole.
	s2End = "\x9a\x04\x00\x00done"
)

type compressor interface {
	io.WriteCloser
	Flush() error
}

func labelledGzip(out io.Writer, label []byte) (compressor, error) {
	zipped, err := gzip.NewWriterLevel(out, gzip.BestSpeed)
	if err == nil {
		zipped.Extra = append(binary.LittleEndian.AppendUint16([]byte(subfield), uint16(len(label))), label...)
	}
	return zipped, err
}

func labelledS2(out io.Writer, label []byte) (compressor, error) {
	zipped := s2.NewWriter(out, s2.WriterConcurrency(1), s2.WriterBlockSize(256<<10))
	return endedS2{zipped, out}, zipped.AddSkippableBlock(labelBlock, label)
}

type endedS2 struct {
	*s2.Writer
	out io.Writer
}

func (w endedS2) Close() error {
	if err := w.Writer.Close(); err != nil {
		return err
	}
	_, err := io.WriteString(w.out, s2End)
	return err
}

// CheckEnvelope tells a part from other files, which the parser would take too.
func CheckEnvelope(file format.File) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	head, err := io.ReadAll(io.LimitReader(content, int64(len(format.S2Magic))))
	if err != nil || bytes.HasPrefix(head, []byte(format.GzipMagic)) {
		return err
	}
	if string(head) != format.S2Magic {
		return fault.New(fault.Invalid, "the data is not compressed with gzip")
	}
	tail, err := io.ReadAll(io.NewSectionReader(content, file.Size-int64(len(s2End)), int64(len(s2End))))
	if err == nil && string(tail) != s2End {
		return fault.New(fault.Invalid, "the data is cut off")
	}
	return err
}

// findLabel returns nil if there is none. Damage is for whoever reads the rows to report.
func findLabel(in *bufio.Reader) (label []byte) {
	const gzipWithExtra = "\x1f\x8b\x08\x04"
	switch head, _ := in.Peek(len(format.S2Magic)); {
	case bytes.HasPrefix(head, []byte(gzipWithExtra)):
		if unzipped, err := gzip.NewReader(in); err == nil && bytes.HasPrefix(unzipped.Extra, []byte(subfield)) {
			label = unzipped.Extra[min(len(subfield)+2, len(unzipped.Extra)):]
		}
	case string(head) == format.S2Magic:
		_, _ = s2.NewReader(in, s2.ReaderSkippableCB(labelBlock, func(block io.Reader) error {
			label, _ = io.ReadAll(block)
			return io.EOF // the rows are not needed
		})).ReadByte()
	}
	return label
}
