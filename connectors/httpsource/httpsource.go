// Package httpsource reads a file at a URL, or a JSON API that its options describe.
package httpsource

import (
	"context"
	"net/http"
	"slices"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

type connector struct{ limiters remote.Limiters }

// New returns the connector. Jobs that share it share each service's rate limit.
func New() connectors.Connector { return &connector{} }

func (*connector) Spec() connectors.Spec {
	return connectors.Spec{
		Type: "http", Name: "HTTP", Category: "Web",
		Summary: "A file at a URL, such as a published Google Sheet, or the records of any JSON API.",
		Setup: []string{
			"For a Google Sheet, choose File, Share, Publish to web, pick one sheet as CSV, and enter the link as the base URL.",
			"For an API, enter the address that its paths start with, and sign in as its documentation says.",
			"Each source adds a path to the base URL, and cannot lead to another host.",
		},
		ReadsFiles: true, FilesWhen: forFile,
		Authentication: authenticationOptions, Source: sourceOptions, CheckSource: checkSource, Shape: shape, Tables: tablesSpec(),
	}
}

func (c *connector) Test(ctx context.Context, run *connectors.Run) error {
	api := newClient(run, &c.limiters)
	api.Retry = remote.Retry{Tries: 1} // someone is waiting for the answer
	path := run.Options[testPathOption]
	address, err := api.address(testPathOption, path)
	if err != nil {
		return err
	}
	if err := api.authorize(ctx); err != nil {
		return err
	}
	err = api.send(ctx, remote.Request{URL: address.String()}, func(*http.Response) error { return nil })
	switch status := remote.StatusOf(err); {
	case path != "", address.RawQuery != "": // it names one thing, which must be there
	case status == http.StatusBadRequest, status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return nil // many APIs have nothing at their base
	case status == http.StatusForbidden:
		return fault.New(fault.Invalid, "%w. If the credentials open only some paths, give one of them to test", err)
	}
	return err
}

func (c *connector) Fetch(ctx context.Context, run *connectors.Run) (connectors.Result, error) {
	api := newClient(run, &c.limiters)
	if run.Options[contentOption] != fileContent {
		return api.readAPI(ctx)
	}
	file, err := api.request(pathOption, run.Options[pathOption])
	if err != nil {
		return connectors.Result{}, err
	}
	return api.download(ctx, file)
}

func shape(values option.Values) connectors.Shape {
	key := values.List(keyOption)
	if len(key) > 0 {
		// A child's own key may be unique only among the children of one parent.
		parents := templateOf(values).columns()
		key = append(slices.DeleteFunc(parents, func(column string) bool { return slices.Contains(key, column) }), key...)
	}
	return connectors.Shape{
		TimeField: values[timeFieldOption], Key: key,
		Windowed: values[timeFieldOption] != "", Whole: !values.Bool(connectors.Incremental),
	}
}
