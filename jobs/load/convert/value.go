package convert

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"

	"golang.org/x/text/width"

	"sluice/db/record"
)

// value is one cell, read on one side.
type value struct {
	fits types
	// sided says that the other side may read the cell differently.
	sided bool
	// doubtful marks a year of two digits, or a number spelled as codes are too.
	doubtful bool
	// marked says that a number's marks leave no doubt that it is one.
	marked bool
	// unit is the currency or percent sign of a number.
	unit string
	// wrongUnit marks a number that does not fit only because the column has another unit, or none.
	wrongUnit bool
	// decimal marks bare digits, which were written with places decimal places and need placesNeeded.
	decimal              bool
	places, placesNeeded int
	// long also holds a boolean. double is set for every number, exact or not.
	long   int64
	double float64
	// day is the date as written, and stamp the time as it is stored.
	day, stamp moment
}

func (v value) same(other value) bool { return v.double == other.double && v.day == other.day }

func (v value) cell(b *record.Batch, t record.Type) record.Cell {
	start := len(b.Data)
	switch t {
	case record.Boolean:
		return record.BoolCell(v.long == 1)
	case record.Long:
		return record.IntCell(v.long)
	case record.Double:
		return record.FloatCell(v.double)
	case record.Date:
		b.Data = v.day.appendDate(b.Data)
	default:
		b.Data = v.stamp.appendTimestamp(b.Data)
	}
	return record.Span(record.Text, start, len(b.Data))
}

// parse reads a cell as whichever of some types it spells.
func (c *Column) parse(in *Input, cell record.Cell, side int, among types) value {
	if c.rule.Type == record.JSON {
		return value{fits: fitsJSON(in, cell)}
	}
	text, lenient := in.text(cell), c.lenient(in)
	var v value
	switch cell.Kind {
	case record.Nested:
		return value{fits: isJSON}
	case record.Bool:
		return value{fits: isBoolean | when(lenient, numbers), long: cell.Int(), double: float64(cell.Int())}
	case record.Int, record.Float:
		if among&numbers != 0 {
			return c.binaryNumber(cell)
		}
		text = in.Batch.AppendText(nil, cell)
	}
	spelled := cell.Kind == record.Bare || cell.Kind == record.Text
	// A guess leaves quoted values as text, but a column that has its type takes those that spell one exactly.
	if among&numbers != 0 && (cell.Kind != record.Text || !c.guessed()) {
		v = c.parseAmount(text, cell, numberStyle{comma: spelled && side == 1, lenient: lenient, source: cell.Kind, wholeIsLong: !c.guessed()})
		if v.fits != 0 || v.wrongUnit {
			return v
		}
	}
	if among&isDouble != 0 && cell.Kind == record.Text {
		// JSON and workbooks have no other way to write it.
		if infinity := parseInfinity(text); infinity.fits != 0 {
			return infinity
		}
	}
	if among&times != 0 && (spelled || lenient || c.pattern != nil) {
		sided := v.sided
		v = c.parseTime(text, side, lenient)
		v.sided = v.sided || sided && v.fits == 0
	}
	if v.fits == 0 && among&isBoolean != 0 && (cell.Kind == record.Bare || !c.guessed()) {
		if truth, ok := parseBoolean(text, c.guessed(), lenient); ok {
			return value{fits: isBoolean, long: record.BoolCell(truth).Int()}
		}
	}
	return v
}

// parseAmount reads a number, with or without a unit.
func (c *Column) parseAmount(text []byte, cell record.Cell, style numberStyle) value {
	if style.lenient && bytes.IndexByte(text, "１"[0]) >= 0 {
		text = width.Narrow.Bytes(text)
	}
	v := parseNumber(text, style)
	if v.fits == 0 && v.double == 0 {
		var number []byte
		number, style.unit = cutUnit(text)
		if style.unit != "" && (style.lenient || !mayBeProductCode(text, style.unit)) {
			v = parseNumber(number, style)
		} else if infinity := parseInfinity(text); infinity.fits != 0 {
			return infinity
		}
	}
	if v.fits != 0 && !style.lenient && !c.takesUnit(cell, v) {
		return value{unit: v.unit, wrongUnit: true}
	}
	return v
}

func (c *Column) lenient(in *Input) bool {
	return typeSet(in.Declared).family()&typeSet(c.rule.Type) != 0
}

func when(condition bool, t types) types {
	if condition {
		return t
	}
	return 0
}

func (c *Column) binaryNumber(cell record.Cell) value {
	if cell.Kind == record.Int {
		n := cell.Int()
		return value{fits: isLong | when(-maxExact <= n && n <= maxExact, isDouble), long: n, double: float64(n)}
	}
	f := cell.Float()
	whole := f == math.Trunc(f) && math.Abs(f) <= maxExact
	return value{fits: when(!math.IsNaN(f), isDouble) | when(whole && !c.guessed(), isLong), long: int64(f), double: f}
}

func (c *Column) parseTime(text []byte, side int, lenient bool) value {
	style := timeStyle{monthFirst: side == 1, lenient: lenient, format: c.rule.Format, pattern: c.pattern, zone: c.zone}
	m, found := style.read(text)
	v := value{sided: found.ordered, doubtful: found.shortYear && !lenient, day: m}
	if !found.ok {
		return v
	}
	v.stamp = c.storage.place(m, c.zone)
	midnight := m.wall%secondsADay == 0 && m.nanos == 0
	v.fits = when(!found.clock || midnight && !c.guessed(), isDate) | when(v.stamp.inRange(), isTimestamp)
	return v
}

func parseBoolean(text []byte, guessed, lenient bool) (truth, ok bool) {
	words := []string{"false", "true", "0", "1", "no", "yes", "n", "y", "f", "t", "off", "on"}
	if guessed {
		words = words[:2]
	} else if !lenient {
		words = words[:4]
	}
	for i, word := range words {
		if equalFold(text, word) {
			return i%2 == 1, true
		}
	}
	return false, false
}

func equalFold(text []byte, word string) bool {
	return len(text) == len(word) && strings.EqualFold(string(text), word)
}

// nullMarkers are what people and programs write for a missing value. The last
// are what a spreadsheet shows for a formula that has no result.
var nullMarkers = []string{
	"", "NA", "N/A", "NULL", "(null)", "None", "NaN", "NaT", "<NA>", `\N`, "-", "--", "–", "—", "0000-00-00", "0000-00-00 00:00:00",
	"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!",
	"#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#N/D", "#VALEUR!", "#¡DIV/0!", "#¡VALOR!", "#¡REF!",
}

// IsBlank reports whether a cell holds empty text or a null marker.
func IsBlank(b *record.Batch, cell record.Cell) bool {
	if !cell.HasText() {
		return cell.Kind == record.Float && math.IsNaN(cell.Float())
	}
	text := bytes.TrimSpace(b.Bytes(cell))
	for _, marker := range nullMarkers {
		if equalFold(text, marker) {
			return true
		}
	}
	return false
}

func asText(b *record.Batch, cell record.Cell) record.Cell {
	if cell.HasText() {
		cell.Kind = record.Text
		return cell
	}
	start := len(b.Data)
	b.Data = b.AppendText(b.Data, cell)
	return record.Span(record.Text, start, len(b.Data))
}

// fitsJSON takes any value that the source has typed, and bare text that is JSON.
func fitsJSON(in *Input, cell record.Cell) types {
	text := in.text(cell)
	return when(cell.Kind != record.Bare || json.Valid(text) && string(text) != "null", isJSON)
}

func asJSON(in *Input, cell record.Cell) record.Cell {
	b, text := in.Batch, in.text(cell)
	if cell.Kind == record.Nested {
		return cell
	}
	embedded := cell.Kind == record.Text && in.Declared == record.JSON && bytes.IndexAny(text, "{[") == 0 && json.Valid(text)
	if cell.Kind == record.Bare || embedded {
		return b.Store(record.Nested, text)
	}
	start := len(b.Data)
	b.Data = b.AppendJSON(b.Data, cell)
	return record.Span(record.Nested, start, len(b.Data))
}
