//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"

	"sluice/db/record"
)

// timeField is the column of every shape that fills the table's time.
const timeField = "created_at"

// column is one field of a generated input.
type column struct {
	name string
	kind record.Type
	// value returns the text of a row's cell, or "" for null.
	value func(random *rand.Rand, row int) string
}

// shape is a kind of input. Its rows are in proportion to share.
type shape struct {
	name    string
	share   float64
	columns []column
}

var (
	id       = column{"id", record.Long, func(_ *rand.Rand, row int) string { return strconv.Itoa(row + 1) }}
	rising   = column{timeField, record.Timestamp, func(_ *rand.Rand, row int) string { return moment(row).Format(time.RFC3339) }}
	shuffled = column{timeField, record.Timestamp, func(r *rand.Rand, _ int) string { return rising.value(r, r.IntN(10e6)) }}
	mixed    = []column{
		{"day", record.Date, func(r *rand.Rand, _ int) string { return moment(r.IntN(30e6)).Format(time.DateOnly) }},
		{"email", record.String, func(r *rand.Rand, _ int) string { return fmt.Sprintf("user%d@example.com", r.IntN(1e6)) }},
		{"city", record.String, func(r *rand.Rand, _ int) string {
			return pick(r, "Lyon", "Osaka", "São Paulo", "Leeds", "Portland, OR")
		}},
		{"quantity", record.Long, func(r *rand.Rand, _ int) string { return strconv.Itoa(r.IntN(100)) }},
		{"price", record.Double, func(r *rand.Rand, _ int) string { return fmt.Sprintf("%.2f", r.Float64()*1000) }},
		{"latitude", record.Double, func(r *rand.Rand, _ int) string { return fmt.Sprintf("%.6f", r.Float64()*180-90) }},
		{"paid", record.Boolean, func(r *rand.Rand, _ int) string { return pick(r, "true", "false") }},
		{"note", record.String, func(r *rand.Rand, _ int) string { return words(r, r.IntN(5)) }},
	}
	prose = column{"body", record.String, func(r *rand.Rand, _ int) string {
		return fmt.Sprintf("%s, \"%s\"\n%s", words(r, 20+r.IntN(200)), words(r, 3), words(r, 40))
	}}
	order = column{"detail", record.JSON, func(r *rand.Rand, _ int) string {
		return fmt.Sprintf(`{"customer":{"id":%d,"name":%q},"items":[{"sku":"A-%d","n":%d},{"sku":"B-%d","n":1}],"gift":null}`,
			r.IntN(1e6), words(r, 2), r.IntN(1e4), r.IntN(9), r.IntN(1e4))
	}}

	orders     = shape{"orders", 1, append([]column{id, rising}, mixed...)}
	outOfOrder = shape{"shuffled", 1, append([]column{id, shuffled}, mixed...)}
	shapes     = []shape{
		orders,
		{"narrow", 2, []column{id, rising, mixed[3]}},
		{"wide", 0.05, append([]column{id, rising}, repeated(mixed, 198)...)},
		{"text", 0.1, []column{id, rising, prose}},
		{"nested", 0.5, []column{id, rising, mixed[1], order}},
		outOfOrder,
	}
)

func moment(seconds int) time.Time { return time.Unix(1_700_000_000+int64(seconds), 0).UTC() }

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func words(r *rand.Rand, count int) string {
	list := make([]string, count)
	for i := range list {
		list[i] = pick(r, "left", "at", "the", "door", "fragile", "café", "call", "before", "delivery", "gift")
	}
	return strings.Join(list, " ")
}

func repeated(columns []column, count int) []column {
	out := make([]column, count)
	for i := range out {
		out[i] = columns[i%len(columns)]
		out[i].name += strconv.Itoa(i)
	}
	return out
}

// input is a generated file: the rows first, first+step and so on of a shape.
type input struct {
	shape
	format            string
	rows, first, step int
	path              string
	// whole says that the table is to be left with no other rows.
	whole bool
}

func (in input) fileName() string {
	return fmt.Sprintf("%s-%d-%d-%d.%s", in.name, in.rows, in.first, in.step, in.format)
}

// write makes the file, which is the same every time.
func (in input) write() error {
	file, err := os.Create(in.path)
	if err != nil {
		return err
	}
	out, random := bufio.NewWriterSize(file, 1<<20), rand.New(rand.NewPCG(9, uint64(in.first)))
	spell, open, end := jsonField, "{", "}"
	if in.format == "csv" {
		spell, open, end = csvField, "", ""
		fmt.Fprintln(out, in.join(func(c column) string { return c.name }))
	}
	for i := range in.rows {
		fmt.Fprintln(out, open+in.join(func(c column) string { return spell(c, c.value(random, in.first+i*in.step)) })+end)
	}
	return errors.Join(out.Flush(), file.Close())
}

// join makes a list with an item for each column.
func (s shape) join(item func(column) string) string {
	items := make([]string, len(s.columns))
	for i, c := range s.columns {
		items[i] = item(c)
	}
	return strings.Join(items, ",")
}

func csvField(_ column, value string) string {
	if strings.ContainsAny(value, ",\"\n") {
		return `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	}
	return value
}

func jsonField(c column, value string) string {
	switch {
	case value == "":
		value = "null"
	case c.kind == record.String || c.kind == record.Timestamp || c.kind == record.Date:
		value = strconv.Quote(value)
	}
	return `"` + c.name + `":` + value
}
