// Package bucket is Sluice's one client of S3 and of the stores that speak its
// protocol. It uses only the credentials that it is given, never the machine's.
package bucket

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"
)

// Config says where a bucket is and how to sign in.
type Config struct {
	Name, Region string
	// Endpoint is empty for Amazon's. A bare host name means https.
	Endpoint string
	// PathStyle puts the bucket's name in the path, and not in the host's name.
	PathStyle bool
	// Key is zero for a public bucket.
	Key aws.Credentials
	// HTTP makes every request.
	HTTP aws.HTTPClient
}

// Bucket makes each call once. Its caller decides what to try again.
type Bucket struct {
	*s3.Client
	Name string
	// partBytes is the size of each part of a larger file. A store takes at most 5 GiB at once, and 10,000 parts.
	partBytes int64
}

// Open makes no request.
func Open(config Config) Bucket {
	options := s3.Options{
		Region: config.Region, UsePathStyle: config.PathStyle, HTTPClient: config.HTTP,
		Credentials: aws.AnonymousCredentials{}, Retryer: aws.NopRetryer{},
		// Other stores refuse the checksums that Amazon's takes.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
		APIOptions:                 []func(*middleware.Stack) error{leaveEncodingUnsigned},
	}
	if config.Key.HasKeys() {
		options.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return config.Key, nil })
	}
	if config.Endpoint != "" {
		options.BaseEndpoint = new(config.Endpoint)
		if !strings.Contains(config.Endpoint, "://") {
			options.BaseEndpoint = new("https://" + config.Endpoint)
		}
	}
	return Bucket{Client: s3.New(options), Name: config.Name, partBytes: 256 << 20}
}

// leaveEncodingUnsigned keeps Accept-Encoding out of the signature, since Google's store and some proxies rewrite it.
func leaveEncodingUnsigned(stack *middleware.Stack) error {
	_, _ = stack.Finalize.Remove("DisableAcceptEncodingGzip") // Not every call has it.
	return nil
}

// Put stores a file. Nobody sees it until all of it is there.
func (b Bucket) Put(ctx context.Context, key string, content *io.SectionReader) error {
	if content.Size() > b.partBytes {
		return b.putInParts(ctx, key, content)
	}
	_, err := b.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.Name, Key: &key, Body: io.NewSectionReader(content, 0, content.Size())})
	return err
}

func (b Bucket) putInParts(ctx context.Context, key string, content *io.SectionReader) (err error) {
	upload, err := b.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &b.Name, Key: &key})
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			b.abort(ctx, key, upload.UploadId)
		}
	}()
	var parts []types.CompletedPart
	for start := int64(0); start < content.Size(); start += b.partBytes {
		number := new(int32(len(parts) + 1))
		part, err := b.UploadPart(ctx, &s3.UploadPartInput{
			Bucket: &b.Name, Key: &key, UploadId: upload.UploadId, PartNumber: number,
			Body: io.NewSectionReader(content, start, min(b.partBytes, content.Size()-start)),
		})
		if err != nil {
			return err
		}
		parts = append(parts, types.CompletedPart{PartNumber: number, ETag: part.ETag})
	}
	_, err = b.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &b.Name, Key: &key, UploadId: upload.UploadId, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	})
	return err
}

// abort frees the parts of an upload, which are paid for although nobody sees them.
func (b Bucket) abort(ctx context.Context, key string, uploadID *string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	_, _ = b.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &b.Name, Key: &key, UploadId: uploadID})
}

// RemoveAll deletes the files whose keys start with a prefix.
func (b Bucket) RemoveAll(ctx context.Context, prefix string) error {
	pages := s3.NewListObjectsV2Paginator(b, &s3.ListObjectsV2Input{Bucket: &b.Name, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, object := range page.Contents {
			if _, err := b.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.Name, Key: object.Key}); err != nil {
				return err
			}
		}
	}
	return nil
}
