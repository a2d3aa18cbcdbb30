package s3

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"sluice/connectors/fileset"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

// asStored keeps net/http from unpacking an object that is stored compressed.
func asStored() http.Header { return http.Header{"Accept-Encoding": {"identity"}} }

func tag(etag string) string { return strings.Trim(etag, `"`) }

func entryOf(key string, size int64, header http.Header) fileset.Entry {
	modified, _ := http.ParseTime(header.Get("Last-Modified")) // zero if the store gives none
	return fileset.Entry{Path: key, Size: size, Modified: modified, Tag: tag(header.Get("ETag"))}
}

// Copy goes on from where a broken reply ended.
func (b *bucket) Copy(ctx context.Context, to io.Writer, listed fileset.Entry, start, end int64) error {
	request := remote.Request{URL: b.address(listed.Path), Header: asStored()}
	askForRest := func() {
		if start > 0 || end < listed.Size {
			request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", start, end-1))
		}
	}
	askForRest()
	changed := false
	err := b.Do(ctx, request, func(response *http.Response) error {
		var first, last, size int64 = 0, 0, response.ContentLength
		// Some stores send a range with the status 200.
		if sent := response.Header.Get("Content-Range"); sent != "" {
			_, _ = fmt.Sscanf(sent, "bytes %d-%d/%d", &first, &last, &size) // checked below
		}
		changed = !isListed(entryOf(listed.Path, size, response.Header), listed)
		if changed {
			return nil
		}
		if first != start {
			return fault.New(fault.Invalid, "the store sent the bytes from %d on when asked for those from %d on", first, start)
		}
		n, err := io.CopyN(to, response.Body, end-start)
		start += n
		askForRest()
		if err == io.EOF { //nolint:errorlint // CopyN returns it bare
			return fault.New(fault.Temporary, "the reply ended %d bytes short", end-start)
		}
		return err
	})
	switch status := remote.StatusOf(err); {
	case changed, status == http.StatusNotFound, status == http.StatusRequestedRangeNotSatisfiable:
		return listed.Changed()
	case err != nil:
		return fmt.Errorf("%s%s: %w", b.name, listed.Path, b.advise(err))
	}
	return nil
}

// isListed compares whatever a reply says of a file with its listing.
func isListed(sent, listed fileset.Entry) bool {
	switch {
	case sent.Size >= 0 && sent.Size != listed.Size:
		return false
	case sent.Tag != "" && listed.Tag != "":
		return sent.Tag == listed.Tag
	default:
		return sent.Modified.IsZero() || sent.Modified.Sub(listed.Modified).Abs() < time.Second
	}
}
