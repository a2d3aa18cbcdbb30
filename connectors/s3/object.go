package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"sluice/connectors/fileset"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

// Google's store unpacks a file that is stored with Content-Encoding: gzip, unless
// it is asked for gzip. Cloudflare's may then pack a file that is stored plain.
const (
	asStored     = "gzip"
	uncompressed = "identity"
)

var errChanged = errors.New("the file is not the one that was listed")

// accepting is the option of a call that asks for a file in an encoding.
func (c *client) accepting(encoding string) func(*s3.Options) {
	return func(options *s3.Options) { options.HTTPClient = transport{client: &c.Client, encoding: encoding} }
}

func entryOf(key string, size int64, modified *time.Time, etag *string) fileset.Entry {
	return fileset.Entry{Path: key, Size: size, Modified: aws.ToTime(modified), Tag: strings.Trim(aws.ToString(etag), `"`)}
}

// Copy goes on from where a broken reply ended.
func (c *client) Copy(ctx context.Context, to io.Writer, listed fileset.Entry, start, end int64) error {
	err := c.call(ctx, func() error {
		if start == end {
			return nil
		}
		body, err := c.open(ctx, listed, start, end)
		if err != nil {
			return err
		}
		defer body.Close()
		copied, err := io.CopyN(to, body, end-start)
		start += copied
		if err == io.EOF { //nolint:errorlint // CopyN returns it bare.
			return fault.New(fault.Temporary, "the reply ended %d bytes short", end-start)
		}
		if err != nil || end < listed.Size {
			return err
		}
		if extra, _ := io.CopyN(io.Discard, body, 1); extra > 0 {
			return fault.New(fault.Invalid, "the store sent more than the %d bytes that it listed, so it is not sending the file as it is stored", listed.Size)
		}
		return nil
	})
	switch status := remote.StatusOf(err); {
	case errors.Is(err, errChanged), status == http.StatusNotFound, status == http.StatusRequestedRangeNotSatisfiable:
		return listed.Changed()
	case err != nil:
		return fmt.Errorf("%s%s: %w", c.base, listed.Path, c.advise(err))
	}
	return nil
}

// open returns the stored bytes of the listed file, from start on.
func (c *client) open(ctx context.Context, listed fileset.Entry, start, end int64) (io.ReadCloser, error) {
	request := &s3.GetObjectInput{Bucket: &c.bucket.Name, Key: &listed.Path}
	if start > 0 || end < listed.Size {
		request.Range = new(fmt.Sprintf("bytes=%d-%d", start, end-1))
	}
	reply, err := c.bucket.GetObject(ctx, request, c.accepting(asStored))
	if err != nil {
		return nil, err
	}
	// A file that is packed on its way has another size than the stored one.
	if _, size := extentOf(reply); aws.ToString(reply.ContentEncoding) == asStored && size != listed.Size {
		reply.Body.Close()
		reply, err = c.bucket.GetObject(ctx, request, c.accepting(uncompressed))
		if err != nil {
			return nil, err
		}
	}
	if err := checkReply(reply, listed, start); err != nil {
		reply.Body.Close()
		return nil, err
	}
	return reply.Body, nil
}

// extentOf returns where a reply starts in its file, and the file's size, which is -1 if the reply does not say.
func extentOf(reply *s3.GetObjectOutput) (first, size int64) {
	// Some stores send a range with the status 200.
	var last int64
	if _, err := fmt.Sscanf(aws.ToString(reply.ContentRange), "bytes %d-%d/%d", &first, &last, &size); err == nil {
		return first, size
	}
	if reply.ContentLength == nil {
		return first, -1
	}
	return first, *reply.ContentLength
}

func checkReply(reply *s3.GetObjectOutput, listed fileset.Entry, start int64) error {
	first, size := extentOf(reply)
	if !isListed(entryOf(listed.Path, size, reply.LastModified, reply.ETag), listed) {
		return errChanged
	}
	if first != start {
		return fault.New(fault.Invalid, "the store sent the bytes from %d on when asked for those from %d on", first, start)
	}
	return remote.CheckEncoding(aws.ToString(reply.ContentEncoding))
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
