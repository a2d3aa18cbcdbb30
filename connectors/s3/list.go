package s3

import (
	"context"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"sluice/connectors/fileset"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

type bucketList struct {
	XMLName xml.Name `xml:"ListAllMyBucketsResult"`
}

// page is a reply of ListObjectsV2.
type page struct {
	XMLName               xml.Name `xml:"ListBucketResult"`
	IsTruncated           bool
	NextContinuationToken string
	EncodingType          string
	Contents              []struct {
		Key, ETag, StorageClass string
		Size                    int64
		LastModified            time.Time
	}
}

func (b *bucket) List(ctx context.Context, selection *fileset.Selection) error {
	if key := b.Run.Options["path"]; key != "" {
		return b.listOne(ctx, selection, key)
	}
	// Keys can hold characters that XML cannot, so they are asked for escaped.
	query := url.Values{"list-type": {"2"}, "encoding-type": {"url"}, "prefix": {selection.Prefix}}
	if selection.After != "" {
		query.Set("start-after", selection.After)
	}
	archived := 0
	for tokens := map[string]bool{"": true}; ; {
		var p page
		if err := b.xml(ctx, b.Origin+"?"+strings.ReplaceAll(query.Encode(), "+", "%20"), &p); err != nil {
			return b.advise(err)
		}
		skipped, err := p.offer(selection, b.Run.Options.Bool(skipGlacierOption))
		archived += skipped
		if err != nil {
			return err
		}
		if !p.IsTruncated || selection.Full() {
			break
		}
		if tokens[p.NextContinuationToken] {
			return fault.New(fault.Invalid, "the store says that it has more files, but gives no new page of them; it must support ListObjectsV2")
		}
		tokens[p.NextContinuationToken] = true
		query.Set("continuation-token", p.NextContinuationToken)
	}
	if archived > 0 {
		b.Run.Flagf("Archived files left out: %d", archived)
	}
	return nil
}

// offer gives the selection a page's files, and counts the archived ones that it skips.
func (p page) offer(selection *fileset.Selection, skipArchived bool) (skipped int, err error) {
	for _, object := range p.Contents {
		if p.EncodingType == "url" {
			if object.Key, err = url.QueryUnescape(object.Key); err != nil {
				return 0, fault.New(fault.Invalid, "the store's listing has a damaged key: %w", err)
			}
		}
		switch {
		case selection.Full(), strings.HasSuffix(object.Key, "/"), !selection.Wants(object.Key):
		case skipArchived && (object.StorageClass == "GLACIER" || object.StorageClass == "DEEP_ARCHIVE"):
			skipped++
		default:
			selection.Add(fileset.Entry{Path: object.Key, Size: object.Size, Modified: object.LastModified, Tag: tag(object.ETag)})
		}
	}
	return skipped, nil
}

func (b *bucket) listOne(ctx context.Context, selection *fileset.Selection, key string) error {
	selection.Prefix = key
	err := b.Do(ctx, remote.Request{Method: http.MethodHead, URL: b.address(key), Header: asStored()}, func(response *http.Response) error {
		if response.ContentLength < 0 {
			return fault.New(fault.Invalid, "the store does not give the file's size")
		}
		selection.Add(entryOf(key, response.ContentLength, response.Header))
		return nil
	})
	if err != nil {
		return fmt.Errorf("%s%s: %w", b.name, key, b.advise(err))
	}
	return nil
}
