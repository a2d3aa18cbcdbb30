// Package relay moves a reader's or a writer's work to another core. It is for
// compression, which takes about as long as everything around it.
package relay

import (
	"bufio"
	"cmp"
	"io"
	"sync"
)

// BufferBytes is how far one side runs ahead. A shorter stream gains nothing.
const BufferBytes = 512 << 10

// Reader reads ahead of its caller.
type Reader struct {
	*bufio.Reader
	pipe    *io.PipeReader
	running sync.WaitGroup
}

func NewReader(source io.Reader) *Reader {
	from, to := io.Pipe()
	r := &Reader{Reader: bufio.NewReaderSize(from, BufferBytes), pipe: from}
	r.running.Go(func() {
		out := bufio.NewWriterSize(to, BufferBytes)
		_, err := out.ReadFrom(source)
		to.CloseWithError(cmp.Or(out.Flush(), err))
	})
	return r
}

// Stop returns once the source is no longer read.
func (r *Reader) Stop() {
	r.pipe.CloseWithError(nil)
	r.running.Wait()
}

// Writer writes behind its caller, so an error comes with a later call.
type Writer struct {
	buffer  *bufio.Writer
	pipe    *io.PipeWriter
	running sync.WaitGroup
	err     error
}

func NewWriter(target io.Writer) *Writer {
	from, to := io.Pipe()
	w := &Writer{buffer: bufio.NewWriterSize(to, BufferBytes), pipe: to}
	w.running.Go(func() {
		_, w.err = io.CopyBuffer(struct{ io.Writer }{target}, from, make([]byte, BufferBytes))
		from.CloseWithError(w.err)
	})
	return w
}

func (w *Writer) Write(data []byte) (int, error) { return w.buffer.Write(data) }

// Close returns once the target has everything. It leaves the target open.
func (w *Writer) Close() error {
	w.pipe.CloseWithError(w.buffer.Flush())
	w.running.Wait()
	return w.err
}
