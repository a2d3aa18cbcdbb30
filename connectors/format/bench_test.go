package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"sluice/db/record"
)

const benchRows = 200_000

var benchNames = []string{"id", "created_at", "customer", "email", "country", "quantity", "price", "paid", "sku", "note"}

func benchRow(random *rand.Rand, id int) []any {
	words := []string{"oak", "willow", "elm", "sycamore", "hornbeam", "ash"}
	word := func() string { return words[random.IntN(len(words))] }
	return []any{
		id, fmt.Sprintf("2026-%02d-14 08:%02d:20", 1+random.IntN(12), random.IntN(60)), word() + " " + word(),
		word() + "@example.com", []string{"JP", "US", "DE"}[random.IntN(3)], random.IntN(200), float64(random.IntN(1e5)) / 100,
		random.IntN(2) == 0, fmt.Sprint("K-", random.IntN(1e6)), word() + ", " + word() + " and " + word(),
	}
}

func benchmarkRead(b *testing.B, header string, write func(*bytes.Buffer, []any)) {
	data, random := bytes.NewBufferString(header), rand.New(rand.NewPCG(1, 2))
	for id := range benchRows {
		write(data, benchRow(random, id))
	}
	benchmarkFile(b, data.Bytes())
}

func benchmarkFile(b *testing.B, data []byte) {
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	var batch record.Batch
	for b.Loop() {
		r, err := Open(inMemory("data", data), Settings{})
		rows := 0
		for err == nil {
			err = r.Read(&batch)
			rows += batch.Len()
		}
		if !errors.Is(err, io.EOF) || rows != benchRows {
			b.Fatal(rows, err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*benchRows), "ns/row")
}

func BenchmarkCSV(b *testing.B) {
	benchmarkRead(b, strings.Join(benchNames, ",")+"\n", func(out *bytes.Buffer, row []any) {
		fmt.Fprintf(out, "%v,%v,%v,%v,%v,%v,%v,%v,%v,%q\n", row...)
	})
}

func BenchmarkJSONLines(b *testing.B) {
	benchmarkRead(b, "", func(out *bytes.Buffer, row []any) {
		for i, value := range row {
			fmt.Fprintf(out, "%c%q:%#v", "{,"[min(i, 1)], benchNames[i], value)
		}
		out.WriteString("}\n")
	})
}

func BenchmarkMessagePack(b *testing.B) {
	benchmarkRead(b, "", func(out *bytes.Buffer, row []any) {
		encoder := msgpack.NewEncoder(out)
		_ = encoder.EncodeMapLen(len(row))
		for i, value := range row {
			_ = encoder.EncodeMulti(benchNames[i], value)
		}
	})
}

func BenchmarkWorkbook(b *testing.B) {
	var sheet strings.Builder
	writeRow := func(values []any) {
		sheet.WriteString("<row>")
		for _, value := range values {
			switch value.(type) {
			case int, float64:
				fmt.Fprintf(&sheet, `<c s="0"><v>%v</v></c>`, value)
			default:
				fmt.Fprintf(&sheet, `<c t="inlineStr"><is><t>%v</t></is></c>`, value)
			}
		}
		sheet.WriteString("</row>")
	}
	var header []any
	for _, name := range benchNames {
		header = append(header, name)
	}
	writeRow(header)
	random := rand.New(rand.NewPCG(1, 2))
	for id := range benchRows {
		writeRow(benchRow(random, id))
	}
	benchmarkFile(b, []byte(sheetOf(b, sheet.String())))
}
