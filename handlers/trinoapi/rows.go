package trinoapi

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"sluice/db/record"
	"sluice/db/sql/types"
	"sluice/jobs/query/interactive"
	"sluice/jobs/query/metadata"
)

// writeRows writes a page's rows as JSON arrays, between an opening and an ending.
func writeRows(to io.Writer, opening []byte, page interactive.Page, ending string) error {
	declared := make([]types.Type, len(page.Columns))
	for i, column := range page.Columns {
		declared[i] = metadata.Declared(column.Type)
	}
	const flushAt = 60 << 10
	out, separator := opening, ""
	err := page.Each(func(batch *record.Batch) error {
		for row := range batch.Len() {
			out = types.AppendArray(append(out, separator...), len(declared), func(out []byte, i int) []byte {
				return appendCell(out, &declared[i], batch, batch.Vectors[i].Cells[row])
			})
			separator = ","
			if len(out) < flushAt {
				continue
			}
			if _, err := to.Write(out); err != nil {
				return err
			}
			out = out[:0]
		}
		return nil
	})
	if err != nil {
		return err
	}
	_, err = to.Write(append(out, ending...))
	return err
}

func appendCell(out []byte, t *types.Type, batch *record.Batch, cell record.Cell) []byte {
	switch {
	case cell.Kind == record.Null:
		return append(out, "null"...)
	case cell.HasText() && t.Kind.IsComposite():
		return appendNested(out, *t, gjson.ParseBytes(batch.Bytes(cell)))
	case cell.HasText():
		return appendText(out, t, batch.Bytes(cell))
	case t.Kind == types.Boolean:
		return strconv.AppendBool(out, cell.Int() != 0)
	case !t.Kind.IsNumber():
		return types.AppendQuoted(out, batch.AppendText(nil, cell))
	case cell.Kind == record.Float:
		return appendFraction(out, t, cell.Float())
	case t.Kind == types.Decimal:
		return appendFraction(out, t, float64(cell.Int()))
	}
	return strconv.AppendInt(out, cell.Int(), 10)
}

// appendNested rewrites the JSON that a result has for an array, a map or a row, or for a value inside one.
func appendNested(out []byte, t types.Type, value gjson.Result) []byte {
	switch {
	case value.Type == gjson.Null:
		return append(out, "null"...)
	case t.Kind == types.JSON:
		return types.AppendQuoted(out, value.Raw)
	case t.Kind == types.Map:
		return appendMap(out, t, value)
	case t.Kind.IsComposite():
		items := value.Array()
		return types.AppendArray(out, len(items), func(out []byte, i int) []byte { return appendNested(out, t.Item(i), items[i]) })
	case value.Type == gjson.String:
		return appendText(out, &t, []byte(value.Str))
	case t.Kind == types.Decimal:
		return appendFraction(out, &t, value.Num)
	}
	return append(out, value.Raw...)
}

func appendMap(out []byte, t types.Type, value gjson.Result) []byte {
	out = append(out, '{')
	separator := ""
	for key, member := range value.ForEach {
		out = appendText(append(out, separator...), &t.Args[0], []byte(key.Str))
		out = appendNested(append(out, ':'), t.Args[1], member)
		separator = ","
	}
	return append(out, '}')
}

func appendFraction(out []byte, t *types.Type, f float64) []byte {
	if t.Kind != types.Decimal || math.IsInf(f, 0) {
		return types.AppendDouble(out, f)
	}
	// The shortest digits are padded, since more of a double's own would show that it is binary.
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if _, fraction, _ := strings.Cut(text, "."); len(fraction) > t.Digits {
		text = strconv.FormatFloat(f, 'f', t.Digits, 64)
	}
	return append(appendPadded(append(out, '"'), []byte(text), t.Digits), '"')
}

// appendText rewrites the text that a result has for a value as a JSON string. A time never loses a digit that it has.
func appendText(out []byte, t *types.Type, text []byte) []byte {
	switch t.Kind {
	case types.Varbinary:
		data, _ := hex.AppendDecode(nil, text) // a result has bytes in no other form
		return types.AppendQuoted(out, base64.StdEncoding.EncodeToString(data))
	case types.Timestamp:
		return append(appendPadded(append(out, '"'), text, t.Digits), '"')
	case types.Zoned:
		clock, zone := text, []byte("UTC")
		if sign := bytes.LastIndexAny(text, "+-"); sign >= len(time.DateTime) {
			clock, zone = text[:sign], text[sign:]
		}
		out = appendPadded(append(out, '"'), clock, t.Digits)
		return append(append(append(out, ' '), zone...), '"')
	}
	return types.AppendQuoted(out, text)
}

// appendPadded adds zeros until there are so many digits after the point.
func appendPadded(out, text []byte, digits int) []byte {
	out = append(out, text...)
	_, fraction, hasPoint := bytes.Cut(text, []byte("."))
	if !hasPoint && digits > 0 {
		out = append(out, '.')
	}
	for range digits - len(fraction) {
		out = append(out, '0')
	}
	return out
}
