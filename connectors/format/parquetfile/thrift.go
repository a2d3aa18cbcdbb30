package parquetfile

import (
	"bytes"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// maxNesting is far above that of the format's own structures.
const maxNesting = 64

// readStruct reads one Thrift structure. It fails if that is deep enough to
// overflow the library's stack, or declares more items than it holds.
func readStruct[T format.PageHeader | format.FileMetaData](from io.Reader, into *T) error {
	var encoded bytes.Buffer
	err := pass(new(thrift.CompactProtocol).NewReader(io.TeeReader(from, &encoded)), thrift.STRUCT, 0)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	return thrift.Unmarshal(new(thrift.CompactProtocol), encoded.Bytes(), into)
}

func pass(r thrift.Reader, kind thrift.Type, depth int) (err error) {
	if depth > maxNesting {
		return errors.New("its metadata is nested too deeply")
	}
	switch kind {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = r.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = r.ReadInt64()
	case thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case thrift.BINARY:
		var length int
		if length, err = r.ReadLength(); err == nil {
			_, err = io.CopyN(io.Discard, r.Reader(), int64(length))
		}
	case thrift.LIST, thrift.SET:
		var list thrift.List
		for list, err = r.ReadList(); err == nil && list.Size > 0; list.Size-- {
			err = pass(r, list.Type, depth+1)
		}
	case thrift.STRUCT:
		for err == nil {
			var field thrift.Field
			if field, err = r.ReadField(); err != nil || field.Type == thrift.STOP {
				break
			}
			// A field's truth is in its type.
			if field.Type != thrift.TRUE && field.Type != thrift.FALSE {
				err = pass(r, field.Type, depth+1)
			}
		}
	default:
		err = errors.New("its metadata holds a type that Parquet does not use")
	}
	return err
}
