package connectors

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/dustin/go-humanize"

	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
)

// Writer is a connector that also takes rows. Its Spec has a Destination.
type Writer interface {
	Connector
	// Write delivers all the rows or none, and returns where they went, in words
	// for the job's log. run.Options are the authentication's and the destination's.
	Write(ctx context.Context, run *Run, delivery Delivery) (place string, err error)
}

// Confirmer is a writer that can find out afterwards whether a delivery took effect.
type Confirmer interface {
	Writer
	Delivered(ctx context.Context, run *Run, deliveryID string) (bool, error)
}

// DestinationSpec declares how a connector is written to.
type DestinationSpec struct {
	Options option.Set
	// Aliases has the option that each of Treasure Data's other names stands for.
	Aliases map[string]string
	// Fixed has Treasure Data's options that Sluice lacks, each with the values that ask for what it does anyway.
	// Without values, the option has no effect on what is written.
	Fixed map[string][]string
	// Check holds the rules that span Options. It gets resolved values, and may be nil.
	Check func(values option.Values) error
	URL   URLForm
}

// URLForm says which option each part of a result URL sets. The URL's query sets any option by name.
type URLForm struct {
	// Schemes start with the one that is shown.
	Schemes                    []string
	User, Password, Host, Port string
	// Path has an option for each segment. The last takes all that remain.
	Path []string
	// Rooted keeps the slash before a path that is one option.
	Rooted bool
	// Read, if set, reads the whole URL in place of the rules above.
	Read func(address *url.URL) option.Values
}

// Writable is the name of the option by which an admin's authentication also opens its Folder to exports.
const Writable = "writable"

// MessagesCategory is where the catalog lists the connectors that reach people.
const MessagesCategory = "Messages"

// OnlyWithRows is the option by which a destination gets nothing from an empty result.
var OnlyWithRows = option.Field{
	Name: "only_with_rows", Label: "Only When There Are Rows", Kind: option.Bool, Help: "Send nothing if the result is empty.",
}

// Delivery is a result on its way to a destination.
type Delivery struct {
	// ID is the same in every attempt. It has only letters and digits.
	ID string
	// Title names the query, and Link is the address of its job, if Sluice knows its own.
	Title, Link string
	// Time is what the run is for, in its schedule's zone. It is the same in every attempt.
	Time    time.Time
	Columns []record.Column
	Rows    int64
	// Each passes all the rows to a function, and can be called again. A timestamp
	// is text, in UTC unless it has an offset.
	Each func(func(*record.Batch) error) error
	// File returns the rows as a file, which lasts until Write returns.
	File func(FileFormat) (*io.SectionReader, error)
	// Committing must be called just before a step that cannot safely be taken
	// twice. From then on the delivery is tried again only if Write's error is
	// Refused, or a Confirmer says that it did not take effect.
	Committing func() error
}

// Head returns the first rows.
func (d Delivery) Head(most int) ([][]record.Value, error) {
	var rows [][]record.Value
	enough := errors.New("enough")
	err := d.Each(func(batch *record.Batch) error {
		for row := range batch.Len() {
			if len(rows) == most {
				return enough
			}
			rows = append(rows, batch.Row(row))
		}
		return nil
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return rows, err
}

// Count says how many rows there are, in a message that shows some of them.
func (d Delivery) Count(shown int) string {
	switch {
	case d.Rows == 1:
		return "1 row."
	case int64(shown) < d.Rows:
		return fmt.Sprintf("The first %d of %s rows.", shown, humanize.Comma(d.Rows))
	default:
		return humanize.Comma(d.Rows) + " rows."
	}
}

// FileFormat says how rows are written as a file.
type FileFormat struct {
	// Name is csv, tsv, jsonl, parquet or xlsx.
	Name     string
	NoHeader bool
	Gzip     bool
	// CRLF ends the rows of CSV and TSV, and Null stands for a null in them.
	CRLF bool
	Null string
	// ForSpreadsheets marks the formulas in CSV as text.
	ForSpreadsheets bool
}

// Refused marks an error after which it is certain that nothing was delivered.
func Refused(err error) error { return refusedError{err} }

// IsRefused reports whether an error has been through Refused.
func IsRefused(err error) bool {
	_, refused := errors.AsType[refusedError](err)
	return refused
}

type refusedError struct{ error }

func (e refusedError) Unwrap() error { return e.error }

// ErrWriteOnly refuses a source of a connector that reads nothing.
var ErrWriteOnly = fault.Field("type", "only receives results, so it cannot be a source")

// NoSource gives a writer that reads nothing its Fetch. Its Spec sets WriteOnly.
type NoSource struct{}

func (NoSource) Fetch(context.Context, *Run) (Result, error) {
	return Result{}, ErrWriteOnly
}

// Writers returns the connectors that take rows.
func (r Registry) Writers() []Writer {
	var writers []Writer
	for _, connector := range r {
		if writer, writes := connector.(Writer); writes {
			writers = append(writers, writer)
		}
	}
	return writers
}

// Writer returns the connector of a type, if it takes rows.
func (r Registry) Writer(connectorType string) (Writer, error) {
	var types []string
	for _, writer := range r.Writers() {
		if writer.Spec().Type == connectorType {
			return writer, nil
		}
		types = append(types, writer.Spec().Type)
	}
	return nil, fault.Field("type", "%q is not one of the connectors that receive results %v%s", connectorType, types, fault.Suggest(connectorType, types))
}
