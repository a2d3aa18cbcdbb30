package load

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/vmihailenco/msgpack/v5"

	"sluice/connectors/format"
	"sluice/jobs/load/part"
)

type partBuffer struct{ bytes.Buffer }

func (*partBuffer) Close() error { return nil }

// partMaker keeps the parts of the last pass.
type partMaker struct {
	*shop
	writer part.Writer
	made   []*partBuffer
}

func (m *partMaker) Restart() error {
	err := m.writer.Close()
	m.made = nil
	return err
}

// parts streams each file by itself into parts, knowing nothing of the table.
func (s *shop) parts(size int64, private bool, output Output, texts ...string) (all []format.File) {
	for _, source := range files(texts...) {
		m := &partMaker{shop: s}
		m.writer = part.Writer{Run: "test", Size: size, Private: private, Next: func() (io.WriteCloser, error) {
			m.made = append(m.made, &partBuffer{})
			return m.made[len(m.made)-1], nil
		}}
		_, err := Stream(s.Context(), Request{Files: []format.File{source}, Output: output, Start: loadStart}, nil, m, m.writer.Write)
		s.ok(err)
		s.ok(m.writer.Close())
		for _, made := range m.made {
			all = append(all, file(fmt.Sprint("part", len(all)), made.String()))
		}
	}
	return all
}

func TestPartsLoadAsTheirFilesDo(t *testing.T) {
	s := newShop(t)
	for _, c := range []struct {
		zone, held string
		output     Output
		texts      []string
	}{
		{texts: []string{"Zip,n,big,price,ok,day,at,note,note,none\n0420,-5,12345678901234567890,8.50,TRUE,21.09.2026,2026-09-21T14:13:20.5+09:00,\"\",\x01x,\n" +
			"75001,N/A,1,3,false,1.1.2026,2026-09-22 10:00,{},y,"}},
		{texts: []string{`{"n":1.10,"big":12345678901234567890,"quoted":"5","doc":{"z":1.50,"a":[123456789012345678901234567890]},"mixed":1.0,"on":true}` + "\n" +
			`{"n":2,"big":1,"quoted":"6","doc":"text","mixed":"{}","late":"2026-09-21"}`}},
		{texts: []string{"size,n\n" + many("8.50,1\n") + "XL,2"}},
		{texts: []string{many(`{"a":1}`+"\n") + `{"b":{"c":1e400},"a":0.10}`}},
		{texts: []string{"size,day,n\n8.50,01/02/2024,1.234", "day,size,n\n25/02/2024,XL,\"1.234,5\""}},
		{texts: []string{"a;n\nx;1.234"}},
		{texts: []string{"lap,time\n1,93"}},
		{texts: []string{"a,time\nx,1700000000\ny,"}},
		{texts: []string{"a,time\nx,1969-12-31 10:00:00"}},
		{held: "version,time\nbeta,2020-01-01 00:00:00", texts: []string{"version,time\n1.10,2026-01-01 00:00:00\n2.5,2026-01-02 00:00:00"}},
		{zone: "Asia/Tokyo", output: Output{TimeColumn: "at"}, texts: []string{"a,at\nx,25/09/2026 10:00\ny,2026-09-21T00:00:00Z\nz,"}},
		{output: Output{ColumnOptions: map[string]ColumnOption{"a": {Type: "string"}, "b": {Type: "boolean"}}}, texts: []string{"a,b\n2026-09-21,yes"}},
	} {
		fill := func(r Request, texts ...string) string {
			s.fresh()
			_, err := s.writer.CreateTable(t.Context(), s.table, c.zone)
			s.ok(err)
			if c.held != "" {
				s.load(Request{}, c.held)
			}
			s.load(r, texts...)
			return s.show()
		}
		want := fill(out(c.output), c.texts...)
		for _, private := range []bool{false, true} {
			fill(Request{Files: s.parts(256, private, c.output, c.texts...), Untracked: true})
			s.holds(want)
		}
	}
}

func TestAPartIsPlainMessagePack(t *testing.T) {
	s := newShop(t)
	content, err := s.parts(256, false, Output{}, "n,price,ok,zip,none\n7,1.5,true,0420,")[0].Open()
	s.ok(err)
	plain, err := gzip.NewReader(content)
	s.ok(err)
	row, err := msgpack.NewDecoder(plain).DecodeMap()
	s.ok(err)
	got := []any{row["n"], row["price"], row["ok"], row["zip"], row["none"], row["time"]}
	if want := []any{int8(7), 1.5, true, "0420", nil, uint32(loadStart.Unix())}; !slices.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}

func BenchmarkParts(b *testing.B) {
	s := newShop(b)
	var text strings.Builder
	text.WriteString("id,customer,email,zip,qty,price,paid,created_at,note\n")
	for i := range 200_000 {
		n := i * 7919 % 50_000
		fmt.Fprintf(&text, "%d,Customer %d,user%[2]d@example.com,%05[2]d,%d,%.2f,%t,2026-09-%02d 10:%02d:00,order note %d\n", i, n, n%20, float64(n)/100, n%3 == 0, 1+n%28, n%60, i%997)
	}
	const oneLargePart = 1 << 30
	parts := s.parts(oneLargePart, false, Output{}, text.String())
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			s.parts(oneLargePart, false, Output{}, text.String())
		}
	})
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			_, err := Stream(b.Context(), Request{Files: parts}, nil, s, func(part.Rows) error { return nil })
			s.ok(err)
		}
	})
}
