package fileset

import (
	"bytes"
	"context"
	"io"
	"sync"

	"sluice/connectors/format"
)

const (
	// sampleBytes bounds a preview's files, unless the first alone is larger.
	sampleBytes = 8 << 20
	// largestSpooledSample is about as much as a preview reads of any file.
	largestSpooledSample = 64 << 20
	blockBytes           = 1 << 20
	// keptBlocks lets a reader of Parquet go to and fro between columns.
	keptBlocks = 32
)

// sample returns the first few files.
func sample(entries []Entry) []Entry {
	var total int64
	for i, entry := range entries {
		total += entry.Size
		if i > 0 && total > sampleBytes {
			return entries[:i]
		}
	}
	return entries
}

// inPlace returns a file of which only the blocks that are read are fetched.
// Cutting it short instead would break every format but the plainest.
func (s *Selection) inPlace(ctx context.Context, connect Connect, entry Entry) format.File {
	return format.File{Name: s.Name(entry), Size: entry.Size, Open: func() (format.Content, error) {
		store, err := connect(ctx)
		if err != nil {
			return nil, err
		}
		blocks := &blocks{ctx: ctx, store: store, entry: entry, byStart: map[int64][]byte{}}
		return struct {
			*io.SectionReader
			io.Closer
		}{io.NewSectionReader(blocks, 0, entry.Size), store}, nil
	}}
}

// blocks is an io.ReaderAt for offsets within a remote file.
type blocks struct {
	ctx   context.Context
	store Store
	entry Entry

	mu      sync.Mutex
	byStart map[int64][]byte
}

func (b *blocks) ReadAt(p []byte, offset int64) (n int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		start := at - at%blockBytes
		if b.byStart[start] == nil {
			if len(b.byStart) == keptBlocks {
				clear(b.byStart)
			}
			var block bytes.Buffer
			if err := b.store.Copy(b.ctx, &block, b.entry, start, min(start+blockBytes, b.entry.Size)); err != nil {
				return n, err
			}
			b.byStart[start] = block.Bytes()
		}
		n += copy(p[n:], b.byStart[start][at-start:])
	}
	return n, nil
}
