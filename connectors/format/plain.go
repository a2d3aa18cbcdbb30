package format

import "io"

// OpenPlain returns a file's bytes, decompressed if they are compressed.
func OpenPlain(file File) (io.ReadCloser, error) {
	in, err := openInput(file)
	if err != nil {
		return nil, err
	}
	return in, nil
}
