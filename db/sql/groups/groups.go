// Package groups aggregates rows by hash within a memory limit. Each Table takes a part of the rows
// and leaves runs of groups in the order of their keys, and Merge joins the runs of all parts.
//
// Values are in SQLite's forms, and compare as they do there.
package groups

import (
	"encoding/binary"
	"io"

	"sluice/db/sqlite"
)

// Kind says what an aggregate works out. All but CountRows skip nulls.
type Kind uint8

const (
	CountRows Kind = iota + 1
	Count
	CountDistinct
	Sum
	Average
	// Least and Greatest give the Value of the first row whose By is so.
	Least
	Greatest
)

// Shape is what to work out. The result's columns are the keys and then the aggregates.
type Shape struct {
	Keys       []Input
	Aggregates []Aggregate
}

// Input is one value of each row.
type Input struct {
	Index int
	// Compared, if set, returns the part of a text by which it compares.
	Compared func([]byte) []byte
}

// Aggregate is one result for each group.
type Aggregate struct {
	Kind      Kind
	Value, By Input
	// Mistake words a fault in its values.
	Mistake func(message string) error
}

// File keeps the runs that memory cannot.
type File interface {
	io.Writer
	io.ReaderAt
	Size() int64
}

// Run is records in the order of their keys. That of a group has the values of its keys and then the state of each
// aggregate. One with nothing but a key follows it for each value that a CountDistinct has seen.
type Run struct {
	from         io.ReaderAt
	offset, size int64
}

func appendRecord(run, key, rest []byte) []byte {
	run = binary.LittleEndian.AppendUint32(run, uint32(len(key)))
	run = binary.LittleEndian.AppendUint32(run, uint32(len(rest)))
	return append(append(run, key...), rest...)
}

const recordHeader = 8

var errMemory = &sqlite.Error{Code: sqlite.NoMemory, Message: "out of memory"}
