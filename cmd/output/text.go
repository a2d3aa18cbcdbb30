package output

import (
	"bytes"

	"sluice/db/record"
)

// byteSet is tested for every byte of a result, so it is a plain table.
type byteSet [256]bool

func (s *byteSet) anyIn(text []byte) bool {
	for _, c := range text {
		if s[c] {
			return true
		}
	}
	return false
}

// startDelimited quotes only the text that would otherwise be misread, since
// td's TSV has no quotes at all and scripts cut it at the tabs.
func (p *Printer) startDelimited(delimiter byte) func(*record.Batch, int) {
	special := byteSet{'\r': true, '\n': true, '"': delimiter == ','}
	special[delimiter] = true
	appendText := func(text []byte) {
		blankLine := len(text) == 0 && len(p.titles) == 1
		if special.anyIn(text) || bytes.HasPrefix(text, quote) || string(text) == p.style.Null || blankLine {
			p.buffer = append(append(append(p.buffer, '"'), bytes.ReplaceAll(text, quote, []byte(`""`))...), '"')
		} else {
			p.buffer = append(p.buffer, text...)
		}
	}
	if p.style.Header {
		for _, title := range p.titles {
			appendText([]byte(title))
			p.buffer = append(p.buffer, delimiter)
		}
		p.buffer = append(bytes.TrimSuffix(p.buffer, []byte{delimiter}), '\n')
	}
	return func(b *record.Batch, row int) {
		for i := range b.Vectors {
			if i > 0 {
				p.buffer = append(p.buffer, delimiter)
			}
			switch cell := b.Vectors[i].Cells[row]; {
			case cell.Kind == record.Null:
				p.buffer = append(p.buffer, p.style.Null...)
			case cell.HasText():
				appendText(b.Bytes(cell))
			default:
				p.buffer = b.AppendText(p.buffer, cell)
			}
		}
		p.buffer = append(p.buffer, '\n')
	}
}

var quote = []byte{'"'}

// startJSON opens one array of all the rows, each an array or, with a header, an object.
func (p *Printer) startJSON() func(*record.Batch, int) {
	opening, closing, keys := byte('['), byte(']'), make([][]byte, len(p.titles))
	if p.style.Header {
		opening, closing = '{', '}'
		for i, title := range p.titles {
			keys[i] = append(record.Value{Kind: record.Text, Text: title}.JSON(), ':')
		}
	}
	p.buffer = append(p.buffer, '[')
	return func(b *record.Batch, row int) {
		if p.count > 1 {
			p.buffer = append(p.buffer, ",\n"...)
		}
		p.buffer = append(p.buffer, opening)
		for i := range b.Vectors {
			if i > 0 {
				p.buffer = append(p.buffer, ',')
			}
			p.buffer = b.AppendJSON(append(p.buffer, keys[i]...), b.Vectors[i].Cells[row])
		}
		p.buffer = append(p.buffer, closing)
	}
}
