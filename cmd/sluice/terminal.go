package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"sluice/cmd/output"
)

// notef writes a line for the person, apart from the data on standard output.
func notef(format string, args ...any) {
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf(format, args...)))
}

var printable = output.Printable

// rowsOut is standard output for rows, which a pipe or a file gets as they are.
func rowsOut() io.Writer {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		return output.ForTerminal(os.Stdout)
	}
	return os.Stdout
}

// progressBar redraws one line of a terminal. Elsewhere it shows nothing.
type progressBar struct {
	width int
	drawn bool
}

func newProgressBar() *progressBar {
	width, _, _ := term.GetSize(int(os.Stderr.Fd())) // 0 when it is no terminal
	return &progressBar{width: width}
}

func (p *progressBar) show(doing string, done, total int64) {
	const cells = 24
	if p.width == 0 {
		return
	}
	line := "  " + printable(doing)
	if total > 0 {
		done = min(done, total)
		filled := int(done * cells / total)
		line = fmt.Sprintf("  [%s%s] %3d%%%s", strings.Repeat("=", filled), strings.Repeat(" ", cells-filled), done*100/total, line)
	}
	fmt.Fprintf(os.Stderr, "\r%-*.*s\r", p.width-1, p.width-1, line)
	p.drawn = true
}

func (p *progressBar) clear() {
	if p.drawn {
		p.show("", 0, 0)
		p.drawn = false
	}
}
