package trino

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"sluice/db/fault"
)

// S3 is how Sluice writes to an s3:// staging location. Trino reads it with a key of its own.
type S3 struct {
	// Endpoint is "" for Amazon's.
	Endpoint                     string
	Region                       string
	AccessKeyID, SecretAccessKey string
}

type bucket struct {
	*Cluster
	name, prefix string
}

func (b bucket) put(ctx context.Context, file string, content *io.SectionReader) error {
	return b.send(ctx, http.MethodPut, path.Join(b.prefix, file), nil, content, nil)
}

func (b bucket) remove(ctx context.Context, folder string) error {
	query := url.Values{"list-type": {"2"}, "prefix": {path.Join(b.prefix, folder) + "/"}}
	nothing := io.NewSectionReader(strings.NewReader(""), 0, 0)
	for {
		var listing struct {
			Keys        []string `xml:"Contents>Key"`
			IsTruncated bool
		}
		err := b.send(ctx, http.MethodGet, "", query, nothing, &listing)
		for _, key := range listing.Keys {
			err = cmp.Or(err, b.send(ctx, http.MethodDelete, key, nil, nothing, nil))
		}
		if err != nil || !listing.IsTruncated {
			return err
		}
	}
}

func (b bucket) send(ctx context.Context, method, key string, query url.Values, content *io.SectionReader, reply any) error {
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(content, 0, content.Size())); err != nil {
		return err
	}
	endpoint := strings.TrimSuffix(cmp.Or(b.S3.Endpoint, "https://s3."+b.S3.Region+".amazonaws.com"), "/")
	request, err := http.NewRequestWithContext(ctx, method, endpoint+path.Join("/", b.name, key), http.NoBody)
	if err != nil {
		return err
	}
	if content.Size() > 0 {
		request.Body, request.ContentLength = io.NopCloser(content), content.Size()
	}
	hash := hex.EncodeToString(sum.Sum(nil))
	request.URL.RawQuery = query.Encode()
	request.Header.Set("X-Amz-Content-Sha256", hash)
	credentials := aws.Credentials{AccessKeyID: b.S3.AccessKeyID, SecretAccessKey: b.S3.SecretAccessKey}
	// The store compares the time with its own, so it is the wall clock's.
	if err := v4.NewSigner().SignHTTP(ctx, credentials, request, hash, "s3", b.S3.Region, time.Now()); err != nil {
		return err
	}
	response, err := b.HTTP.Do(request)
	if err != nil {
		return b.unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		var problem struct{ Code string }
		_ = xml.NewDecoder(response.Body).Decode(&problem) // the status says enough
		kind := fault.Invalid
		if response.StatusCode >= http.StatusInternalServerError {
			kind = fault.Temporary
		}
		return fault.Field("staging_location", "S3 answered %s. Check the region, and that the key may put, list and delete there",
			strings.TrimSpace(response.Status+" "+problem.Code)).WithKind(kind)
	}
	if reply == nil {
		return nil
	}
	return xml.NewDecoder(response.Body).Decode(reply)
}
