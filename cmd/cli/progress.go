package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"sluice/cmd/output"
)

// ProgressBar redraws one line of a terminal. Elsewhere it shows nothing.
type ProgressBar struct {
	width int
	drawn bool
}

func NewProgressBar() *ProgressBar {
	width, _, _ := term.GetSize(int(os.Stderr.Fd())) // 0 when it is no terminal
	return &ProgressBar{width: width}
}

func (p *ProgressBar) Show(doing string, done, total int64) {
	const cells = 24
	if p.width == 0 {
		return
	}
	line := "  " + output.Printable(doing)
	if total > 0 {
		done = min(done, total)
		filled := int(done * cells / total)
		line = fmt.Sprintf("  [%s%s] %3d%%%s", strings.Repeat("=", filled), strings.Repeat(" ", cells-filled), done*100/total, line)
	}
	fmt.Fprintf(os.Stderr, "\r%-*.*s\r", p.width-1, p.width-1, line)
	p.drawn = true
}

func (p *ProgressBar) Clear() {
	if p.drawn {
		p.Show("", 0, 0)
		p.drawn = false
	}
}

// Watch shows how much has been read of a stream, whose total may be 0 for unknown.
func (p *ProgressBar) Watch(doing string, stream io.Reader, total int64) io.Reader {
	return &watched{Reader: stream, show: func(read int64) { p.Show(doing+": "+humanize.Bytes(uint64(read)), read, total) }}
}

// watched reports each few megabytes that pass.
type watched struct {
	io.Reader
	read int64
	show func(read int64)
}

func (w *watched) Read(buffer []byte) (int, error) {
	const step = 4 << 20
	n, err := w.Reader.Read(buffer)
	w.read += int64(n)
	if w.read%step < int64(n) {
		w.show(w.read)
	}
	return n, err
}
