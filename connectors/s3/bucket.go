package s3

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"

	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/db/bucket"
	"sluice/db/fault"
)

const maxListingBytes = 16 << 20

var errNotS3 = fault.New(fault.Invalid, "the reply is not S3's; check that the endpoint is that of the store's API, not of its console or of one bucket")

// client is a fileset.Store. The SDK spells and signs its requests, and remote sends them and tries them again.
type client struct {
	remote.Client
	bucket bucket.Bucket
	// base comes before the keys in the names of files.
	base string
}

func newClient(run *connectors.Run) *client {
	options := run.Options
	c := &client{base: "s3://" + options["bucket"] + "/", Client: remote.Client{
		Run: run, Service: "S3", Explain: explain, Code: errorCode, Secrets: []string{options["secret_access_key"], options["session_token"]},
	}}
	endpoint, style := remote.Endpoint(options, ""), options["addressing_style"]
	if endpoint != "" {
		host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(endpoint, "http://"), "https://"), "/")
		c.base = "s3://" + host + "/" + options["bucket"] + "/"
	}
	c.bucket = bucket.Open(bucket.Config{
		Name: options["bucket"], Region: options["region"], Endpoint: endpoint,
		PathStyle: style == "path" || (style == "auto" && endpoint != ""),
		Key:       aws.Credentials{AccessKeyID: options["access_key_id"], SecretAccessKey: options["secret_access_key"], SessionToken: options["session_token"]},
		HTTP:      transport{client: &c.Client},
	})
	return c
}

func (c *client) Close() error { return nil }

// transport sends the SDK's requests. A reply that is no success is its error.
type transport struct {
	client *remote.Client
	// encoding is the Accept-Encoding of a request for a file, whose bytes then arrive as they were sent.
	encoding string
}

func (t transport) Do(request *http.Request) (*http.Response, error) {
	if t.encoding != "" {
		request.Header.Set("Accept-Encoding", t.encoding)
	}
	response, err := t.client.Send(request)
	if err == nil && t.encoding == "" {
		response.Body = http.MaxBytesReader(nil, response.Body, maxListingBytes)
	}
	return response, err
}

// call tries a call of the SDK until it works, or fails for good.
func (c *client) call(ctx context.Context, attempt func() error) error {
	return c.Retrying(ctx, func() error {
		err := attempt()
		if own, isOwn := errors.AsType[*fault.Error](err); isOwn {
			return own
		}
		if _, unreadable := errors.AsType[*smithy.DeserializationError](err); unreadable {
			return errNotS3
		}
		// A store can answer 200 and then report, in the body, that it failed.
		if late, isLate := errors.AsType[smithy.APIError](err); isLate {
			return fault.New(fault.Temporary, "S3 answered %s", c.Quote(late.ErrorCode()))
		}
		if failed, isSDK := errors.AsType[*smithy.OperationError](err); isSDK {
			return fault.New(fault.Invalid, "cannot make a request to S3: %w", failed.Err)
		}
		return err
	})
}

type problem struct{ Code, Message string }

func problemIn(body []byte) (found problem) {
	_ = xml.Unmarshal(body, &found) // A body that is not S3's has no code.
	return found
}

func errorCode(body []byte) string { return problemIn(body).Code }

// explain leaves out the rest of an error, which quotes the signed request.
func explain(body []byte) string {
	problem := problemIn(body)
	if problem.Code == "" {
		return ""
	}
	return problem.Code + ": " + strings.TrimSuffix(problem.Message, ".")
}

func codeOf(err error) string {
	refused, ok := errors.AsType[*remote.StatusError](err)
	if !ok {
		return ""
	}
	return refused.Code
}

var advice = map[string]string{
	"AccessDenied":          "The key needs s3:ListBucket and s3:GetObject to read, and s3:PutObject to write",
	"InvalidAccessKeyId":    "Check the access key ID, and that the endpoint is the store that issued it",
	"SignatureDoesNotMatch": "Check the secret access key",
	"RequestTimeTooSkewed":  "Set this machine's clock",
	"NoSuchBucket":          "Check the bucket's name",
}

func (c *client) isAnonymous() bool { return c.Run.Options[methodOption] == anonymous }

// advise adds the way out to a refusal.
func (c *client) advise(err error) error {
	refused, ok := errors.AsType[*remote.StatusError](err)
	if !ok || fault.KindOf(err) == fault.Temporary {
		return err
	}
	given := c.Run.Options["region"]
	switch region, code := cmp.Or(refused.Header.Get("X-Amz-Bucket-Region"), given), codeOf(err); {
	case region != given && refused.Status != http.StatusForbidden:
		return fault.New(fault.Invalid, "the bucket is in the region %s, not %s; change the region in the authentication", c.Quote(region), given)
	case code == "InvalidObjectState":
		return fault.New(fault.Invalid, "%w. Restore it from the archive", err).
			WithRemedy(fault.Set("Skip archived files", "in."+skipGlacierOption, "true"))
	case c.isAnonymous() && refused.Status == http.StatusForbidden:
		return fault.New(fault.Invalid, "%w. Give an access key or, for a public file in a bucket that cannot be listed, its exact path", err)
	case advice[code] != "":
		return fault.New(fault.Invalid, "%w. %s", err, advice[code])
	}
	return err
}
