package shopify

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"sluice/db/fault"
)

// reply is the body of an HTTP 200, which is also how most refusals arrive.
type reply struct {
	Data       node         `json:"data"`
	Errors     []replyError `json:"errors"`
	Extensions struct {
		Cost   queryCost `json:"cost"`
		Search []struct {
			Warnings []searchWarning `json:"warnings"`
		} `json:"search"`
	} `json:"extensions"`
	requestID string
}

type replyError struct {
	Message    string `json:"message"`
	Path       []any  `json:"path"`
	Extensions struct {
		Code string `json:"code"`
		// RequiredAccess names a scope that the app lacks.
		RequiredAccess string `json:"requiredAccess"`
	} `json:"extensions"`
}

// searchWarning says that part of a search was ignored.
type searchWarning struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

func (r reply) warnings() []searchWarning {
	var all []searchWarning
	for _, search := range r.Extensions.Search {
		all = append(all, search.Warnings...)
	}
	return all
}

func (r reply) has(code string) bool {
	return slices.ContainsFunc(r.Errors, func(e replyError) bool { return e.Extensions.Code == code })
}

// tooCostly reports a query that no wait would make affordable.
func (r reply) tooCostly() bool {
	cost := r.Extensions.Cost
	return r.has("MAX_COST_EXCEEDED") || r.has("THROTTLED") && cost.Requested > cost.Bucket.Capacity
}

var (
	errInternal = errors.New("Shopify had an internal error")
	errRefused  = errors.New("Shopify refused the query")
)

// passingFault returns an error if the same request is worth another try.
func (r reply) passingFault() error {
	switch {
	case r.has("INTERNAL_SERVER_ERROR"):
		return fault.New(fault.Temporary, "%w%s", errInternal, r.reference())
	case r.has("THROTTLED") && !r.Extensions.Cost.reported():
		return fault.New(fault.Temporary, "Shopify is throttling this app")
	case r.Data == nil && len(r.Errors) == 0:
		return fault.New(fault.Temporary, "Shopify's reply has no data%s", r.reference())
	}
	return nil
}

// failure returns the reply's errors, even if it has data beside them.
func (r reply) failure() error {
	if len(r.Errors) == 0 {
		return nil
	}
	refusal := &protectedError{said: r.Errors[0].Message}
	for _, e := range r.Errors {
		switch {
		case e.Extensions.RequiredAccess != "":
			return fault.New(fault.Forbidden, "Shopify denied access; give the app what it names: %s%s", e.Message, r.reference())
		case e.withholds():
			refusal.paths = append(refusal.paths, e.fieldPath())
		default:
			return fault.New(fault.Invalid, "%w: %s%s", errRefused, e.Message, r.reference())
		}
	}
	return refusal
}

// withholds reports a denial of data that the app's scopes allow. Shopify's docs show it for a field without any code.
func (e replyError) withholds() bool {
	return e.Extensions.Code == "ACCESS_DENIED" || e.Extensions.Code == "" && len(e.fieldPath()) > 0
}

func (r reply) reference() string {
	if r.requestID == "" {
		return ""
	}
	return " (request " + r.requestID + ")"
}

// fieldPath returns the error's path below the query's root, without the steps through lists.
func (e replyError) fieldPath() []string {
	var path []string
	for i, step := range e.Path {
		if name, isField := step.(string); isField && i > 0 && name != "nodes" {
			path = append(path, name)
		}
	}
	return path
}

var pageTitle = regexp.MustCompile(`(?s)<title>(.*?)</title>`)

// explainBody finds the message in an HTTP error, which may be JSON or a web page.
func explainBody(body []byte) string {
	if title := pageTitle.FindSubmatch(body); title != nil {
		return string(title[1])
	}
	var refusal struct {
		Errors      string `json:"errors"`
		Description string `json:"error_description"`
	}
	_ = json.Unmarshal(body, &refusal) // any other body is quoted as it is
	return cmp.Or(refusal.Errors, refusal.Description)
}
