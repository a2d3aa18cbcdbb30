package format

import (
	"bytes"
	"cmp"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	"sluice/connectors/format/jsonfile"
	"sluice/connectors/format/msgpackfile"
	"sluice/connectors/format/note"
	"sluice/connectors/format/text"
	"sluice/db/fault"
)

// sampleBytes is how much text the guesses see.
const sampleBytes = 256 << 10

// unreadable lists the signatures of files that people bring by mistake.
var unreadable = map[string]string{
	"\xd0\xcf\x11\xe0": "an old Excel file (xls) or a workbook with a password; save it as xlsx, without one, or as CSV",
	"%PDF-":            "a PDF; export the data as CSV or xlsx",
	"SQLite format 3":  "an SQLite database; export the table as CSV",
	"\xfd7zXZ":         "compressed with xz; decompress it and load that",
	"7z\xbc\xaf":       "a 7z archive; unpack it and load its files",
	"\x1f\x8b":         "compressed twice; decompress it and load that",
	"<!doctype html":   "a web page; its download may have needed a login",
	"<html":            "a web page; its download may have needed a login",
	"```":              "inside a Markdown code fence; remove its first and last lines",
	"<?xml":            "XML; export the data as CSV, JSON or xlsx",
}

// openParser picks a parser by the file's signature, else the settings, else its start and name.
func (r *Reader) openParser() (parser, error) {
	s := &r.settings
	head := r.input.head()
	for signature, what := range unreadable {
		if bytes.HasPrefix(head, []byte(signature)) || signature[0] == '<' && bytes.HasPrefix(bytes.ToLower(head), []byte(signature)) {
			return nil, fault.New(fault.Invalid, "this file is %s", what)
		}
	}
	switch {
	case isPicture(head):
		return nil, fault.New(fault.Invalid, "this file is a picture, not data; export the table as CSV or xlsx")
	case isZip(head):
		s.Type = Excel
		return r.openWorkbook()
	case isParquet(head), bytes.HasPrefix(head, []byte("PAR1")) && cmp.Or(s.Type, r.ending()) == Parquet:
		s.Type = Parquet
		return r.openParquet()
	case s.Type == Excel, s.Type == Parquet:
		return nil, fault.New(fault.Invalid, "the format is %s, but this file is not; change it, or leave it to be guessed", s.Type).
			WithRemedy(note.Set("Choose another format", "type", ""))
	case s.Type == MessagePack, s.Type == "" && (r.ending() == MessagePack || s.Charset == "" && msgpackfile.Opens(head)):
		s.Type = MessagePack
		return msgpackfile.NewReader(r.input.Reader), nil
	}
	return r.openText()
}

// isPicture wants a binary start as well as a signature, since a header such as "BMI" starts as a bitmap does.
func isPicture(head []byte) bool {
	isPhoto := len(head) > 4 && (bytes.HasPrefix(head[4:], []byte("ftyphei")) || bytes.HasPrefix(head[4:], []byte("ftypavif")))
	isBinary := !utf8.Valid(head[:min(len(head), 1)]) || bytes.IndexByte(head, 0) >= 0
	return isPhoto || isBinary && strings.HasPrefix(http.DetectContentType(head), "image/")
}

// isParquet tells the signature from a header such as "PAR1,PAR2" by the control character after it.
func isParquet(head []byte) bool {
	return len(head) > 4 && string(head[:4]) == "PAR1" && head[4] < ' ' && !bytes.ContainsAny(head[4:5], "\t\r\n")
}

// ending returns the format that the file's name hints at.
func (r *Reader) ending() string {
	name := strings.ToLower(r.file.Name)
	for _, compression := range []string{".gz", ".zst", ".bz2"} {
		name = strings.TrimSuffix(name, compression)
	}
	hinted, _ := resolve("type", strings.TrimPrefix(path.Ext(name), "."))
	return hinted
}

func (r *Reader) openText() (parser, error) {
	s := &r.settings
	charset, err := text.Charset(s.Charset)
	if err != nil {
		return nil, err
	}
	window := text.Decode(r.input.Reader, charset, r.input.fit(sampleBytes))
	sample := window.Bytes()
	if len(bytes.TrimSpace(sample)) == 0 && window.AtEnd() && s.Type == "" {
		return nil, fault.New(fault.Invalid, "the file is empty")
	}
	if start := sample[:min(len(sample), 16)]; bytes.Count(start, []byte{0})*3 > len(start) {
		return nil, fault.New(fault.Invalid, "the file does not start as text does; it may be UTF-16 without a byte order mark").
			WithRemedy(note.Set("Read as UTF-16LE", "charset", "UTF-16LE"))
	}
	if kind := cmp.Or(s.Type, r.ending()); kind == JSON || kind == JSONLines {
		return r.openJSON(window, kind)
	} else if s.Type == "" && jsonfile.Opens(sample) {
		return r.openJSON(window, JSON)
	}
	return r.openDelimited(window)
}
