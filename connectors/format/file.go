// Package format turns files into batches. It keeps each value as the file
// wrote it; types are settled later.
package format

import (
	"io"

	"sluice/db/record"
)

// File is input that can be read more than once.
type File struct {
	// Name is what people know the file by. Its ending is a hint at the format.
	Name string
	Size int64
	// Version, if the file's source has one, changes whenever the content does.
	Version string
	// MaxPlain, if positive, is the most that the file may decompress to.
	MaxPlain int64
	// Open returns the file's bytes as they are stored, compressed or not.
	Open func() (Content, error)
	// Batches stands in place of Open for rows that need no parser, such as a
	// query's result. Size is then the number of rows.
	Batches func() (BatchReader, error)
}

// BatchReader reads rows from the first on.
type BatchReader interface {
	// Read empties the batch and fills it with the next rows, or returns io.EOF.
	// If there are no rows at all, it first gives the vectors alone.
	Read(*record.Batch) error
	Close() error
}

// Content is an open file. Formats with an index at their end need ReadAt.
type Content interface {
	io.ReadCloser
	io.ReaderAt
}
