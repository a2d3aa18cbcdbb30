package library

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"sluice/db/sql/types"
)

// maxJSONDepth bounds the documents that are rewritten, since each level reads those within it again.
const maxJSONDepth = 100

func jsonFunctions() []*Function {
	// Each takes JSON or its text.
	both := func(f Function) []*Function {
		f.TakesText = true
		ofText := f
		ofText.Signature, ofText.Help = strings.Replace(f.Signature, "(json", "(varchar", 1), ""
		return []*Function{&f, &ofText}
	}
	return slices.Concat(
		[]*Function{
			{Signature: "json_parse(varchar) json", Help: "Reads JSON text.", Eval: func(a Args) Value { return parseJSON(a.Text(0), true) }},
			{Signature: "$json_in_order(varchar) json", Trino: spelled("json_parse($1)"), Eval: func(a Args) Value { return parseJSON(a.Text(0), false) }},
			// A load has already read such text.
			{Signature: "json_parse(json) json", As: "json_parse(json_format($1))"},
			{Signature: "json_format(json) varchar", Help: "JSON as text.", SQLite: spelled("$1"),
				Eval: func(a Args) Value { return string(a.Values[0].(types.Document)) }},
		},
		both(Function{Signature: "json_extract_scalar(json, path varchar) varchar", Eval: extractScalar,
			Help: "The text, number or boolean at a path such as `'$.items[0].sku'`, as text."}),
		both(Function{Signature: "json_extract(json, path varchar) json", Help: "The JSON at a path.", Eval: func(a Args) Value {
			if piece := extract(a); piece.Exists() {
				return types.Document(appendRewritten(nil, piece, false, 0))
			}
			return nil
		}}),
		both(Function{Signature: "json_size(json, path varchar) bigint", Help: "The number of items or members at a path.", Eval: func(a Args) Value { return sizeOf(extract(a)) }}),
		both(Function{Signature: "json_array_length(json) bigint", Help: "The length of a JSON array, or null for other JSON.", Eval: func(a Args) Value {
			if document := documentOf(a.Values[0]); document.IsArray() {
				return sizeOf(document)
			}
			return nil
		}}),
		both(Function{Signature: "json_array_contains(json, T) boolean", Help: "Whether a JSON array holds a text, a number or a boolean.", Eval: arrayContains}),
		both(Function{Signature: "is_json_scalar(json) boolean", Help: "Whether the JSON is neither an array nor an object.", Eval: func(a Args) Value {
			document := documentOf(a.Values[0])
			if !document.Exists() {
				types.Fail("%.60q is not JSON", a.Values[0])
			}
			return document.Type != gjson.JSON
		}}),
	)
}

func parseJSON(text string, sorted bool) Value {
	return types.Document(appendRewritten(nil, mustBeJSON(text), sorted, 0))
}

func mustBeJSON(text string) gjson.Result {
	document := documentOf(text)
	if !document.Exists() {
		types.Fail("%.60q is not JSON; try(json_parse(x)) gives null for such values", text)
	}
	return document
}

// documentOf reads JSON or text. The result does not exist if text is not JSON.
func documentOf(v Value) gjson.Result {
	text, isText := v.(string)
	if !isText {
		return gjson.Parse(string(v.(types.Document)))
	}
	if !isJSON(text) {
		return gjson.Result{}
	}
	return gjson.Parse(text)
}

// isJSON is quicker for short text, which cannot nest so deep that it fills the stack.
func isJSON(text string) bool {
	if len(text) <= 10_000 {
		return gjson.Valid(text)
	}
	return json.Valid([]byte(text))
}

func sizeOf(piece gjson.Result) Value {
	if !piece.Exists() {
		return nil
	}
	var count int64
	for range piece.ForEach {
		count += types.Bit(piece.Type == gjson.JSON)
	}
	return count
}

var pathStep = regexp.MustCompile(`^(?:\.([\pL\pN_:]+)|\.?\[([\pL\pN_:]+)\]|\.?\["((?:[^"\\]|\\["\\])*)"\])`)

// readPath returns the names and indexes of a path.
func readPath(path string) (steps []string) {
	rest, valid := strings.CutPrefix(path, "$")
	for valid && rest != "" {
		step := pathStep.FindStringSubmatch(rest)
		valid = step != nil && len(steps) < maxJSONDepth
		if valid {
			steps = append(steps, step[1]+step[2]+strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(step[3]))
			rest = rest[len(step[0]):]
		}
	}
	if !valid {
		types.Refuse(`%.60q is not a path such as '$.items[0].sku' or '$["a b"]'; wildcards are not supported`, path)
	}
	return steps
}

func extract(a Args) gjson.Result {
	return follow(documentOf(a.Values[0]), cache(a.Site, a.Text(1), readPath))
}

func follow(piece gjson.Result, steps []string) gjson.Result {
	for _, step := range steps {
		var found gjson.Result
		if piece.Type == gjson.JSON {
			for key, member := range piece.ForEach {
				if key.Type == gjson.String && key.Str == step || key.Type == gjson.Number && strconv.Itoa(int(key.Num)) == step {
					found = member
					break
				}
			}
		}
		piece = found
	}
	return piece
}

func extractScalar(a Args) Value {
	switch piece := extract(a); piece.Type {
	case gjson.Null, gjson.JSON:
		return nil
	case gjson.String:
		return piece.Str
	default:
		return piece.Raw
	}
}

func arrayContains(a Args) Value {
	document := documentOf(a.Values[0])
	if !document.IsArray() {
		return nil
	}
	for _, item := range document.ForEach {
		// Trino matches a whole number only with a whole number.
		if types.VariantOf(item) == a.Values[1] {
			return true
		}
	}
	return false
}

// appendRewritten writes JSON as Trino does, without spaces, and if asked with its members by name.
func appendRewritten(out []byte, piece gjson.Result, sorted bool, depth int) []byte {
	switch {
	case depth > maxJSONDepth:
		types.Refuse("JSON may be nested %d deep", maxJSONDepth)
	case piece.Type == gjson.String:
		return types.AppendQuoted(out, piece.Str)
	case piece.Type == gjson.Number && strings.ContainsAny(piece.Raw, ".eE"):
		return types.AppendDouble(out, piece.Num)
	case piece.Type != gjson.JSON:
		return append(out, piece.Raw...)
	}
	type member struct{ name, raw string }
	var members []member
	for key, value := range piece.ForEach {
		members = append(members, member{key.Str, value.Raw})
		room(int64(len(members)) * itemBytes)
	}
	value := func(out []byte, i int) []byte {
		return appendRewritten(out, gjson.Parse(members[i].raw), sorted, depth+1)
	}
	if piece.IsArray() {
		return types.AppendArray(out, len(members), value)
	}
	if sorted {
		// The last of a name stands.
		slices.Reverse(members)
		slices.SortStableFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
		members = slices.CompactFunc(members, func(a, b member) bool { return a.name == b.name })
	}
	return types.AppendObject(out, len(members), func(i int) string { return members[i].name }, value)
}

// toJSON is the cast to JSON.
func toJSON(from types.Type) converter {
	if from.Holds(types.Varbinary) || from.Holds(types.Days) || from.Holds(types.Months) || from.Holds(types.Zoned) {
		return nil
	}
	return func(v Value) Value { return types.Document(appendJSON(nil, from, v)) }
}

func appendJSON(out []byte, t types.Type, v Value) []byte {
	switch v := v.(type) {
	case nil:
		return append(out, "null"...)
	case string, time.Time:
		return types.AppendQuoted(out, textOf(t, v))
	case float64:
		if t.Kind != types.Decimal {
			return types.AppendDouble(out, v)
		}
	case []Value:
		item := func(out []byte, i int) []byte { return appendJSON(out, t.Item(i), v[i]) }
		if t.Kind == types.Row {
			return types.AppendObject(out, len(v), func(i int) string { return t.Args[i].Field }, item)
		}
		return types.AppendArray(out, len(v), item)
	case types.Entries:
		names := each(v.Keys, func(key Value) Value { return textOf(t.Args[0], key) })
		order := sortedIndexes(names)
		return types.AppendObject(out, len(order), func(i int) string { return names[order[i]].(string) },
			func(out []byte, i int) []byte { return appendJSON(out, t.Args[1], v.Values[order[i]]) })
	}
	return append(out, textOf(t, v)...)
}

func sortedIndexes(values []Value) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return types.Compare(values[a], values[b]) })
	return order
}

// variantDocument takes text that holds an array or an object for that, as SQLite does.
func variantDocument(v Value) Value {
	if text, isText := v.(string); isText && documentOf(text).Type == gjson.JSON {
		return types.Document(text)
	}
	return types.Document(appendJSON(nil, types.Of(types.Variant), v))
}

// fromJSON is the cast from JSON.
func fromJSON(from, to types.Type) converter {
	read := jsonReader(to, from.Loaded)
	if read == nil {
		return nil
	}
	return func(v Value) Value { return read(documentOf(v)) }
}

// jsonReader takes an array or an object for its text only if asText.
func jsonReader(to types.Type, asText bool) func(gjson.Result) Value {
	switch {
	case to.Kind == types.JSON:
		return func(piece gjson.Result) Value { return types.Document(appendRewritten(nil, piece, false, 0)) }
	case to.Kind == types.Variant:
		return types.VariantOf
	case to.Kind.IsComposite():
		return compositeReader(to)
	case to.Kind != types.Varchar && to.Kind != types.Boolean && !to.Kind.IsNumber():
		return nil
	}
	convert := fromVariant(to)
	return func(piece gjson.Result) Value {
		v := types.VariantOf(piece)
		if f, fractional := v.(float64); fractional && to.Kind == types.Varchar {
			v = types.Scientific(f)
		}
		if piece.Type == gjson.JSON && !asText {
			types.Fail("cannot cast %s to %s; json_format gives the text of any JSON", types.Excerpt(v), to)
		}
		return convert.orNull(v)
	}
}

func compositeReader(to types.Type) func(gjson.Result) Value {
	parts := make([]func(gjson.Result) Value, len(to.Args))
	for i, arg := range to.Args {
		parts[i] = jsonReader(arg, false)
		if parts[i] == nil {
			return nil
		}
	}
	return func(piece gjson.Result) Value {
		switch {
		case piece.Type == gjson.Null:
			return nil
		case to.Kind == types.Row && piece.IsObject():
			fields := make([]Value, len(parts))
			for key, member := range piece.ForEach {
				if i := slices.IndexFunc(to.Args, func(t types.Type) bool { return strings.EqualFold(t.Field, key.Str) }); i >= 0 {
					fields[i] = parts[i](member)
				}
			}
			return fields
		case to.Kind == types.Map && piece.IsObject():
			var keys, values []Value
			for key, member := range piece.ForEach {
				keys, values = append(keys, parts[0](key)), append(values, parts[1](member))
				room(int64(len(keys)) * itemBytes)
			}
			return newMap(keys, values)
		case piece.IsArray() && (to.Kind == types.Array || to.Kind == types.Row && sizeOf(piece) == int64(len(parts))):
			items := []Value{}
			for _, item := range piece.ForEach {
				items = append(items, parts[min(len(items), len(parts)-1)](item))
				room(int64(len(items)) * itemBytes)
			}
			return items
		}
		types.Fail("the JSON %.60s is not of type %s", piece.Raw, to)
		return nil
	}
}
