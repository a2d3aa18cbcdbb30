package encode

import (
	"bytes"
	"testing"

	"sluice/connectors/format"
	"sluice/db/record"
)

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

func TestACSVForSpreadsheetsLoadsBackAsItWas(t *testing.T) {
	texts := []string{"value", "=1+1", "+15550100", "-x", "@ann", "\tx", "'=1", "''-", "'02134", "'tis", "'90s", "'"}
	var out bytes.Buffer
	write := ForSpreadsheets(Delimited(&out, ','))
	for _, text := range texts {
		b := Header([]record.Column{{Name: text}})
		if err := write(b); err != nil {
			t.Fatal(err)
		}
	}
	open := func() (format.Content, error) { return inMemory{bytes.NewReader(out.Bytes())}, nil }
	reader, err := format.Open(format.File{Name: "result.csv", Size: int64(out.Len()), Open: open}, format.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	var b record.Batch
	if err := reader.Read(&b); err != nil || b.Len() != len(texts)-1 {
		t.Fatalf("read %d rows, %v", b.Len(), err)
	}
	for i, want := range texts[1:] {
		if got := b.Row(i)[0].Text; got != want {
			t.Errorf("%q came back as %q", want, got)
		}
	}
}
