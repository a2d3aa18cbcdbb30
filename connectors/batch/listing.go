package batch

import (
	"context"
	"slices"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
)

// tablesSpec has the options of a source that reads all three exports.
func tablesSpec() *connectors.TablesSpec {
	shared := []string{nativeOption, customOption, segmentOption, eventsOption, startOption, "lookback", "catch_up", partialOption, timeoutOption}
	set := sourceOptions.Where(func(f option.Field) bool { return slices.Contains(shared, f.Name) })
	for i := range set {
		set[i].ShownWhen, set[i].Required = nil, false
		if set[i].Name == startOption {
			set[i].Help = "The first moment of events and reachability to import. Leave it empty for all 90 days that Batch keeps."
		}
	}
	return &connectors.TablesSpec{Options: set, Check: func(values option.Values, now time.Time) error {
		// A start that has aged out is each table's concern, since one with a cursor goes on.
		return checkDates(logOptions(events, values).With(option.Values{endOption: "now"}), now, true)
	}}
}

func logOptions(source string, shared option.Values) option.Values {
	values := shared.With(option.Values{sourceOption: source, connectors.Incremental: "true"})
	if shared[startOption] == "" {
		values[fromOldestOption] = "true"
	}
	return values
}

// ListTables orders no export. The tables' jobs share the project's pace, as all jobs do.
func (c *connector) ListTables(ctx context.Context, run *connectors.Run) (connectors.Listing, error) {
	if err := c.api(run).list(ctx); err != nil {
		return connectors.Listing{}, err
	}
	shared, _ := tablesSpec().Options.Split(run.Options)
	const whyLog = "Batch exports them by time, and they do not change."
	listing := connectors.Listing{Tables: []connectors.Table{
		{
			Name: "profiles", Options: shared.With(option.Values{sourceOption: attributes}),
			Method: connectors.Whole, Why: "Batch exports profiles only as they are now, all at once.",
		},
		{Name: "events", Options: logOptions(events, shared), Method: connectors.NewRows, Why: whyLog},
		{Name: "reachability", Options: logOptions(reachability, shared), Method: connectors.NewRows, Why: whyLog},
	}}
	for i := range listing.Tables {
		table := &listing.Tables[i]
		// Only the options that apply stay, so that a change to another table's does not start this one over.
		own, err := sourceOptions.Resolve(table.Options)
		if err != nil {
			return connectors.Listing{}, err
		}
		table.Options = own
		for _, field := range shape(own).Fields {
			table.Columns = append(table.Columns, field.Name)
		}
	}
	return listing, nil
}
