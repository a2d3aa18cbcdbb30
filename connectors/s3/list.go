package s3

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sluice/connectors/fileset"
	"sluice/db/fault"
)

func (c *client) List(ctx context.Context, selection *fileset.Selection) error {
	if key := c.Run.Options["path"]; key != "" {
		return c.listOne(ctx, selection, key)
	}
	// Keys can hold characters that XML cannot, so they are asked for escaped.
	request := &s3.ListObjectsV2Input{Bucket: &c.bucket.Name, Prefix: &selection.Prefix, EncodingType: types.EncodingTypeUrl}
	if selection.After != "" {
		request.StartAfter = &selection.After
	}
	archived := 0
	tokens := map[string]bool{"": true}
	for {
		page, err := c.listPage(ctx, request)
		if err != nil {
			return err
		}
		skipped, err := offer(page, selection, c.Run.Options.Bool(skipGlacierOption))
		if err != nil {
			return err
		}
		archived += skipped
		if !aws.ToBool(page.IsTruncated) || selection.Full() {
			break
		}
		token := aws.ToString(page.NextContinuationToken)
		if tokens[token] {
			return fault.New(fault.Invalid, "the store says that it has more files, but gives no new page of them; it must support ListObjectsV2")
		}
		tokens[token] = true
		request.ContinuationToken = &token
	}
	if archived > 0 {
		c.Run.Flagf("Archived files left out: %d", archived)
	}
	return nil
}

func (c *client) listPage(ctx context.Context, request *s3.ListObjectsV2Input) (page *s3.ListObjectsV2Output, err error) {
	err = c.call(ctx, func() (err error) {
		page, err = c.bucket.ListObjectsV2(ctx, request)
		return err
	})
	if err != nil {
		return nil, c.advise(err)
	}
	// The SDK takes any well-formed page for an empty listing.
	if page.Name == nil && page.IsTruncated == nil && page.Contents == nil {
		return nil, errNotS3
	}
	return page, nil
}

// offer gives the selection a page's files, and counts the archived ones that it skips.
func offer(page *s3.ListObjectsV2Output, selection *fileset.Selection, skipArchived bool) (skipped int, err error) {
	for _, object := range page.Contents {
		key := aws.ToString(object.Key)
		if page.EncodingType == types.EncodingTypeUrl {
			key, err = url.QueryUnescape(key)
			if err != nil {
				return 0, fault.New(fault.Invalid, "the store's listing has a damaged key: %w", err)
			}
		}
		archived := object.StorageClass == types.ObjectStorageClassGlacier || object.StorageClass == types.ObjectStorageClassDeepArchive
		switch {
		case selection.Full(), strings.HasSuffix(key, "/"), !selection.Wants(key):
		case skipArchived && archived:
			skipped++
		default:
			selection.Add(entryOf(key, aws.ToInt64(object.Size), object.LastModified, object.ETag))
		}
	}
	return skipped, nil
}

func (c *client) listOne(ctx context.Context, selection *fileset.Selection, key string) error {
	selection.Prefix = key
	var head *s3.HeadObjectOutput
	err := c.call(ctx, func() (err error) {
		request := &s3.HeadObjectInput{Bucket: &c.bucket.Name, Key: &key}
		head, err = c.bucket.HeadObject(ctx, request, c.accepting(asStored))
		if err == nil && head.ContentLength == nil {
			head, err = c.bucket.HeadObject(ctx, request, c.accepting(uncompressed))
		}
		if err == nil && head.ContentLength == nil {
			return fault.New(fault.Invalid, "the store does not give the file's size")
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%s%s: %w", c.base, key, c.advise(err))
	}
	selection.Add(entryOf(key, *head.ContentLength, head.LastModified, head.ETag))
	return nil
}
