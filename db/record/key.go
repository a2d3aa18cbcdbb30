package record

import "bytes"

// AppendKey appends a converted cell to a list such as `7, "a"`. Two lists are
// the same exactly if a table holds their cells as equal.
func (b *Batch) AppendKey(list []byte, c Cell) []byte {
	if len(list) > 0 {
		list = append(list, ", "...)
	}
	switch {
	case c.Kind == Null:
		return append(list, "null"...)
	case c.HasText():
		text := b.Bytes(c)
		if bytes.IndexByte(text, '"') >= 0 {
			text = bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))
		}
		list = append(list, '"')
		list = append(list, text...)
		return append(list, '"')
	case c.Kind == Bool:
		c = IntCell(c.Int())
	case c.Kind == Float && isLong(c.Float()):
		// A load may widen a long column part way.
		c = IntCell(int64(c.Float()))
	}
	return b.AppendText(list, c)
}

func isLong(f float64) bool { return f >= -1<<63 && f < 1<<63 && f == float64(int64(f)) }
