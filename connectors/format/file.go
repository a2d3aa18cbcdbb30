// Package format turns files into batches. It keeps each value as the file
// wrote it; types are settled later.
package format

import "io"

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
}

// Content is an open file. Formats with an index at their end need ReadAt.
type Content interface {
	io.ReadCloser
	io.ReaderAt
}
