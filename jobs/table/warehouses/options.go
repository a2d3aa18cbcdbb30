package warehouses

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/trino"
)

var catalogName = regexp.MustCompile(`^[a-z0-9_-]+$`)

const catalogRule = "a catalog's name has lower-case letters, digits, _ and -"

// Options declares a warehouse's settings.
var Options = option.Set{{
	Name: "type", Kind: option.Choice, Choices: option.Items("trino"), Default: "trino", Internal: true,
}, {
	Name: "url", Label: "Trino URL", Kind: option.URL, Required: true, Address: true, Example: "https://trino.example.com:8443",
	Help: "The address of the coordinator.",
}, {
	Name: "user", Label: "User", Required: true, Example: "sluice", Pattern: regexp.MustCompile(`^[^\x00-\x1f:]+$`), Rule: "a user's name has no colon",
	Help: "It needs to create schemas and tables in both catalogs.",
}, {
	Name: "password", Label: "Password", Kind: option.Secret, Help: "Trino takes one only over https.",
}, {
	Name: "catalog", Label: "Iceberg Catalog", Required: true, Example: "iceberg", Pattern: catalogName, Rule: catalogRule,
	Help: "Each database becomes a schema in it.",
}, {
	Name: "staging_catalog", Label: "Hive Catalog", Required: true, Example: "hive", Pattern: catalogName, Rule: catalogRule,
	Help: "Trino reads staged files through it.",
}, {
	Name: "staging_location", Label: "Staging Location", Required: true, Example: "s3://bucket/sluice",
	Pattern: regexp.MustCompile(`^(s3://[\w.-]+|(file://)?/[\w.@+-]+)(/[\w.@+-]+)*/?$`), Rule: "give s3://bucket/prefix or a folder's absolute path, without spaces",
	Help: "A place on S3, or a folder that has the same path here and on every Trino node.",
}, {
	Name: "access_key_id", Label: "S3 Access Key ID", Advanced: true, Help: "For a staging location on S3: a key that may put, list and delete there.",
}, {
	Name: "secret_access_key", Label: "S3 Secret Access Key", Kind: option.Secret, Advanced: true, Help: "It signs requests, and is never sent.",
}, {
	Name: "region", Label: "S3 Region", Default: "us-east-1", Advanced: true, Address: true,
	Pattern: regexp.MustCompile(`^[a-z0-9-]+$`), Rule: "a region looks like eu-west-1", Help: "The region of the bucket.",
}, {
	Name: "endpoint", Label: "S3 Endpoint", Kind: option.URL, Advanced: true, Address: true, Help: "The address of a store other than Amazon's.",
}}

// check holds the rules that Options cannot express.
func check(values option.Values) error {
	var problems []error
	address, err := url.Parse(values["url"])
	if err != nil || strings.Trim(address.Path, "/") != "" || address.RawQuery != "" || address.User != nil {
		problems = append(problems, fault.Field("url", "give only the scheme, host and port"))
	} else if values["password"] != "" && address.Scheme != "https" {
		problems = append(problems, fault.Field("password", "Trino takes one only over https. Change the url, or leave the password out"))
	}
	for _, key := range []string{"access_key_id", "secret_access_key"} {
		if values[key] == "" && strings.HasPrefix(values["staging_location"], "s3://") {
			problems = append(problems, fault.Field(key, "this is required for a staging location on S3"))
		}
	}
	return errors.Join(problems...)
}

// ParseConfig reads a warehouse's config file.
func ParseConfig(text string) (values option.Values, err error) {
	if yaml.Unmarshal([]byte(text), &values) != nil {
		// The parser's own words may quote a password.
		return nil, fault.New(fault.Invalid, "A warehouse's config is YAML with one `key: value` a line, of the keys %s", strings.Join(Options.Names(), ", "))
	}
	return values, nil
}

// Cluster returns a warehouse ready for use. Only admins set its addresses, so they may be private.
func (s *Service) Cluster(ctx context.Context, name string) (*trino.Cluster, error) {
	saved, err := s.Catalog.Warehouse(ctx, name)
	if fault.KindOf(err) == fault.NotFound {
		// To a caller, NotFound would mean that the table or the database is missing.
		return nil, fault.New(fault.Invalid, "There is no warehouse '%s'. An admin can add it", name).
			WithRemedy(fault.Do("Add the warehouse", fault.AddWarehouse, fault.Target{}))
	} else if err != nil {
		return nil, err
	}
	secrets, err := s.Box.Open(saved.Secrets)
	if err != nil {
		return nil, err
	}
	v := option.Values(saved.Options).With(secrets)
	location := v["staging_location"]
	if strings.HasPrefix(location, "/") {
		location = "file://" + location
	}
	return &trino.Cluster{
		Name: name, URL: v["url"], User: v["user"], Password: v["password"], Catalog: v["catalog"], StagingCatalog: v["staging_catalog"],
		StagingLocation: location, HTTP: s.HTTP, TempDir: s.TempDir,
		S3: trino.S3{Endpoint: v["endpoint"], Region: v["region"], AccessKeyID: v["access_key_id"], SecretAccessKey: v["secret_access_key"]},
	}, nil
}
