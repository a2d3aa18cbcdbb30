package load

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"sluice/connectors/format"
	"sluice/db/record"
	"sluice/db/storage"
)

func describe(ctx context.Context, file format.File, hashed bool) (storage.LoadedFile, error) {
	described := storage.LoadedFile{Name: file.Name, Size: file.Size, Version: file.Version}
	if !hashed {
		return described, nil
	}
	err := hashFile(ctx, file, &described)
	return described, err
}

func hashFile(ctx context.Context, file format.File, loaded *storage.LoadedFile) error {
	content, err := file.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	defer content.Close()
	hash, buffer := xxh3.New(), make([]byte, min(file.Size+1, 256<<10))
	for n := int64(1); n > 0 && ctx.Err() == nil; {
		if n, err = io.CopyBuffer(hash, io.LimitReader(content, 16<<20), buffer); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	loaded.Hash = hash.Sum128().Bytes()
	return ctx.Err()
}

// hasRows is false only for a file that can be read and has nothing to double.
func hasRows(file format.File, settings format.Settings) bool {
	if file.Size == 0 {
		return false
	}
	reader, err := format.Open(file, settings)
	if err != nil {
		return true
	}
	defer reader.Close()
	var b record.Batch
	for b.Len()+len(b.Rejects) == 0 {
		if err := reader.Read(&b); err != nil {
			return err != io.EOF //nolint:errorlint // Read returns it bare
		}
	}
	return true
}

// wasRowless reports whether a file has only grown from an earlier content
// without rows, as one does that was first seen just after it was created.
func wasRowless(ctx context.Context, file format.File, earlier storage.LoadedFile, settings format.Settings) bool {
	start := startOf(file, earlier.Size)
	if hasRows(start, settings) {
		return false
	}
	described, err := describe(ctx, start, true)
	return err == nil && described.Hash == earlier.Hash
}

func startOf(file format.File, size int64) format.File {
	return format.File{Name: file.Name, Size: size, Open: func() (format.Content, error) {
		content, err := file.Open()
		return struct {
			*io.SectionReader
			io.Closer
		}{io.NewSectionReader(content, 0, size), content}, err
	}}
}

// grownFrom returns the held file whose whole lines, with rows, a file starts with, or nil.
func (s *screening) grownFrom(ctx context.Context, file format.File) (*storage.LoadedFile, error) {
	smaller, _ := slices.BinarySearch(s.heldSizes, file.Size)
	if smaller == 0 {
		return nil, nil
	}
	content, err := file.Open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	defer content.Close()
	hash, buffer, read := xxh3.New(), make([]byte, min(file.Size, 64<<10)), int64(0)
	buffered := bufio.NewReaderSize(content, len(buffer))
	for _, size := range s.heldSizes[:smaller] {
		if _, err := io.CopyBuffer(hash, io.LimitReader(buffered, size-read), buffer); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", file.Name, err))
		}
		read = size
		if earlier := s.byHash[s.keyOf(file.Name, hash.Sum128().Bytes())]; earlier != nil && endsLine(content, size) && hasRows(startOf(file, size), s.request.Parser) {
			return earlier, nil
		}
	}
	return nil, nil
}

// endsLine reports whether a line break is on either side of an offset.
func endsLine(content io.ReaderAt, offset int64) bool {
	var around [2]byte
	n, _ := content.ReadAt(around[:], offset-1) // the load meets the same fault
	return bytes.ContainsAny(around[:n], "\r\n")
}

// readIfSmall holds a file in memory if opening it again would cost more than reading it.
func readIfSmall(file format.File) (format.File, error) {
	const small = 16 << 10
	if file.Size > small {
		return file, nil
	}
	content, err := file.Open()
	if err != nil {
		return file, err
	}
	defer content.Close()
	data, err := io.ReadAll(io.LimitReader(content, small+1))
	if err == nil && len(data) <= small {
		file.Open = func() (format.Content, error) { return inMemory{bytes.NewReader(data)}, nil }
	}
	return file, err
}

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }
