package httpsource

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
)

const pathsOption = "paths"

// tablesSpec has the options of one path, for several at once.
func tablesSpec() *connectors.TablesSpec {
	set := option.Set{{
		Name: pathsOption, Label: "Paths", Kind: option.Lines, Required: true, Example: "/tickets",
		Help: "One path a line, each a table, such as /tickets or /tickets/{id}/comments. Write people = /users to choose the name.",
	}}
	for _, field := range sourceOptions {
		switch {
		case field.Name == contentOption:
			field.Default = apiContent
		case field.Name == pathOption, field.Name == parentOption:
			continue
		case field.Name == connectors.Incremental && field.Applies(option.Values{contentOption: fileContent}):
			continue
		}
		set = append(set, field)
	}
	return &connectors.TablesSpec{Options: set, Check: func(values option.Values, now time.Time) error {
		_, err := tablesOf(values)
		return errors.Join(err, checkSource(values, now, false))
	}}
}

// ListTables asks nothing of the service, since the options name the tables.
func (*connector) ListTables(_ context.Context, run *connectors.Run) (connectors.Listing, error) {
	tables, err := tablesOf(run.Options)
	return connectors.Listing{Tables: tables}, err
}

var namedPath = regexp.MustCompile(`^(\w+)\s*=\s*(.*)$`)

func tablesOf(values option.Values) ([]connectors.Table, error) {
	shared, _ := sourceOptions.Split(values)
	var tables []connectors.Table
	for _, line := range values.Lines(pathsOption) {
		name, path := strings.Join(segments(line), "_"), line
		if named := namedPath.FindStringSubmatch(line); named != nil {
			name, path = named[1], named[2]
		}
		switch {
		case name == "":
			return nil, fault.Field(pathsOption, "%q gives no name for its table; write name = %s", line, line)
		case slices.ContainsFunc(tables, func(t connectors.Table) bool { return t.Name == name }):
			return nil, fault.Field(pathsOption, "two paths would be the table %s; write another_name = %s", name, path)
		}
		tables = append(tables, tableAt(name, shared.With(option.Values{pathOption: path})))
	}
	return tables, nil
}

func tableAt(name string, options option.Values) connectors.Table {
	table := connectors.Table{Name: name, Options: options, Key: shape(options).Key}
	switch {
	case !options.Bool(connectors.Incremental):
		table.Method, table.Why = connectors.Whole, "No field is given that shows changes."
	case len(table.Key) > 0:
		table.Method, table.Why = connectors.Changes, "Records have a key, and "+options[timeFieldOption]+" shows changes."
	default:
		table.Method, table.Why = connectors.NewRows, options[timeFieldOption]+" shows what is new, and records have no key."
	}
	return table
}
