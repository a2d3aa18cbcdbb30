package trino

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"sluice/db/bucket"
	"sluice/db/fault"
)

// S3 is how Sluice writes to an s3:// staging location. Trino reads it with a key of its own.
type S3 struct {
	// Endpoint is "" for Amazon's.
	Endpoint                     string
	Region                       string
	AccessKeyID, SecretAccessKey string
}

// stagingBucket is a staging location in S3.
type stagingBucket struct {
	cluster *Cluster
	bucket  bucket.Bucket
	prefix  string
}

func (c *Cluster) stagingBucket(name, prefix string) stagingBucket {
	return stagingBucket{cluster: c, prefix: prefix, bucket: bucket.Open(bucket.Config{
		Name: name, Region: c.S3.Region, Endpoint: c.S3.Endpoint, PathStyle: c.S3.Endpoint != "", HTTP: c.HTTP,
		Key: aws.Credentials{AccessKeyID: c.S3.AccessKeyID, SecretAccessKey: c.S3.SecretAccessKey},
	})}
}

func (b stagingBucket) put(ctx context.Context, file string, content *io.SectionReader) error {
	return b.explain(b.bucket.Put(ctx, path.Join(b.prefix, file), content))
}

func (b stagingBucket) remove(ctx context.Context, folder string) error {
	return b.explain(b.bucket.RemoveAll(ctx, path.Join(b.prefix, folder)+"/"))
}

func (b stagingBucket) explain(err error) error {
	if err == nil {
		return nil
	}
	refusal, refused := errors.AsType[smithy.APIError](err)
	reply, answered := errors.AsType[*smithyhttp.ResponseError](err)
	if !refused || !answered {
		return b.cluster.unreachable(err)
	}
	kind := fault.Invalid
	if reply.HTTPStatusCode() >= http.StatusInternalServerError {
		kind = fault.Temporary
	}
	return fault.Field("staging_location", "S3 answered %s %s. Check the region, and that the key may put, list and delete there",
		reply.Response.Status, refusal.ErrorCode()).WithKind(kind)
}
