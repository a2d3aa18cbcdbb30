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
