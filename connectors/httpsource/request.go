package httpsource

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"sluice/connectors/format/jsonfile"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

// request is one call to the service. Its methods return changed copies.
type request struct {
	method  string
	address url.URL
	header  http.Header
	body    string
	// inBody sends the values for paging and times in the JSON body, and not in the query.
	inBody bool
}

// request returns the source's call to a path, which the option of that name gave.
func (c *client) request(name, path string) (request, error) {
	options := c.Run.Options
	address, err := c.address(name, path)
	if err != nil {
		return request{}, err
	}
	for _, parameter := range options.Lines("parameters") {
		name, value, _ := cut(parameter, "=")
		addParameter(address, name, value)
	}
	r := request{method: options[verbOption], address: *address, header: headers(options), body: options[bodyOption], inBody: pagesInBody(options)}
	if r.method == http.MethodPost && !options.Bool(allowPostOption) {
		return r, fault.Field(verbOption, "the authentication allows only GET, since a POST can change data; its owner can allow POST")
	}
	if r.method == http.MethodPost && r.header.Get("Content-Type") == "" {
		r.header.Set("Content-Type", "application/json")
	}
	if options[contentOption] != fileContent && r.header.Get("Accept") == "" {
		r.header.Set("Accept", "application/json")
	}
	return r, nil
}

func (r request) remote() remote.Request {
	return remote.Request{Method: r.method, URL: r.address.String(), Header: r.header, Body: []byte(r.body)}
}

func (r request) equal(other request) bool { return r.address == other.address && r.body == other.body }

// with gives a parameter one value: a string, or a json.Number.
func (r request) with(name string, value any) request {
	if !r.inBody {
		r.address = *withParameter(r.address, name, fmt.Sprint(value))
		return r
	}
	root := r.bodyObject()
	object, path := root, jsonfile.ParsePath(name)
	for i, step := range path {
		if i == len(path)-1 {
			object[step] = value
			break
		}
		inner, isObject := object[step].(map[string]any)
		if !isObject {
			inner = map[string]any{}
			object[step] = inner
		}
		object = inner
	}
	encoded, _ := json.Marshal(root) // It was decoded from JSON.
	r.body = string(encoded)
	return r
}

func (r request) bodyObject() map[string]any {
	object := map[string]any{}
	decoder := json.NewDecoder(strings.NewReader(r.body))
	decoder.UseNumber()
	_ = decoder.Decode(&object) // The body was checked as an option, and may be empty.
	return object
}
