package main

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/width"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("must be one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// listingFormat adds -f to a command that lists things.
func listingFormat(cmd *cobra.Command) *choice {
	format := &choice{value: "table", allowed: []string{"table", "csv", "tsv", "json"}}
	cmd.Flags().VarP(format, "format", "f", "output format")
	return format
}

// cell is one JSON value on its way out.
type cell json.RawMessage

func cellsOf(values ...any) []cell {
	cells := make([]cell, len(values))
	for i, value := range values {
		cells[i], _ = json.Marshal(value) // text and numbers
	}
	return cells
}

func (c *cell) UnmarshalJSON(data []byte) error {
	*c = slices.Clone(data)
	return nil
}

// String gives text bare and any other value as its JSON, as td does.
func (c cell) String() string {
	var text string
	if c[0] != '"' || json.Unmarshal(c, &text) != nil {
		return string(c)
	}
	return text
}

// printer writes rows in one format.
type printer struct {
	out    *bufio.Writer
	format string
	titles []string
	// header names the columns: as a first row, or as keys in JSON.
	header bool

	count int
	// held are the rows of a table, whose widths are known only at its end.
	held      [][]string
	delimited *csv.Writer
}

func newPrinter(out io.Writer, format string, titles []string, header bool) *printer {
	p := &printer{out: bufio.NewWriterSize(out, 64<<10), format: format, titles: titles, header: header}
	p.delimited = csv.NewWriter(p.out)
	if format == "tsv" {
		p.delimited.Comma = '\t'
	}
	if header && (format == "csv" || format == "tsv") {
		_ = p.delimited.Write(titles) // end reports any failure to write
	}
	return p
}

// list prints rows that are all at hand.
func list(format *choice, titles []string, rows [][]cell) error {
	p := newPrinter(os.Stdout, format.value, titles, true)
	for _, row := range rows {
		p.print(row)
	}
	return p.end()
}

func (p *printer) print(row []cell) {
	p.count++
	if p.format == "json" {
		p.printJSON(row)
		return
	}
	texts := make([]string, len(row))
	for i, value := range row {
		texts[i] = value.String()
	}
	switch p.format {
	case "table":
		p.held = append(p.held, texts)
	case "vertical":
		fmt.Fprintf(p.out, "*************************** %d. row ***************************\n", p.count)
		for i, text := range texts {
			fmt.Fprintf(p.out, "%s: %s\n", oneLine(p.titles[i]), printable(text))
		}
	default:
		_ = p.delimited.Write(texts) // end reports any failure to write
	}
}

func (p *printer) printJSON(row []cell) {
	lead, brackets := ",\n", "[]"
	if p.count == 1 {
		lead = "["
	}
	if p.header {
		brackets = "{}"
	}
	fmt.Fprint(p.out, lead, brackets[:1])
	for i, value := range row {
		if i > 0 {
			fmt.Fprint(p.out, ",")
		}
		if p.header {
			fmt.Fprintf(p.out, "%s:", []byte(cellsOf(p.titles[i])[0]))
		}
		_, _ = p.out.Write(value) // end reports any failure to write
	}
	fmt.Fprint(p.out, brackets[1:])
}

func (p *printer) end() error {
	switch {
	case p.format == "json" && p.count == 0:
		fmt.Fprintln(p.out, "[]")
	case p.format == "json":
		fmt.Fprintln(p.out, "]")
	case p.format == "table" || p.format == "vertical":
		p.printTable()
		fmt.Fprintln(p.out, strings.ReplaceAll(rows(int64(p.count)), ",", ""), "in set")
	}
	p.delimited.Flush()
	return p.out.Flush()
}

func (p *printer) printTable() {
	if len(p.held) == 0 {
		return
	}
	lines := append([][]string{slices.Clone(p.titles)}, p.held...)
	widths := make([]int, len(p.titles))
	for _, line := range lines {
		for i := range line {
			line[i] = oneLine(line[i])
			widths[i] = max(widths[i], displayWidth(line[i]))
		}
	}
	rule := "+"
	for _, w := range widths {
		rule += strings.Repeat("-", w+2) + "+"
	}
	for n, line := range lines {
		if n <= 1 {
			fmt.Fprintln(p.out, rule)
		}
		for i, text := range line {
			fmt.Fprint(p.out, "| ", text, strings.Repeat(" ", widths[i]-displayWidth(text)+1))
		}
		fmt.Fprintln(p.out, "|")
	}
	fmt.Fprintln(p.out, rule)
}

var lineBreaks = strings.NewReplacer("\r", `\r`, "\n", `\n`, "\t", `\t`)

func oneLine(text string) string { return printable(lineBreaks.Replace(text)) }

func displayWidth(text string) (cells int) {
	for _, r := range text {
		cells++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			cells++
		}
	}
	return cells
}

// localTime writes a time as listings show it; an unknown one is empty.
func localTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("2006-01-02 15:04:05 -0700")
}

// details prints labelled values, with the labels padded to a width.
func details(width int, pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		fmt.Println(strings.TrimRight(printable(fmt.Sprintf("%-*s: %s", width, pair[0], pair[1])), " "))
	}
}
