package postgresql

import (
	"bytes"

	"sluice/connectors/relational"
)

// array turns the text of arrays, such as {{1,NULL},{"a b",c}}, into JSON.
type array struct {
	kind      relational.Kind
	respell   func([]byte) []byte
	delimiter byte

	json, item []byte
}

func (a *array) toJSON(text []byte) []byte {
	a.json = a.json[:0]
	// Bounds come first when they do not start at 1: [0:1]={a,b}.
	text = text[max(bytes.IndexByte(text, '{'), 0):]
	for len(text) > 0 {
		switch text[0] {
		case '{':
			a.json, text = append(a.json, '['), text[1:]
		case '}':
			a.json, text = append(a.json, ']'), text[1:]
		case a.delimiter:
			a.json, text = append(a.json, ','), text[1:]
		default:
			var item []byte
			item, text = a.cutItem(text)
			if item != nil && a.respell != nil {
				item = a.respell(item)
			}
			a.json = a.kind.AppendJSON(a.json, item)
		}
	}
	return a.json
}

// cutItem returns nil for a NULL.
func (a *array) cutItem(text []byte) (item, rest []byte) {
	end := 0
	if text[0] != '"' {
		for end < len(text) && text[end] != a.delimiter && text[end] != '}' {
			end++
		}
		if string(text[:end]) == "NULL" {
			return nil, text[end:]
		}
		return text[:end], text[end:]
	}
	a.item = append(a.item[:0], '"')
	for end = 1; end < len(text)-1 && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
		a.item = append(a.item, text[end])
	}
	return a.item[1:], text[min(end+1, len(text)):]
}
