package webtest

import (
	"bytes"
	"compress/gzip"

	"github.com/vmihailenco/msgpack/v5"
)

// Packed returns records as the body of an import.
func Packed(records ...any) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	for _, record := range records {
		_ = msgpack.NewEncoder(zipped).SetSortMapKeys(true).Encode(record) // Tests pass only plain values.
	}
	_ = zipped.Close() // A buffer takes every write.
	return out.Bytes()
}
