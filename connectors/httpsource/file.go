package httpsource

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"

	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

// maxFileBytes keeps a reply without an end from filling the disk.
const maxFileBytes = 16 << 30

// download spools a file, unless its ETag shows that the table knows it.
func (c *client) download(ctx context.Context, file request) (connectors.Result, error) {
	var result connectors.Result
	name := fileName(&file.address)
	tooLarge := fault.New(fault.TooLarge, "%s is larger than the limit of %d GiB", name, maxFileBytes>>30)
	err := c.send(ctx, file.remote(), func(response *http.Response) error {
		version := response.Header.Get("ETag")
		switch {
		case response.StatusCode != http.StatusOK:
			return fault.New(fault.Invalid, "%s answered %d %s, without the file", c.Service, response.StatusCode, http.StatusText(response.StatusCode))
		case response.ContentLength > maxFileBytes:
			return tooLarge
		case c.Run.Known(name, version):
			return nil
		}
		if err := remote.CheckEncoding(response.Header.Get("Content-Encoding")); err != nil {
			return err
		}
		result.Versions = map[string]string{name: version}
		meter := &remote.Meter{Job: c.Run, Doing: "Downloading " + name, Total: max(response.ContentLength, 0)}
		return remote.WritePart(c.Run.Spool, name, func(part io.Writer) error {
			n, err := io.Copy(io.MultiWriter(part, meter), io.LimitReader(response.Body, maxFileBytes+1))
			if n > maxFileBytes {
				return tooLarge
			}
			return err
		})
	})
	return result, err
}

// fileName tells addresses apart without showing their query, which may be a
// signature, and keeps the ending that hints at the format.
func fileName(address *url.URL) string {
	if address.RawQuery == "" {
		return address.Host + address.Path
	}
	return fmt.Sprintf("%s[%08x]%s", address.Host, crc32.ChecksumIEEE([]byte(address.RawQuery)), address.Path)
}
