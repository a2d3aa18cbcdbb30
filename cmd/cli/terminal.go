package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"sluice/cmd/output"
)

// Notef writes a line for the person, apart from the data on standard output.
func Notef(format string, args ...any) {
	fmt.Fprintln(os.Stderr, output.Printable(fmt.Sprintf(format, args...)))
}

// RowsOut is standard output for rows, which a pipe or a file gets as they are.
func RowsOut() io.Writer {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		return output.ForTerminal(os.Stdout)
	}
	return os.Stdout
}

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

// Agrees asks a question; an interrupt or no answer is a no.
func Agrees(cmd *cobra.Command, question string) bool {
	fmt.Fprint(os.Stderr, question, " [y/N]: ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // an error leaves it empty
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-cmd.Context().Done():
		return false
	}
}

// RowCount words a number of rows.
func RowCount(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return humanize.Comma(n) + " rows"
}
