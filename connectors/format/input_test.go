package format

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"sluice/connectors/format/relay"
	"sluice/db/fault"
	"sluice/db/record"
)

func gzipped(t testing.TB, data string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, data)
	must(t, err, w.Close())
	return out.String()
}

func zstandard(data string) string { return string(zstd.EncodeTo(nil, []byte(data))) }

func TestCompression(t *testing.T) {
	const data, want = "a,b\n1,2\n", "a|b / 1|2"
	whole := gzipped(t, data)
	check(t, []example{
		{name: "gzip", data: whole, want: want},
		{name: "gzip in parts", data: whole + gzipped(t, "3,4"), want: want + " / 3|4"},
		{name: "zstd", data: zstandard(data), want: want},
		{name: "bzip2", data: "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\xbf\x87\x40\x7f\x00\x00\x03\x59\x00\x00\x10\x00\x04\x30\x00\x30\x00\x20\x00\x30\xc0\x08\x69\xb2\x88\x23\x27\x8b\xb9\x22\x9c\x28\x48\x5f\xc3\xa0\x3f\x80", want: want},
		{name: "not bzip2", data: "BZh9,b\n1,2", want: "BZh9|b / 1|2"},
		{name: "gzip without its end", data: whole[:len(whole)-4], want: "error: cut off"},
		{name: "gzip without its header", data: whole[:5], want: "error: cut off"},
		{name: "gzipped MessagePack, cut off", data: strings.TrimSuffix(gzipped(t, "\x81\xa1a\x01"), "\x00"), want: "error: cut off"},
		{name: "zstd, cut off", data: zstandard(data)[:12], want: "error: cut off"},
	})
}

func TestEveryCutOfACompressedFileFails(t *testing.T) {
	for _, whole := range []string{gzipped(t, "a,b\n1,2\n"), zstandard("a,b\n1,2\n")} {
		for size := 4; size < len(whole); size++ {
			if got, err := readAll(inMemory("data", []byte(whole[:size])), Settings{Type: CSV}); err == nil {
				t.Errorf("%q gave %q", whole[:size], got)
			}
		}
	}
}

func TestALargeCompressedFileIsReadAhead(t *testing.T) {
	const rows = 100_000
	var data strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for range rows {
		fmt.Fprintln(&data, random.Int64())
	}
	whole := []byte(gzipped(t, "n\n"+data.String()))
	if got := mustRead(t, inMemory("data", whole), Settings{}); len(whole) <= relay.BufferBytes || len(got.rows) != rows {
		t.Errorf("%d bytes gave %d rows", len(whole), len(got.rows))
	}
	if _, err := readAll(inMemory("data", whole[:len(whole)-4]), Settings{}); err == nil || !strings.Contains(err.Error(), "cut off") {
		t.Errorf("without its end: %v", err)
	}
	// Closing must not wait for the rest to be read.
	r, err := Open(inMemory("data", whole), Settings{})
	must(t, err, r.Close())
}

func TestExpand(t *testing.T) {
	book := workbook(t, false, nil, [][]any{{"b"}, {2}})
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, member := range [][2]string{{"in/", ""}, {"in/a.csv", "a\n1"}, {"__MACOSX/in/._a.csv", "x"}, {".DS_Store", "x"}, {"b.xlsx", book}, {"../c.gz", gzipped(t, `{"c":3}`)}} {
		w, err := archive.Create(member[0])
		must(t, err)
		_, _ = io.WriteString(w, member[1])
	}
	must(t, archive.Close())
	files, err := Expand(inMemory("all.zip", out.Bytes()))
	must(t, err)
	var got []string
	for _, file := range files {
		got = append(got, file.Name+": "+mustRead(t, file, Settings{}).String())
	}
	if fmt.Sprint(got) != "[all.zip/in/a.csv: a / 1 all.zip/b.xlsx: b / 2 all.zip/../c.gz: c / 3]" {
		t.Errorf("got %q", got)
	}
	if files, err := Expand(inMemory("book", []byte(book))); err != nil || len(files) != 1 || files[0].Name != "book" {
		t.Errorf("a workbook gave %v, %v", files, err)
	}
}

func TestLimits(t *testing.T) {
	endless := strings.Repeat("x", record.MaxRecordBytes+10)
	var keys strings.Builder
	for i := range record.MaxColumns + 1 {
		fmt.Fprintf(&keys, "{\"k%d\":1}\n", i)
	}
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", UncompressedSize64: 1 << 40})
	must(t, err, archive.Close())
	for name, data := range map[string]string{
		"endless line":        endless,
		"endless quote":       "a\n\"" + endless,
		"endless string":      `{"a":"` + endless,
		"wide header":         strings.Repeat("a,", 10_000) + "a\n",
		"endless commas":      "a,b\n" + strings.Repeat(",", 1<<20),
		"many keys":           keys.String(),
		"deep JSON":           `[{"a":` + strings.Repeat("[", 1<<20),
		"deep MessagePack":    "\x81\xa1a" + strings.Repeat("\x91", 1<<20),
		"declared string":     "\x81\xa1a\xdb\x7f\xff\xff\xff",
		"declared array":      "\x81\xa1a\xdd\x7f\xff\xff\xff",
		"declared map":        "\xdf\x7f\xff\xff\xff\xa1a",
		"declared extension":  "\x81\xa1a\xc9\x7f\xff\xff\xff\xff",
		"declared zip member": bomb.String(),
	} {
		if _, err := readAll(inMemory("data", []byte(data)), Settings{}); fault.KindOf(err) != fault.TooLarge {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestGrowthLimit(t *testing.T) {
	in, err := openInput(inMemory("data", []byte(strings.Repeat(zstandard(strings.Repeat("\n", 1<<20)), 1000))))
	must(t, err)
	defer in.Close()
	if n, err := io.Copy(io.Discard, in); fault.KindOf(err) != fault.TooLarge || n > freeBytes+1<<20 {
		t.Errorf("read %d bytes, then %v", n, err)
	}
}

func TestPositionCountsStoredBytes(t *testing.T) {
	file := inMemory("data", []byte(gzipped(t, strings.Repeat("a,b\n", 1000))))
	r, err := Open(file, Settings{})
	must(t, err, r.Read(new(record.Batch)))
	if r.Position() != file.Size {
		t.Errorf("position %d of %d", r.Position(), file.Size)
	}
}
