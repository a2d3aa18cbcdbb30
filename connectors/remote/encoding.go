package remote

import (
	"strings"

	"sluice/db/fault"
)

// CheckEncoding refuses a file whose Content-Encoding would have it read as noise.
// A store sends a file in the encoding that it was stored with, whatever was asked
// for. The other compressions are known by their first bytes when the file is read.
func CheckEncoding(contentEncoding string) error {
	for name := range strings.SplitSeq(strings.ToLower(contentEncoding), ",") {
		name = strings.TrimSpace(name)
		if name == "br" || name == "deflate" || name == "compress" {
			return fault.New(fault.Invalid, "the file is sent with the content encoding %s, which cannot be read; store it plain, or with gzip", name)
		}
	}
	return nil
}
