// Package connectors is the contract between Sluice and the systems that it reads and writes.
// A connector fetches records into files. It never sees a table.
package connectors

import (
	"context"
	"slices"
	"time"

	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
)

// Connector reads one kind of system. One value serves all jobs at once.
//
// Its errors are shown to people and hold no secret. A fault.Temporary error
// has a saved source's run tried again later; any other kind is final.
type Connector interface {
	Spec() Spec
	// Test checks the authentication, as cheaply as the service allows.
	// run.Options holds only the authentication's options.
	Test(ctx context.Context, run *Run) error
	// Fetch reads the source. Returning no error promises that nothing is
	// missing, since the result may replace a table.
	Fetch(ctx context.Context, run *Run) (Result, error)
}

// Spec declares a connector. Its catalog card, forms, validation and reference
// page all come from here.
type Spec struct {
	// Type is the name in load configs.
	Type     string
	Name     string
	Category string
	Summary  string
	// Setup lists the steps that lead to credentials, shown beside the form.
	Setup []string
	// Authentication holds addresses and secrets; it is empty if none is needed.
	Authentication option.Set
	// Anonymous says that a load config may leave all of Authentication out.
	Anonymous bool
	Source    option.Set
	// Tables is set if the connector is a Lister.
	Tables *TablesSpec
	// Destination is set if the connector is a Writer. WriteOnly says that it cannot be a source.
	Destination *DestinationSpec
	WriteOnly   bool
	// ReadsFiles says that the records are in people's files, so that a parser applies.
	ReadsFiles bool
	// FilesWhen narrows ReadsFiles to the sources that meet these conditions; see For.
	FilesWhen []option.Condition
	// PreviewCost says what a preview uses up, if it is more than a request.
	PreviewCost string
	// CheckAuthentication and CheckSource hold the rules that span options.
	// They get resolved values, return fault.Field errors, and may be nil.
	CheckAuthentication func(values option.Values) error
	// resumed is true when a cursor stands in for the configured start.
	CheckSource func(values option.Values, now time.Time, resumed bool) error
	// OtherTypes are Treasure Data's other names for the connector, and Aliases those for its options.
	OtherTypes []string
	Aliases    map[string]string
	// Adapt turns the rest of Treasure Data's options into Sluice's, in place. It may be nil.
	Adapt func(values option.Values) (ignored []string, err error)
	// Shape says what is known of the records before any is read. It may be nil.
	Shape func(values option.Values) Shape
}

// For returns the spec as it holds for a source with these resolved options.
func (s Spec) For(values option.Values) Spec {
	s.ReadsFiles = s.ReadsFiles && option.Field{ShownWhen: s.FilesWhen}.Applies(values)
	return s
}

// Incremental is the name of the option, shared by all connectors, that makes
// a saved source read only what is new.
const Incremental = "incremental"

// Folder is the name of the option by which an admin's authentication opens a
// folder of this machine to sources.
const Folder = "folder"

// File is the name of the option by which an admin's authentication opens one
// file of this machine to its own sources.
const File = "file"

// Shape is what a connector knows about its records.
type Shape struct {
	// Fields come first in the table, in this order, even if no record has
	// them. Other fields follow, with guessed types.
	Fields []record.Field
	// TimeField fills the table's time unless another column is chosen.
	TimeField string
	// Key identifies a record; the wizard offers it for merging.
	Key []string
	// FindsKey says that the fetch may tell a key, as Result.Key.
	FindsKey bool
	// Windowed says that the source reads a range of time, so it can be backfilled.
	Windowed bool
	// Whole says that each run reads all that there is, so appending two runs doubles rows.
	Whole bool
	// TrueNulls says that no text, such as NA, stands for a missing value.
	TrueNulls bool
}

// Registry is the connectors of one Sluice.
type Registry []Connector

// Find returns the connector of a type.
func (r Registry) Find(connectorType string) (Connector, error) {
	types := make([]string, len(r))
	for i, connector := range r {
		spec := connector.Spec()
		if spec.Type == connectorType || slices.Contains(spec.OtherTypes, connectorType) {
			return connector, nil
		}
		types[i] = spec.Type
	}
	return nil, fault.Field("type", "%q is not one of the connectors %v%s", connectorType, types, fault.Suggest(connectorType, types))
}
