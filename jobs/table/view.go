package table

import (
	"errors"
	"net/url"
	"strings"
	"time"

	"sluice/db/fault"
	"sluice/db/storage/browse"
	"sluice/db/storage/value"
)

// ParseView reads a view from the query of a URL, such as
//
//	column=qty&op=gt&value=5&q=tea&from=2026-09-21&to=2026-09-22&sort=qty&order=desc
//
// A filter without a column is left out. With an error, the rest is still read.
func ParseView(query url.Values) (browse.View, error) {
	view := browse.View{
		After: query.Get("after"), Before: query.Get("before"),
		Sort: query.Get("sort"), Descending: query.Get("order") == "desc", Search: strings.TrimSpace(query.Get("q")),
	}
	var fromErr, toErr error
	view.Range.Start, fromErr = parseBound(query, "from")
	view.Range.End, toErr = parseBound(query, "to")
	if span := view.Range; !span.End.IsZero() && !span.Start.Before(span.End) {
		toErr = fault.New(fault.Invalid, "The time range must end after it starts, but it goes from %s to %s",
			span.Start.Format(time.DateTime), span.End.Format(time.DateTime))
	}
	columns, operators, values := query["column"], query["op"], query["value"]
	if len(operators) != len(columns) || len(values) != len(columns) {
		return view, fault.New(fault.Invalid, "Each filter needs a column, an op and a value")
	}
	for i, column := range columns {
		if column != "" {
			view.Filters = append(view.Filters, browse.Filter{Column: column, Operator: browse.Operator(operators[i]), Value: values[i]})
		}
	}
	return view, errors.Join(fromErr, toErr)
}

func parseBound(query url.Values, name string) (time.Time, error) {
	text := query.Get(name)
	bound, ok := value.ParseTime(text, time.UTC)
	if !ok && text != "" {
		return time.Time{}, fault.Field(name, "%.40q is not a time such as 2026-09-21 14:00", text)
	}
	return bound, nil
}

// ViewQuery is the reverse of ParseView.
func ViewQuery(view browse.View) url.Values {
	query := url.Values{}
	for name, value := range map[string]string{
		"after": view.After, "before": view.Before, "sort": view.Sort, "q": view.Search,
		"from": formatBound(view.Range.Start), "to": formatBound(view.Range.End),
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	if view.Descending {
		query.Set("order", "desc")
	}
	for _, filter := range view.Filters {
		query.Add("column", filter.Column)
		query.Add("op", string(filter.Operator))
		query.Add("value", filter.Value)
	}
	return query
}

func formatBound(bound time.Time) string {
	if bound.IsZero() {
		return ""
	}
	return bound.UTC().Format("2006-01-02T15:04:05.999999999")
}
