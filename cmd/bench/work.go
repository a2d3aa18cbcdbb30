//go:build unix

package main

import (
	"github.com/dustin/go-humanize"

	"sluice/db/record"
)

// all is the list of what is measured. The first tool of a comparison is its yardstick.
func (b *bench) all() {
	b.row("Work", "Rows", "By", "Time", "Speed", "CPU", "Peak memory")
	b.row("---", "--:", "---", "--:", "--:", "--:", "--:")
	// First, since a program's peak reads no lower than this one's so far.
	b.startUp()
	load, shell := b.sluiceLoad("sluice load"), b.shell()
	peers := []tool{shell, load, b.duckDB()}
	csv, lines := b.sized(orders, "csv", 1), b.sized(orders, "jsonl", 0.5)
	large := b.sized(orders, "csv", 5)

	for _, in := range []input{csv, lines} {
		b.compare("new table, "+in.format, input{}, in, peers...)
		in.first = large.rows
		b.compare("append to "+humanize.Comma(int64(large.rows))+", "+in.format, large, in, peers...)
	}
	for _, s := range shapes[1:] {
		format := "csv"
		if s.name == "nested" {
			format = "jsonl"
		}
		b.compare("shape "+s.name+", "+format, input{}, b.sized(s, format, s.share), peers...)
	}
	late := b.sized(outOfOrder, "csv", 1)
	late.first = large.rows
	b.compare("shuffled append to "+humanize.Comma(int64(large.rows)), large, late, shell, load)
	b.lateType(csv, "0.5", record.Double)
	b.lateType(csv, "XL", record.String)
	b.compare("size: tiny", input{}, input{shape: orders, format: "csv", rows: 100, step: 1}, peers...)
	b.compare("size: tenfold", input{}, b.sized(orders, "csv", 10), shell, load)

	b.compare("interfaces, csv", input{}, csv, load, b.throughServer(), b.upload(), b.s3())
	b.compare("imports and postgresql", input{}, csv, load, b.bulkImport(), b.streamingImport(), b.postgreSQL())
	b.compare("interfaces, jsonl", input{}, lines, load, b.batchExport())
	b.compare("export, csv", csv, csv, b.shellExport(), b.download(), b.sluiceExport())
	b.exportToPostgreSQL(csv)

	b.merges()
	b.manyTables(min(100, max(b.rows/1000, 2)), b.sized(orders, "csv", 0.005))
	b.compare("workbook", input{}, b.sized(orders, "csv", 0.1), load, b.fromWorkbook())
	b.compare("many files, csv", input{}, b.sized(orders, "csv", 0.05), load, b.folder())
	b.queries(csv)
	b.features(csv)
	b.console(csv)
}

func (b *bench) sized(s shape, format string, share float64) input {
	return input{shape: s, format: format, rows: max(int(float64(b.rows)*share), 1), step: 1}
}
