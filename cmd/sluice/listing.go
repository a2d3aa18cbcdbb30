package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sluice/cmd/output"
	"sluice/db/record"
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
	format := &choice{value: output.Table, allowed: []string{output.Table, output.CSV, output.TSV, output.JSON}}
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

// String gives text bare and any other value as its JSON, as td does.
func (c cell) String() string {
	var text string
	if c[0] != '"' || json.Unmarshal(c, &text) != nil {
		return string(c)
	}
	return text
}

// list prints rows that are all at hand.
func list(format *choice, titles []string, rows [][]cell) error {
	batch := record.Batch{Vectors: make([]record.Vector, len(titles)), Lines: make([]int64, len(rows))}
	for _, row := range rows {
		for i, value := range row {
			var stored record.Cell
			if value[0] == '"' {
				stored = batch.Store(record.Text, []byte(value.String()))
			} else if string(value) != "null" {
				stored = batch.Store(record.Nested, value)
			}
			batch.Vectors[i].Cells = append(batch.Vectors[i].Cells, stored)
		}
	}
	printer := output.NewPrinter(rowsOut(), output.Style{Format: format.value, Header: true, Null: "null"}, titles)
	if err := printer.Print(&batch); err != nil {
		return err
	}
	return printer.End()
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
