// Package s3 reads and writes files in Amazon S3, or any store that speaks its protocol.
package s3

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"sluice/connectors"
	"sluice/connectors/fileset"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

const (
	methodOption      = "auth_method"
	anonymous         = "anonymous"
	skipGlacierOption = "skip_glacier_objects"
)

var withKeys = []option.Condition{option.When(methodOption, "basic", "session")}

var authentication = option.Set{{
	Name: remote.EndpointOption, Label: "Endpoint", Address: true, Example: "https://storage.example.com",
	Pattern: regexp.MustCompile(`^(https?://)?([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?(/[\w./-]*)?$`), Rule: "give a host name or an address, without the bucket",
	Help: "Leave it empty for Amazon. For another store, its address; a bare host name means https.",
}, {
	Name: "region", Label: "Region", Concealable: true, Default: "us-east-1", Address: true, Tuning: true,
	Pattern: regexp.MustCompile(`^[A-Za-z0-9-]+$`), Rule: "a region looks like eu-west-1",
	Help: "The region of the buckets. Most other stores take the default.",
}, {
	Name: methodOption, Label: "Sign In With", Kind: option.Choice, Default: "basic",
	Choices: []option.Item{{Value: "basic", Label: "Access key"}, {Value: "session", Label: "Temporary credentials"}, {Value: anonymous, Label: "Nothing (public bucket)"}},
	Help:    "Only the credentials given here are used, never those of the machine.",
}, {
	Name: "access_key_id", Label: "Access Key ID", Concealable: true, Required: true, ShownWhen: withKeys, Help: "The public half of the key. Amazon's start with AKIA or ASIA.",
}, {
	Name: "secret_access_key", Label: "Secret Access Key", Kind: option.Secret, Required: true, ShownWhen: withKeys, Help: "It signs requests, and is never sent.",
}, {
	Name: "session_token", Label: "Session Token", Kind: option.Secret, Required: true, ShownWhen: []option.Condition{option.When(methodOption, "session")},
	Help: "The token that came with a temporary key.",
}, {
	Name: "addressing_style", Label: "Addressing Style", Kind: option.Choice, Default: "auto", Choices: option.Items("auto", "path", "virtual"), Advanced: true, Address: true, Tuning: true,
	Help: "Whether the bucket goes in the path or in the host name. auto is virtual for Amazon and path for other stores.",
}}

var bucketField = option.Field{
	Name: "bucket", Label: "Bucket", Required: true, Example: "exports", Help: "The bucket's name.",
	Pattern: regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`), Rule: "give the name alone, without s3:// or a path",
}

var destination = fileset.Destination(connectors.URLForm{
	Schemes: []string{"s3"}, User: "access_key_id", Password: "secret_access_key", Host: remote.EndpointOption, Path: []string{"bucket", fileset.PathOption},
}, bucketField)

var source = slices.Concat(option.Set{bucketField}, fileset.Options("the whole bucket"), option.Set{{
	Name: "path", Label: "Exact Path", Advanced: true, Help: "One file, in place of a prefix. It needs no permission to list the bucket.",
}, {
	Name: skipGlacierOption, Label: "Skip Archived Files", Kind: option.Bool, Advanced: true,
	Help: "Leave out files in Glacier storage, and flag the job, where it would otherwise fail.",
}})

type connector struct{}

// New returns the connector.
func New() connectors.Connector { return connector{} }

func (connector) Spec() connectors.Spec {
	return connectors.Spec{
		Type: "s3", OtherTypes: []string{"s3_v2"}, Name: "Amazon S3", Category: fileset.Category,
		Summary: "Files in Amazon S3 or a compatible store, such as MinIO or Cloudflare R2.",
		Setup: []string{
			"In AWS IAM, create a user whose policy allows s3:ListBucket on the bucket and s3:GetObject on its files. Exports need s3:PutObject.",
			"Under the user's Security credentials, create an access key, then copy its ID and secret.",
			"Enter the bucket's region. For another store, enter its endpoint and a key from its own console.",
		},
		ReadsFiles: true, Authentication: authentication, Source: source, CheckSource: checkSource, Destination: destination,
	}
}

func checkSource(values option.Values, now time.Time, resumed bool) error {
	if strings.HasPrefix(values[fileset.PrefixOption], "s3://") {
		return fault.Field(fileset.PrefixOption, "this is the path within the bucket, without s3:// and the bucket's name")
	}
	return fileset.Check(values, now, resumed)
}

// Test asks for the list of buckets. A key need not be allowed that: a store
// checks the signature first, so being denied shows that the key is good.
func (connector) Test(ctx context.Context, run *connectors.Run) error {
	c := newClient(run)
	c.Retry = remote.Retry{Tries: 1} // Someone is waiting for the answer.
	err := c.call(ctx, func() error {
		reply, err := c.bucket.ListBuckets(ctx, &s3.ListBucketsInput{})
		if err == nil && reply.Owner == nil && reply.Buckets == nil {
			return errNotS3
		}
		return err
	})
	// Without a bucket there is nothing public to ask for, so any answer will do.
	status := remote.StatusOf(err)
	answered := errors.Is(err, errNotS3) || (status > 0 && status < http.StatusInternalServerError)
	if codeOf(err) == "AccessDenied" || (c.isAnonymous() && answered) {
		return nil
	}
	return c.advise(err)
}

func (connector) Fetch(ctx context.Context, run *connectors.Run) (connectors.Result, error) {
	c := newClient(run)
	return fileset.Select(run, c.base).Fetch(ctx, func(context.Context) (fileset.Store, error) { return c, nil })
}

func (connector) Write(ctx context.Context, run *connectors.Run, delivery connectors.Delivery) (string, error) {
	key, content, err := fileset.Export(run.Options, delivery)
	if err != nil {
		return "", err
	}
	key = strings.TrimLeft(key, "/")
	c := newClient(run)
	err = c.call(ctx, func() error { return c.bucket.Put(ctx, key, content) })
	return "s3://" + c.bucket.Name + "/" + key, c.advise(err)
}
