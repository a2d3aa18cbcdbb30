package httpsource

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/connectors/window"
	"sluice/db/fault"
)

const (
	methodOption        = "auth_method"
	testPathOption      = "test_path"
	contentOption       = "content"
	fileContent         = "file"
	apiContent          = "api"
	pathOption          = "path"
	verbOption          = "method"
	allowPostOption     = "allow_post"
	bodyOption          = "body"
	parentOption        = "parent_path"
	parentRecordsOption = "parent_records_path"
	unpagedOption       = "children_unpaged"
	noPaging            = "none"
	recordsOption       = "records_path"
	absentOption        = "empty_when_absent"
	pagingOption        = "paging"
	moreOption          = "more_path"
	timeFieldOption     = "time_field"
	keyOption           = "key"
)

func when(field string, oneOf ...string) []option.Condition {
	return []option.Condition{option.When(field, oneOf...)}
}

var (
	forFile   = when(contentOption, fileContent)
	forAPI    = when(contentOption, apiContent)
	forPost   = when(verbOption, http.MethodPost)
	forOAuth  = when(methodOption, "oauth2")
	forWindow = slices.Concat(forAPI, when(connectors.Incremental, "true"))
)

var authenticationOptions = option.Set{{
	Name: remote.EndpointOption, Label: "Base URL", Kind: option.URL, Required: true, Address: true, Example: "https://api.example.com/v1",
	Help: "What every request starts with, or the whole address of one file. Credentials go only to its host.",
}, {
	Name: methodOption, Label: "Sign In With", Kind: option.Choice, Default: "none", Help: "How requests prove who is asking.",
	Choices: []option.Item{
		{Value: "none", Label: "Nothing"}, {Value: "bearer", Label: "Bearer token"}, {Value: "basic", Label: "User and password"},
		{Value: "header", Label: "A key in a header"}, {Value: "oauth2", Label: "OAuth2 client credentials"},
	},
}, {
	Name: "token", Label: "Token", Kind: option.Secret, Required: true, Account: true, ShownWhen: when(methodOption, "bearer"), Help: "The token alone, without the word Bearer.",
}, {
	Name: "user", Label: "User", Kind: option.Secret, Required: true, Account: true, ShownWhen: when(methodOption, "basic"), Help: "The user name, or the API key where the service wants it here.",
}, {
	Name: "password", Label: "Password", Kind: option.Secret, ShownWhen: when(methodOption, "basic"), Help: "The password, if there is one.",
}, {
	Name: "header_name", Label: "Header", Required: true, ShownWhen: when(methodOption, "header"), Example: "X-API-Key", Help: "The header's name.",
	Pattern: regexp.MustCompile(`^[\w-]+$`), Rule: "give the name alone, without a colon",
}, {
	Name: "header_value", Label: "Value", Kind: option.Secret, Required: true, Account: true, ShownWhen: when(methodOption, "header"), Help: "All of the header's value.",
}, {
	Name: "token_url", Label: "Token URL", Kind: option.URL, Required: true, Address: true, ShownWhen: forOAuth, Help: "Where the client credentials are exchanged for a token.",
}, {
	Name: "client_id", Label: "Client ID", Required: true, Account: true, ShownWhen: forOAuth, Help: "The client's id.",
}, {
	Name: "client_secret", Label: "Client Secret", Kind: option.Secret, Required: true, ShownWhen: forOAuth, Help: "It goes only to the token URL.",
}, {
	Name: "scope", Label: "Scope", ShownWhen: forOAuth, Help: "The scopes to ask for, separated by spaces.",
}, {
	Name: "audience", Label: "Audience", Advanced: true, ShownWhen: forOAuth, Help: "The API that the token is for, where the provider asks.",
}, {
	Name: "client_auth", Label: "Send the Secret In", Kind: option.Choice, Default: "header", Choices: option.Items("header", "body"), Advanced: true, ShownWhen: forOAuth,
	Help: "Where the token URL expects the client's id and secret.",
}, {
	Name: allowPostOption, Label: "Allow POST", Kind: option.Bool, Advanced: true,
	Help: "For an API that is read by POST. Whoever may use this authentication can then send any POST with its credentials.",
}, {
	Name: testPathOption, Label: "Test Path", Advanced: true, Example: "/me",
	Help: "A path that the connection test must be able to read. Without one it asks for the base URL.",
}, {
	Name: "requests_per_minute", Label: "Requests a Minute", Kind: option.Int, Min: 1, Advanced: true,
	Help: "A limit that all jobs on this base URL share. Without one, Sluice slows down when the service says so.",
}}

var requestOptions = option.Set{{
	Name: contentOption, Label: "Read", Kind: option.Choice, Default: fileContent, Help: "What is at the address.",
	Choices: []option.Item{{Value: fileContent, Label: "A file"}, {Value: "api", Label: "A JSON API"}},
}, {
	Name: pathOption, Label: "Path", Example: "/orders",
	Help: "What follows the base URL. Leave it empty to read the base URL itself. In an API, /tickets/{id}/comments is read for each record of /tickets.",
}, {
	Name: verbOption, Label: "Method", Kind: option.Choice, Default: http.MethodGet, Choices: option.Items(http.MethodGet, http.MethodPost), Advanced: true,
	Help: "POST is for searches and reports. It may be sent more than once, and the authentication must allow it.",
}, {
	Name: bodyOption, Label: "Body", Kind: option.Lines, Advanced: true, ShownWhen: forPost, Example: `{"status": "open"}`,
	Help: "What to send: JSON, unless a Content-Type header says otherwise. It is not secret.",
}, {
	Name: "paging_in", Label: "Send Paging and Times In", Kind: option.Choice, Default: bodyOption, Choices: option.Items(bodyOption, "query"),
	Advanced: true, Tuning: true, ShownWhen: slices.Concat(forAPI, forPost), Help: "In a JSON body, a parameter's name is a path, such as variables.after.",
}, {
	Name: "parameters", Label: "Parameters", Kind: option.Lines, Example: "status=any", Help: "Query parameters, one name=value a line. They are not secret.",
}, {
	Name: "headers", Label: "Headers", Kind: option.Lines, Advanced: true, Example: "API-Version: 2", Help: "More headers, one Name: value a line. They are not secret.",
}, {
	Name: connectors.Incremental, Label: "Only When Changed", Kind: option.Bool, ShownWhen: forFile, Help: "Leave the table as it is while the file is the same.",
}}

var pageOptions = option.Set{{
	Name: recordsOption, Label: "Records", ShownWhen: forAPI, Example: "data.items", Help: "The path to the list of records in a reply. Leave it empty if the reply is the list, or names it as the path does.",
}, {
	Name: absentOption, Label: "An Absent List Is Empty", Kind: option.Bool, Advanced: true, Tuning: true, ShownWhen: forAPI,
	Help: "For an API that leaves the list out, or makes it null, when there are no records.",
}, {
	Name: pagingOption, Label: "Paging", Kind: option.Choice, ShownWhen: forAPI, Tuning: true,
	Help: "How to get the next page. Left out, links are followed, and a first page that has none and looks full stops the run.",
	Choices: []option.Item{
		{Value: "link", Label: "Follow the next link, if there is one"}, {Value: "page", Label: "Page number"},
		{Value: "offset", Label: "Offset"}, {Value: "cursor", Label: "Cursor"}, {Value: noPaging, Label: "Read only the first page"},
	},
}, {
	Name: "next_path", Label: "Next Link", ShownWhen: slices.Concat(forAPI, when(pagingOption, "", "link")), Tuning: true, Example: "links.next",
	Help: "The path to the next page's address in a reply. Leave it empty to use the Link header.",
}, {
	Name: "page_parameter", Label: "Page Parameter", Default: "page", ShownWhen: when(pagingOption, "page"), Tuning: true, Help: "The parameter that takes the page's number.",
}, {
	Name: "first_page", Label: "First Page", Kind: option.Int, Required: true, ShownWhen: when(pagingOption, "page"), Example: "1",
	Help: "The number that the API counts from, 0 or 1. It has no default, since a wrong one would leave a page out.",
}, {
	Name: "offset_parameter", Label: "Offset Parameter", Default: "offset", ShownWhen: when(pagingOption, "offset"), Tuning: true,
	Help: "The parameter that takes how many records to skip.",
}, {
	Name: "cursor_path", Label: "Cursor", Required: true, ShownWhen: when(pagingOption, "cursor"), Tuning: true, Example: "meta.next_cursor",
	Help: "The path to the next page's cursor in a reply. data.-1.id is the id of the last record.",
}, {
	Name: "cursor_parameter", Label: "Cursor Parameter", Default: "cursor", ShownWhen: when(pagingOption, "cursor"), Tuning: true, Help: "The parameter that takes the cursor.",
}, {
	Name: moreOption, Label: "More Pages", Advanced: true, Tuning: true,
	ShownWhen: slices.Concat(forAPI, when(pagingOption, "", "link", "page", "offset", "cursor")), Example: "has_more",
	Help: "The path to a value that is false or null on the last page.",
}, {
	Name: keyOption, Label: "Key", Kind: option.List, ShownWhen: forAPI, Example: "id", Help: "The paths of the fields that identify a record.",
}, {
	Name: parentOption, Label: "Parent Path", Advanced: true, ShownWhen: forAPI, Example: "/tickets?status=all",
	Help: "The list whose records fill the path's placeholders, if it is not what precedes them.",
}, {
	Name: parentRecordsOption, Label: "Parent Records", Advanced: true, ShownWhen: forAPI,
	Help: "The path to the records in the parent's replies, if it is not the same as in the children's.",
}, {
	Name: unpagedOption, Label: "Children Have One Page", Kind: option.Bool, Advanced: true, Tuning: true, ShownWhen: when(pagingOption, "page", "offset"),
	Help: "For a path with placeholders, where only the parent's list has pages.",
}}

var timeOptions = option.Set{window.CatchUpField("30d", forAPI...), {
	Name: timeFieldOption, Label: "Time Field", Required: true, ShownWhen: forWindow, Example: "updated_at",
	Help: "The path to the time in a record that the API filters by, as ISO 8601 or a Unix time.",
}, {
	Name: "start_parameter", Label: "Start Parameter", ShownWhen: forWindow, Tuning: true, Example: "updated_since",
	Help: "The parameter that takes the earliest time. Without one, each run reads all pages and keeps what is new.",
}, {
	Name: "end_parameter", Label: "End Parameter", ShownWhen: forWindow, Advanced: true, Tuning: true, Help: "The parameter that takes the latest time, if the API needs one.",
}, {
	Name: "time_format", Label: "Parameter Format", Kind: option.Choice, Default: "iso8601", ShownWhen: forWindow, Tuning: true, Help: "How these parameters spell a time, in UTC.",
	Choices: []option.Item{
		{Value: "iso8601", Label: "2026-09-21T14:13:20Z"}, {Value: "datetime", Label: "2026-09-21 14:13:20"}, {Value: "date", Label: "2026-09-21"},
		{Value: "unix", Label: "Unix seconds"}, {Value: "unix_ms", Label: "Unix milliseconds"},
	},
}, {
	Name: "start_time", Label: "Start", Kind: option.Time, ShownWhen: forWindow, Help: "Where the first run starts. Leave it empty for all records.",
}}

// The lookback of two days covers times that are bare dates, in any zone.
var sourceOptions = slices.Concat(requestOptions, pageOptions, window.Options("2d", forAPI...), timeOptions)

// reservedHeaders hold credentials, or would change which bytes come back from where.
var reservedHeaders = []string{"authorization", "cookie", "host", "range", "accept-encoding"}

func checkSource(values option.Values, _ time.Time, _ bool) error {
	var problems []error
	for _, line := range values.Lines("parameters") {
		if name, _, ok := cut(line, "="); !ok || name == "" {
			problems = append(problems, fault.Field("parameters", "%q is not name=value", line))
		}
	}
	for n, line := range values.Lines("headers") {
		switch name, value, ok := cut(line, ":"); {
		case !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			problems = append(problems, fault.Field("headers", "line %d is not Name: value", n+1))
		case slices.Contains(reservedHeaders, strings.ToLower(name)):
			problems = append(problems, fault.Field("headers", "cannot set %s; credentials and the address belong to the authentication", name))
		}
	}
	return errors.Join(append(problems, checkBody(values), checkParent(values))...)
}

func headers(values option.Values) http.Header {
	header := http.Header{}
	for _, line := range values.Lines("headers") {
		name, value, _ := cut(line, ":")
		header.Add(name, value)
	}
	return header
}

// sendsJSON is false for a body of another kind, such as a form.
func sendsJSON(values option.Values) bool {
	kind := headers(values).Get("Content-Type")
	return kind == "" || strings.Contains(kind, "json")
}

// pagesInBody reports whether paging and times are sent in the body.
func pagesInBody(values option.Values) bool {
	return values["paging_in"] == bodyOption && sendsJSON(values) && strings.HasPrefix(cmp.Or(values[bodyOption], "{"), "{")
}

func checkBody(values option.Values) error {
	if values[bodyOption] == "" || !sendsJSON(values) {
		return nil
	}
	var checked json.RawMessage
	if err := json.Unmarshal([]byte(values[bodyOption]), &checked); err != nil {
		return fault.Field(bodyOption, "this is not JSON (%w); a body of another kind needs a Content-Type header", err)
	}
	return nil
}

func checkParent(values option.Values) error {
	if values[parentOption] != "" && !placeholder.MatchString(values[pathOption]) {
		return fault.Field(parentOption, "needs a placeholder in the path, such as {id}, for a field of its records")
	}
	return nil
}

func cut(line, separator string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(line, separator)
	return strings.TrimSpace(name), strings.TrimSpace(value), ok
}
