package load

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"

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

// grownFrom returns the longest held file whose whole lines, with rows, a file starts with once it is decompressed, or nil.
func (s *screening) grownFrom(ctx context.Context, file format.File) (longest *storage.LoadedFile, hasMore bool, err error) {
	if len(s.heldSizes) == 0 {
		return nil, false, nil
	}
	content, err := format.OpenPlain(file)
	if err != nil {
		return nil, false, nil // The load meets the same fault, and says where.
	}
	defer content.Close()
	// A start that is longer than this has rows.
	const headBytes = 64 << 10
	plain := bufio.NewReaderSize(content, headBytes)
	head, _ := plain.Peek(headBytes)
	head = bytes.Clone(head)

	start := &startHash{Hasher: xxh3.New()}
	for _, size := range s.heldSizes {
		if _, err := io.CopyN(start, plain, size-start.size); err != nil || ctx.Err() != nil {
			break
		}
		earlier := s.byHash[s.keyOf(file.Name, start.Sum128().Bytes())]
		next, _ := plain.Peek(1)
		endsLine := len(next) == 0 || bytes.ContainsAny([]byte{start.last, next[0]}, "\r\n")
		if earlier != nil && endsLine && (size > headBytes || hasRows(inMemoryFile(earlier.Name, head[:size]), s.request.Parser)) {
			longest, hasMore = earlier, len(next) > 0
		}
	}
	return longest, hasMore, ctx.Err()
}

// startHash hashes the start of a file, and keeps its size and its last byte.
type startHash struct {
	*xxh3.Hasher
	size int64
	last byte
}

func (h *startHash) Write(p []byte) (int, error) {
	if len(p) > 0 {
		h.size, h.last = h.size+int64(len(p)), p[len(p)-1]
	}
	return h.Hasher.Write(p)
}

func inMemoryFile(name string, data []byte) format.File {
	return format.File{Name: name, Size: int64(len(data)), Open: func() (format.Content, error) { return inMemory{bytes.NewReader(data)}, nil }}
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
