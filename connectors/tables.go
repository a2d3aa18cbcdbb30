package connectors

import (
	"context"
	"time"

	"sluice/connectors/option"
)

// Lister is a connector that can name its tables, so that one source reads
// many. Its Spec has Tables.
type Lister interface {
	Connector
	// ListTables reads no records. run.Options holds the authentication's options
	// and those of Spec.Tables, and the run has no spool or cursor. Returning no
	// error promises that no table is missing, since one that is counts as vanished.
	ListTables(ctx context.Context, run *Run) (Listing, error)
}

// TablesSpec declares the options of a source of many tables, which stand in
// place of Spec.Source.
type TablesSpec struct {
	// Options should all have defaults, so that nothing need be typed.
	Options option.Set
	// Check is as Spec.CheckSource, and may be nil.
	Check func(values option.Values, now time.Time) error
}

// Listing is the tables behind one authentication.
type Listing struct {
	Tables []Table
	// Timezone is the IANA zone to suggest for new tables, such as a shop's own. It may be empty.
	Timezone string
}

// Table is one thing that can be read into a table.
type Table struct {
	// Name is unique in its listing, spelled as the other system has it, and the
	// same in every run. Sluice makes a table's name of it.
	Name string `json:"name"`
	// FullName is a longer name that also picks the table, such as public.orders. It may be empty.
	FullName string `json:"full_name,omitempty"`
	// Options are all the Spec.Source options that read this table by its Method,
	// as an ordinary source would give them.
	Options option.Values `json:"options,omitempty"`
	// Key lists the fields that identify a record, if any do.
	Key    []string `json:"key,omitempty"`
	Method Method   `json:"method"`
	// Why gives the reason for the method, as a short sentence.
	Why string `json:"why,omitempty"`
	// Columns names the fields, if they are known without reading records.
	Columns []string `json:"columns,omitempty"`
	// Rows is an estimate, or 0 if there is no cheap one.
	Rows int64 `json:"rows,omitempty"`
	// Unavailable says why the table cannot be read, such as a scope that is missing.
	Unavailable string `json:"unavailable,omitempty"`
	// OnRequest marks a table that no pattern picks, only its name: a view, or a costly one.
	OnRequest bool `json:"on_request,omitempty"`
	// Reading names the reading that feeds this table and others; see JointReader.
	Reading string `json:"reading,omitempty"`
}

// Method is how a table is kept in step.
type Method string

const (
	// Changes reads what changed since the cursor, and merges it on the key.
	Changes Method = "changes"
	// NewRows reads what was added since the cursor. It suits records that never change.
	NewRows Method = "new_rows"
	// Whole reads everything each time, and makes the table equal to it.
	Whole Method = "whole"
)

// JointReader is a Lister that feeds several tables from one reading.
type JointReader interface {
	Lister
	// FetchTogether does what Fetch would do for each run, and returns an outcome
	// for each, in order. An error fails them all.
	//
	// The runs are two or more tables with the same Reading. Each has its own
	// options, cursor, spool and keys, and the cursors may differ. They share all
	// else, the checkpoint too: one taken on any spool keeps the closed parts of
	// all, and is resumed only by the same runs in the same order.
	FetchTogether(ctx context.Context, runs []*Run) ([]Outcome, error)
}

// Outcome is how one table of a joint reading ended.
type Outcome struct {
	Result Result
	Err    error
}
