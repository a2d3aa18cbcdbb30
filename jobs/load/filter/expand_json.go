package filter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load/convert"
)

func (b *builder) expandJSON(s Spec) step {
	b.require("json_column_name", s.JSONColumnName)
	b.zone("default_timezone", s.DefaultTimezone)
	b.wanted = []string{s.JSONColumnName}
	if len(s.ExpandedColumns) == 0 {
		b.refuse("expanded_columns", "this is required")
	}
	root := b.path("root", s.Root)
	paths := make([]string, len(s.ExpandedColumns))
	for i, field := range s.ExpandedColumns {
		key := fmt.Sprintf("expanded_columns[%d]", i)
		b.checkField(key, field)
		paths[i] = strings.Join(slices.Concat(root, b.path(key+".name", field.Name)), ".")
	}
	return func(batch *record.Batch) error {
		var invalid Rejection
		source, inputs := find(batch, s.JSONColumnName), len(batch.Vectors)
		var documents []record.Cell
		if source >= 0 {
			documents = batch.Vectors[source].Cells
		}
		for row, cell := range documents {
			if !holdsText(batch, cell) || cell.Kind == record.Nested || json.Valid(batch.Bytes(cell)) {
				continue
			}
			cause := fmt.Sprintf("expand_json cannot read %q as JSON", convert.Excerpt(batch, cell))
			if s.StopOnInvalidRecord {
				return fault.New(fault.Invalid, "line %d, column %s: %s", batch.Lines[row], s.JSONColumnName, cause)
			}
			invalid.Add(batch, row, s.JSONColumnName, cause)
		}
		for _, field := range s.ExpandedColumns {
			field.Timezone = cmp.Or(field.Timezone, s.DefaultTimezone)
			batch.AddVector(field)
		}
		for row, cell := range documents {
			if holdsText(batch, cell) && (invalid.Keep == nil || invalid.Keep[row]) {
				document := string(batch.Bytes(cell))
				for i, path := range paths {
					batch.Vectors[inputs+i].Cells[row] = jsonCell(batch, gjson.Get(document, path))
				}
			}
		}
		invalid.RemoveFrom(batch)
		if source >= 0 {
			keepOnly(batch, expandedOrder(source, inputs, len(paths), s.KeepExpandingJSONColumn))
		}
		return nil
	}
}

func holdsText(b *record.Batch, cell record.Cell) bool {
	return cell.HasText() && len(b.Bytes(cell)) > 0
}

// expandedOrder puts the vectors that were added at the end where their source is.
func expandedOrder(source, inputs, added int, keepSource bool) (order []int) {
	for i := range inputs {
		if i != source || keepSource {
			order = append(order, i)
		}
		for j := 0; i == source && j < added; j++ {
			order = append(order, inputs+j)
		}
	}
	return order
}

func jsonCell(b *record.Batch, found gjson.Result) record.Cell {
	switch found.Type {
	case gjson.String:
		return b.Store(record.Text, []byte(found.Str))
	case gjson.Number:
		return b.Store(record.Digits, []byte(found.Raw))
	case gjson.JSON:
		return b.Store(record.Nested, []byte(gjson.Get(found.Raw, "@ugly").Raw))
	case gjson.True, gjson.False:
		return record.BoolCell(found.Bool())
	}
	return record.Cell{}
}

var pathStep = regexp.MustCompile(`^\.?(?:([^.\[\]*]+)|\[(\d+)\]|\['([^']*)'\]|\["([^"]*)"\]|(\[\*\]))`)

// path translates a JSONPath of keys, indexes and [*] into gjson's steps.
func (b *builder) path(key, path string) (steps []string) {
	if path == "$" || strings.HasPrefix(path, "$.") || strings.HasPrefix(path, "$[") {
		path = path[1:]
	}
	for rest := strings.TrimSuffix(path, "."); rest != ""; {
		match := pathStep.FindStringSubmatch(rest)
		if match == nil {
			b.refuse(key, "%q is not a path such as buyer.city, items[0].sku or items[*].sku", path)
			return nil
		}
		rest = rest[len(match[0]):]
		if match[5] == "" {
			steps = append(steps, gjson.Escape(cmp.Or(match[1:5]...)))
		} else if rest != "" {
			steps = append(steps, "#")
		}
	}
	return steps
}
