//go:build linux

package faults

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sluice/cmd/client"
)

// What refusing one input may cost. Time is the processor's, which other work does not stretch.
const (
	memoryCap = 400 << 20
	timeCap   = 10 * time.Second
)

// excess is input past a limit, and the refusal that it must get.
type excess struct {
	name    string
	content func() string
	want    string
}

const mebibyte = 1 << 20

// A gzip file may be many, end to end, which makes a large one cheap.
func gzipBomb(head, mebi string) string {
	return gzipped(head) + strings.Repeat(gzipped(mebi), 10_000)
}

// endless is long past the limit on a record, and short of that on decompression.
func endless(head, mebi string) string { return gzipped(head) + strings.Repeat(gzipped(mebi), 250) }

func text(parts ...string) func() string { return func() string { return strings.Join(parts, "") } }

var (
	blanks   = strings.Repeat(" ", mebibyte)
	longRow  = "1," + blanks[3:] + "\n"
	wideRows = sync.OnceValues(func() (csv, packed string) {
		packed = "\xde\x27\x10"
		for i := range 10_000 {
			csv += fmt.Sprintf("c%04d,", i)
			packed += fmt.Sprintf("\xa5c%04d\x01", i)
		}
		return csv + "z\n" + strings.Repeat("1,", 10_000) + "1\n", packed
	})
)

var files = []excess{
	{"bomb.jsonl.gz", func() string { return gzipBomb("", `{"note":"`+blanks+`"}`+"\n") }, "expands"},
	{"bomb.csv.zst", func() string { return zstdBomb("id,note\n") + strings.Repeat(zstdBomb(longRow), 10_000) }, "expands"},
	{"rows.csv.gz", func() string { return gzipBomb("n\n", strings.Repeat("1\n", mebibyte/2)) }, "expands"},
	{"bomb.zip", func() string { return zipBomb("rows.csv", 10<<30) }, "expands"},
	{"modest.zip", func() string { return zipBomb("rows.csv", 100) }, "damaged"},
	{"bomb.xlsx", func() string { return zipBomb("xl/workbook.xml", 10<<30) }, "expands"},
	{"line.csv.gz", func() string { return endless("id,note\n1,", strings.Repeat("x", mebibyte)) }, "16 MiB"},
	{"quote.csv.gz", func() string { return endless("id,note\n1,\"", strings.Repeat("x\n", mebibyte/2)) }, "16 MiB"},
	{"line.json.gz", func() string { return endless(`{"note":"`, blanks) }, "16 MiB"},
	{"deep.json", text(`{"a":`, strings.Repeat("[", 5*mebibyte)), "deeper than the limit"},
	{"wide.csv", func() string { csv, _ := wideRows(); return csv }, "1,?998"},
	{"page.parquet", func() string { return parquetWith(format.Snappy, 2<<30-1, 1, "\x01\x00x") }, "512 MiB"},
	{"values.parquet", func() string { return parquetWith(format.Uncompressed, 8, 2<<30-1, "12345678") }, "512 MiB"},
	{"runs.parquet", func() string {
		return parquetIn(format.RLEDictionary, format.Uncompressed, 7, 1, "\x01\xfe\xff\xff\xff\x0f\x00")
	}, "more values than it declares"},
	{"deltas.parquet", func() string {
		return parquetIn(format.DeltaBinaryPacked, format.Uncompressed, 9, 1, "\x80\x01\x04\xff\xff\xff\xff\x07\x00")
	}, "more values than it declares"},
	{"bomb.parquet", func() string { return parquetWith(format.Zstd, 8, 1, strings.Repeat(zstdBomb(blanks), 2000)) }, "larger than it declares"},
	{"lz4.parquet", func() string { return parquetWith(format.Lz4Raw, 8, 1, "\xff\xff\xff\xff") }, "damaged"},
	{"list.parquet", func() string { return withFooter("", "\x15\x02\x19\xfc\xff\xff\xff\xff\x07\x00") }, "damaged"},
	{"deep.parquet", func() string { return withFooter("", "\xfc"+strings.Repeat("\x1c", 20*mebibyte)) }, "damaged"},
	{"index.parquet", text("PAR1\x15\x00\x15\x00\xff\xff\xff\xffPAR1"), "damaged"},
}

// parts are gzipped MessagePack, which imports take too.
var parts = []excess{
	{"bomb.msgpack.gz", func() string { return gzipBomb("", "\x82\xa4time\x01\xa1a\xdb\x00\x10\x00\x00"+blanks) }, "expands"},
	{"rows.msgpack.gz", func() string { return gzipBomb("", strings.Repeat("\x81\xa4time\x01", mebibyte/7)) }, "expands"},
	{"zeros.msgpack.gz", func() string { return gzipBomb("", strings.Repeat("\x00", mebibyte)) }, "expands|not a MessagePack map"},
	{"deep.msgpack.gz", func() string { return gzipped("\x82\xa4time\x01\xa1a" + strings.Repeat("\x91", 5*mebibyte)) }, "deeper than the limit"},
	{"wide.msgpack.gz", func() string { _, packed := wideRows(); return gzipped(packed) }, "1,?998"},
	{"text.msgpack.gz", func() string { return gzipped("\x81\xa1a\xdb\xff\xff\xff\xffx") }, "16 MiB"},
	{"list.msgpack.gz", func() string { return gzipped("\x81\xa1a\xdd\xff\xff\xff\xff\x01") }, "16 MiB"},
	{"map.msgpack.gz", func() string { return gzipped("\xdf\xff\xff\xff\xff\xa1a\x01") }, "1,?998"},
}

var configs = []excess{
	{"deep.yml", text("in: ", strings.Repeat("[", 400_000), strings.Repeat("]", 400_000)), "depth|deep"},
	{"deep.json", text(strings.Repeat(`{"in":`, 100_000), "1", strings.Repeat("}", 100_000)), "depth|deep"},
	{"long.yml", text("in: {type: file, path_prefix: x", strings.Repeat("x", 2*mebibyte), "}"), "1 MiB|1.0 MiB"},
	{"aliases.yml", func() string {
		config := "in:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
		for i := 1; i < 12; i++ {
			config += fmt.Sprintf("  a%d: &a%[1]d [%sx]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
		}
		return config
	}, "must be one value"},
}

func zstdBomb(plain string) string { return string(zstd.EncodeTo(nil, []byte(plain))) }

// zipBomb holds 10 GiB in a file that declares a size.
func zipBomb(name string, declared uint64) string {
	var block, archive bytes.Buffer
	packer, _ := flate.NewWriter(&block, flate.BestCompression) // all of this is to memory
	_, _ = io.WriteString(packer, longRow)
	_ = packer.Flush()
	packed := strings.Repeat(block.String(), 10<<10) + "\x03\x00"
	writer := zip.NewWriter(&archive)
	member, _ := writer.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, CompressedSize64: uint64(len(packed)), UncompressedSize64: declared})
	_, _ = io.WriteString(member, packed)
	_ = writer.Close()
	return archive.String()
}

// parquetWith is one column of one page, whose header declares a size and a count of values.
func parquetWith(codec format.CompressionCodec, size, values int32, page string) string {
	return parquetIn(format.Plain, codec, size, values, page)
}

func parquetIn(encoding format.Encoding, codec format.CompressionCodec, size, values int32, page string) string {
	marshal := func(value any) string {
		encoded, _ := thrift.Marshal(new(thrift.CompactProtocol), value) // the library's own types
		return string(encoded)
	}
	chunk := marshal(&format.PageHeader{
		UncompressedPageSize: size, CompressedPageSize: int32(len(page)), DataPageHeader: thrift.New(format.DataPageHeader{NumValues: values, Encoding: encoding}),
	}) + page
	return withFooter(chunk, marshal(&format.FileMetaData{
		Version: 1, NumRows: 1,
		Schema: []format.SchemaElement{
			{Name: "rows", NumChildren: thrift.New[int32](1)},
			{Name: "id", Type: thrift.New(format.Int64), RepetitionType: thrift.New(format.Required)},
		},
		RowGroups: []format.RowGroup{{NumRows: 1, Columns: []format.ColumnChunk{{MetaData: format.ColumnMetaData{
			Type: format.Int64, PathInSchema: []string{"id"}, Codec: codec, NumValues: 1,
			TotalUncompressedSize: 8, TotalCompressedSize: int64(len(chunk)), DataPageOffset: 4,
		}}}}},
	}))
}

func withFooter(pages, footer string) string {
	return "PAR1" + pages + footer + string(binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))) + "PAR1"
}

// capped checks that a refusal cost the server little, and left it running.
func (s *site) capped(way string, in excess, send func() error) {
	s.Helper()
	process := fmt.Sprint("/proc/", s.server.Process.Pid)
	number := func(file, after string, field int) int64 {
		content, err := os.ReadFile(process + file)
		_, rest, found := strings.Cut(string(content), after)
		if err != nil || !found {
			s.Fatalf("%s by %s: the server has died", in.name, way)
		}
		n, err := strconv.ParseInt(strings.Fields(rest)[field], 10, 64)
		must(s, err)
		return n
	}
	spent := func() time.Duration {
		return time.Duration(number("/stat", ") ", 11)+number("/stat", ") ", 12)) * 10 * time.Millisecond
	}
	before := spent()
	s.refused(send(), in.want)
	took, peak := spent()-before, number("/status", "VmHWM:", 0)<<10
	s.Logf("%s by %s: %v, and a peak so far of %d MiB", in.name, way, took, peak>>20)
	if took > timeCap || peak > memoryCap {
		s.Fatalf("%s by %s costs too much", in.name, way)
	}
}

func TestInputPastALimit(t *testing.T) {
	t.Parallel()
	check := func(kind string, inputs []excess, ways func(s *site, in excess, content string)) {
		for _, in := range inputs {
			t.Run(kind+"/"+in.name, func(t *testing.T) {
				t.Parallel()
				s := newSite(t)
				s.start()
				held := newDice(1, 1).rows(3)
				must(t, s.upload(t.Context(), "held.csv", held.csv(), "db", "it", nil))
				ways(s, in, in.content())
				if got := s.value(s.database("db"), digestSQL+"it"); got != held.digest() {
					t.Errorf("the table has %s, want %s", got, held.digest())
				}
				eventually(t, s.strays)
			})
		}
	}
	asFile := func(s *site, in excess, content string) {
		s.capped("load", in, func() error {
			return second(s.try(s.Context(), "load", s.write(in.name, content), "db.it", "--mode", "replace"))
		})
		s.capped("upload", in, func() error {
			return s.upload(s.Context(), in.name, content, "db", "it", client.Params{"mode": "replace"})
		})
	}
	check("file", files, asFile)
	check("part", parts, func(s *site, in excess, content string) {
		asFile(s, in, content)
		s.capped("streaming import", in, func() error { return s.put(s.Context(), "/v3/table/import/db/it/msgpack.gz", content) })
		s.capped("bulk import", in, func() error {
			return second(s.try(s.Context(), "import:auto", "--auto-create", "db.it", s.write(in.name, content)))
		})
	})
	check("config", configs, func(s *site, in excess, content string) {
		s.capped("the API", in, func() error { return s.post(s.Context(), "/v3/bulk_loads/guess", client.Params{"config": content}) })
		s.refused(second(s.try(s.Context(), "connector:preview", s.write(in.name, content))), in.want)
	})
}

func TestRenameRulesPastALimit(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start()
	rules := strings.Repeat(`{rule: regex_replace, match: ".+", replace: "`+strings.Repeat("$0", 200)+`"},`, 5)
	config := "in: {type: file, path_prefix: " + s.write("rows.csv", "name\nmug\n") + "}\nfilters: [{type: rename, rules: [" + rules + "]}]"
	s.capped("a preview", excess{name: "rename.yml", want: "16 KiB"}, func() error {
		return second(s.try(s.Context(), "connector:preview", s.write("rename.yml", config)))
	})
}

func TestQueriesPastALimit(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start()
	s.run("db:create", "db")
	doubling := "WITH t0 AS (SELECT 'xxxxxxxxxxxxxxxx' AS a)"
	for i := range 40 {
		doubling += fmt.Sprintf(", t%d AS (SELECT a || a AS a FROM t%d)", i+1, i)
	}
	for _, in := range []excess{
		{"nesting", text("SELECT ", strings.Repeat("(", 100_000), "1", strings.Repeat(")", 100_000)), "deep"},
		{"a long chain", text("SELECT 1", strings.Repeat("+1", 200_000)), "deep|large|long"},
		{"padding", text("SELECT lpad('x', 2000000000, 'y')"), "large|long|MiB"},
		{"a sequence", text("SELECT sequence(1, 2000000000)"), "10,?000"},
		{"replacing", text("SELECT replace(lpad('x', 900000, 'x'), 'x', lpad('y', 900000, 'y'))"), "large|long|MiB"},
		{"doubling", text(doubling, " SELECT length(a) FROM t40"), "large|long|MiB|memory"},
	} {
		s.capped("a query", in, func() error {
			return second(s.try(s.Context(), "query", "-d", "db", "-w", "-q", s.write("query.sql", in.content())))
		})
	}
	if got := s.run("query", "-d", "db", "-w", "-f", "csv", "SELECT 7"); got != "7" {
		t.Errorf("afterwards a query gave %q", got)
	}
}

func TestHugeDeclaredLengthIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start()
	s.run("import:create", "it", "db", "it")
	for _, request := range []string{"POST /api/uploads?name=a.csv", "PUT /v3/bulk_import/upload_part/it/a", "PUT /v3/table/import/db/it/msgpack.gz"} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		must(t, err)
		must(t, conn.SetDeadline(time.Now().Add(patience)))
		fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: %s\r\nAuthorization: TD1 %s\r\nContent-Length: %d\r\n\r\n", request, conn.RemoteAddr(), s.key, int64(1)<<50)
		// The server reads a little of a body before it answers, and may close before this ends.
		go io.WriteString(conn, blanks) //nolint:errcheck
		if reply, err := bufio.NewReader(conn).ReadString('\n'); !strings.HasPrefix(reply, "HTTP/1.1 413") {
			t.Errorf("%s: %s, %v", request, reply, err)
		}
		must(t, conn.Close())
	}
	eventually(t, s.strays)
}
