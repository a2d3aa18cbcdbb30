package cli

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

// Listing is rows that are all at hand before they are printed.
type Listing struct {
	Titles []string
	Format Choice
	batch  record.Batch
}

// NewListing adds -f to a command that lists things.
func NewListing(cmd *cobra.Command, titles ...string) *Listing {
	l := &Listing{Titles: titles, Format: Choice{Value: output.Table, Allowed: []string{output.Table, output.CSV, output.TSV, output.JSON}}}
	cmd.Flags().VarP(&l.Format, "format", "f", "output format")
	return l
}

// Add takes a row of text, numbers or json.RawMessage.
func (l *Listing) Add(values ...any) {
	if l.Empty() {
		l.batch.Vectors = make([]record.Vector, len(values))
	}
	l.batch.Lines = append(l.batch.Lines, 0)
	for i, value := range values {
		encoded, ok := value.(json.RawMessage)
		if !ok {
			encoded, _ = json.Marshal(value) // text and numbers always encode
		}
		var stored record.Cell
		if encoded[0] == '"' {
			stored = l.batch.Store(record.Text, []byte(Bare(encoded)))
		} else if string(encoded) != "null" {
			stored = l.batch.Store(record.Nested, encoded)
		}
		l.batch.Vectors[i].Cells = append(l.batch.Vectors[i].Cells, stored)
	}
}

func (l *Listing) Empty() bool { return l.batch.Len() == 0 }

func (l *Listing) Print() error {
	printer := output.NewPrinter(RowsOut(), output.Style{Format: l.Format.Value, Header: true, Null: "null"}, l.Titles)
	if err := printer.Print(&l.batch); err != nil {
		return err
	}
	return printer.End()
}

// Bare gives text without its quotes and any other value as its JSON, as td does.
func Bare(value json.RawMessage) string {
	var text string
	if value[0] != '"' || json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// NamesOf gives the name of each thing.
func NamesOf[T any](things []T, name func(T) string) []string {
	names := make([]string, len(things))
	for i, thing := range things {
		names[i] = name(thing)
	}
	return names
}

// LocalTime writes a time as listings show it; an unknown one is empty.
func LocalTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("2006-01-02 15:04:05 -0700")
}

// Details prints labelled values, with the labels padded to a width.
func Details(width int, pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		fmt.Println(strings.TrimRight(output.Printable(fmt.Sprintf("%-*s: %s", width, pair[0], pair[1])), " "))
	}
}

// ParseLocalTime reads a time as a person types it.
func ParseLocalTime(text string) (time.Time, error) {
	for _, layout := range []string{time.DateTime, time.DateTime + " -0700", time.DateOnly, time.RFC3339} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf(`%q is not a time such as "2026-03-04 00:00:00"`, text)
}
