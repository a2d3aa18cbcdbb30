package trinoapi

import (
	"encoding/base64"
	"encoding/hex"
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

// encodeRows writes a page's rows as JSON arrays, with commas between them.
func encodeRows(page interactive.Page) (out []byte, err error) {
	declared := make([]types.Type, len(page.Columns))
	for i, column := range page.Columns {
		declared[i] = metadata.Declared(column.Type)
	}
	err = page.Each(func(batch *record.Batch) error {
		for row := range batch.Len() {
			if len(out) > 0 {
				out = append(out, ',')
			}
			out = types.AppendArray(out, len(declared), func(out []byte, i int) []byte {
				return appendCell(out, &declared[i], batch, batch.Vectors[i].Cells[row])
			})
		}
		return nil
	})
	return out, err
}

func appendCell(out []byte, t *types.Type, batch *record.Batch, cell record.Cell) []byte {
	switch {
	case cell.Kind == record.Null:
		return append(out, "null"...)
	case cell.HasText() && t.Kind.IsComposite():
		return appendNested(out, *t, gjson.ParseBytes(batch.Bytes(cell)))
	case cell.HasText():
		return appendText(out, t, string(batch.Bytes(cell)))
	case t.Kind == types.Boolean:
		return strconv.AppendBool(out, cell.Int() != 0)
	case !t.Kind.IsNumber():
		return types.AppendQuoted(out, string(batch.AppendText(nil, cell)))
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
		var keys []string
		var members []gjson.Result
		for key, member := range value.ForEach {
			keys = append(keys, inTrinosForm(&t.Args[0], key.Str))
			members = append(members, member)
		}
		return types.AppendObject(out, len(keys), func(i int) string { return keys[i] },
			func(out []byte, i int) []byte { return appendNested(out, t.Args[1], members[i]) })
	case t.Kind.IsComposite():
		items := value.Array()
		return types.AppendArray(out, len(items), func(out []byte, i int) []byte { return appendNested(out, t.Item(i), items[i]) })
	case value.Type == gjson.String:
		return appendText(out, &t, value.Str)
	case t.Kind == types.Decimal:
		return appendFraction(out, &t, value.Num)
	}
	return append(out, value.Raw...)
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
	return types.AppendQuoted(out, padFraction(text, t.Digits))
}

func appendText(out []byte, t *types.Type, text string) []byte {
	return types.AppendQuoted(out, inTrinosForm(t, text))
}

// inTrinosForm rewrites the text that a result has for a value. A time never loses a digit that it has.
func inTrinosForm(t *types.Type, text string) string {
	switch t.Kind {
	case types.Varbinary:
		data, _ := hex.DecodeString(text) // a result has bytes in no other form
		return base64.StdEncoding.EncodeToString(data)
	case types.Timestamp:
		return padFraction(text, t.Digits)
	case types.Zoned:
		clock, zone := text, "UTC"
		if sign := strings.LastIndexAny(text, "+-"); sign >= len(time.DateTime) {
			clock, zone = text[:sign], text[sign:]
		}
		return padFraction(clock, t.Digits) + " " + zone
	}
	return text
}

// padFraction adds zeros until there are so many digits after the point.
func padFraction(text string, digits int) string {
	whole, fraction, _ := strings.Cut(text, ".")
	if len(fraction) >= digits {
		return text
	}
	return whole + "." + fraction + strings.Repeat("0", digits-len(fraction))
}
