package batch

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"sluice/db/fault"
	"sluice/db/record"
)

const bufferSize = 64 << 10

var (
	gzipMagic     = []byte{0x1f, 0x8b}
	byteOrderMark = []byte("\ufeff")
)

// errWrapper says that the object being read is not a record, but holds the list
// of them. The decoder stands at the start of that list.
var errWrapper = errors.New("the object wraps the records")

// eachRecord calls read with a decoder at the start of each record, until it
// returns false. Batch says only that a file is JSON, so it may be an array of
// records, an object around that array, or a series of records, gzipped or not.
func eachRecord(body io.Reader, read func(*jsontext.Decoder) (bool, error)) error {
	text, err := unpack(body)
	if err != nil {
		return explainFile(err)
	}
	bounded := &recordLimit{Reader: text}
	// Repeated names and broken characters are passed on, for the load to judge.
	decoder := jsontext.NewDecoder(bounded, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for more := true; more && err == nil; {
		bounded.used = 0
		if decoder.PeekKind() == '{' {
			more, err = read(decoder)
		} else {
			more, err = skipBracket(decoder)
		}
		if errors.Is(err, errWrapper) {
			more = true
			_, err = decoder.ReadToken()
		}
	}
	return explainFile(err)
}

// skipBracket reads either end of the array of records, or the end of the file.
func skipBracket(decoder *jsontext.Decoder) (more bool, err error) {
	outside := decoder.StackDepth() == 0
	token, err := decoder.ReadToken()
	switch {
	case outside && errors.Is(err, io.EOF):
		return false, nil
	case err != nil:
		return false, err
	case token.Kind() == ']' && decoder.StackDepth() > 0:
		return true, skipRestOfWrapper(decoder)
	case token.Kind() == ']', outside && token.Kind() == '[':
		return true, nil
	}
	return false, fault.New(fault.Invalid, "the file holds something other than a record near byte %d", decoder.InputOffset())
}

// skipRestOfWrapper passes over what follows the records, such as their count,
// but not over anything that may be more data.
func skipRestOfWrapper(decoder *jsontext.Decoder) error {
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		if isWrapperName(name) || isIdentifier(name) || slices.Contains(groupNames[:], name) {
			return fault.New(fault.Invalid, "the file has %s beside its list of records, so it is not clear what a record is", name)
		}
		if err := decoder.SkipValue(); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

func isWrapperName(name string) bool {
	return slices.Contains([]string{"profiles", "events", "changes", "reachability", "data", "records", "items", "results", "rows"}, name)
}

func unpack(body io.Reader) (io.Reader, error) {
	text := bufio.NewReaderSize(body, bufferSize)
	start, err := text.Peek(len(byteOrderMark))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case bytes.HasPrefix(start, gzipMagic):
		return gzip.NewReader(text)
	case bytes.Equal(start, byteOrderMark):
		_, err = text.Discard(len(byteOrderMark))
		return text, err
	}
	return text, nil
}

func explainFile(err error) error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, gzip.ErrChecksum) {
		return fault.New(fault.Temporary, "the file is cut off")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fault.New(fault.Invalid, "the file is not valid JSON near byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	return err
}

// recordLimit stops one record from filling memory.
type recordLimit struct {
	io.Reader
	used int
}

func (l *recordLimit) Read(p []byte) (int, error) {
	if l.used > record.MaxRecordBytes {
		return 0, fault.New(fault.TooLarge, "a record is larger than %d MiB", record.MaxRecordBytes>>20)
	}
	n, err := l.Reader.Read(p[:min(len(p), bufferSize)])
	l.used += n
	return n, err
}
