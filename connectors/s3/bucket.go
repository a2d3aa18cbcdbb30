package s3

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

const (
	// emptyBodyHash is the SHA-256 of nothing.
	emptyBodyHash = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	maxXMLBytes   = 16 << 20
)

// hostLabel matches the bucket names that a store's certificate covers as part of a host name.
var hostLabel = regexp.MustCompile(`^[a-z0-9-]+$`)

// bucket is a fileset.Store. Its Origin is the bucket's address, or the
// store's if the run names no bucket.
type bucket struct {
	remote.Client
	// name comes before the keys in the names of files.
	name string
}

func newBucket(run *connectors.Run) (*bucket, error) {
	options := run.Options
	name, region, custom := options["bucket"], options["region"], options[remote.EndpointOption] != ""
	amazon := "s3." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		amazon += ".cn"
	}
	endpoint := remote.Endpoint(options, amazon)
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	address, err := url.Parse(endpoint)
	if err != nil {
		return nil, fault.Field(remote.EndpointOption, "is not an address: %w", err)
	}
	b := &bucket{name: "s3://" + name + "/", Client: remote.Client{
		Run: run, Service: "S3", Explain: explain, Code: errorCode, Secrets: []string{options["secret_access_key"], options["session_token"]},
	}}
	if custom {
		b.name = "s3://" + address.Host + "/" + name + "/"
	}
	switch style := options["addressing_style"]; {
	case name == "":
	case style == "virtual", style == "auto" && !custom && hostLabel.MatchString(name):
		address.Host = name + "." + address.Host
	default:
		address.Path += "/" + name
	}
	b.Origin = address.String()
	if options[methodOption] != anonymous {
		b.Sign = b.sign
	}
	return b, nil
}

func (b *bucket) Close() error { return nil }

func (b *bucket) address(key string) string {
	return b.Origin + "/" + httpbinding.EscapePath(key, false)
}

// sign covers only the headers that it adds, since proxies rewrite others. It
// goes by the wall clock, which is what the store compares with its own.
func (b *bucket) sign(request *http.Request) error {
	options, unsigned := b.Run.Options, request.Header
	request.Header = http.Header{"X-Amz-Content-Sha256": {emptyBodyHash}}
	defer maps.Copy(request.Header, unsigned)
	key := aws.Credentials{AccessKeyID: options["access_key_id"], SecretAccessKey: options["secret_access_key"], SessionToken: options["session_token"]}
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	return signer.SignHTTP(request.Context(), key, request, emptyBodyHash, "s3", options["region"], time.Now())
}

// xml reads a reply, whose root element into must name.
func (b *bucket) xml(ctx context.Context, address string, into any) error {
	return b.Do(ctx, remote.Request{URL: address}, func(response *http.Response) error {
		body, err := io.ReadAll(io.LimitReader(response.Body, maxXMLBytes))
		if err != nil {
			return err
		}
		if err := xml.Unmarshal(body, into); err != nil {
			return fault.New(fault.Invalid, "the reply is not S3's (%w); check that the endpoint is that of the store's API, not of its console or of one bucket", err)
		}
		return nil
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
	"AccessDenied":          "The key needs s3:ListBucket on the bucket and s3:GetObject on its files",
	"InvalidAccessKeyId":    "Check the access key ID, and that the endpoint is the store that issued it",
	"SignatureDoesNotMatch": "Check the secret access key",
	"RequestTimeTooSkewed":  "Set this machine's clock",
	"NoSuchBucket":          "Check the bucket's name",
}

// advise adds the way out to a refusal.
func (b *bucket) advise(err error) error {
	refused, ok := errors.AsType[*remote.StatusError](err)
	if !ok || fault.KindOf(err) == fault.Temporary {
		return err
	}
	given := b.Run.Options["region"]
	switch region, code := cmp.Or(refused.Header.Get("X-Amz-Bucket-Region"), given), codeOf(err); {
	case region != given && refused.Status != http.StatusForbidden:
		return fault.New(fault.Invalid, "the bucket is in the region %s, not %s; change the region in the authentication", b.Quote(region), given)
	case code == "InvalidObjectState":
		return fault.New(fault.Invalid, "%w. Restore it from the archive", err).
			WithRemedy(fault.Set("Skip archived files", "in."+skipGlacierOption, "true"))
	case b.Sign == nil && refused.Status == http.StatusForbidden:
		return fault.New(fault.Invalid, "%w. Give an access key or, for a public file in a bucket that cannot be listed, its exact path", err)
	case advice[code] != "":
		return fault.New(fault.Invalid, "%w. %s", err, advice[code])
	}
	return err
}
