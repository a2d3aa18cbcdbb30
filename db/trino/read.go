package trino

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"sluice/db/record"
)

// Read runs SQL that Sluice wrote, and hands its rows to emit at least once.
// Each vector has its column's name and type; a decimal comes as Digits.
func (c *Cluster) Read(ctx context.Context, sql string, emit func(*record.Batch) error) error {
	var batch record.Batch
	var columns []resultColumn
	var line int64
	reset := func() {
		batch.Reset()
		for _, column := range columns {
			batch.AddVector(record.Field{Name: column.Name, Type: logicalType(column.Type)})
		}
	}
	err := c.run(ctx, nil, sql, func(p page) error {
		if columns == nil {
			columns = p.Columns
			reset()
		}
		for _, row := range p.Data {
			for i, raw := range row {
				vector := &batch.Vectors[i]
				cell, err := decode(&batch, raw, vector.Type, columns[i].Type)
				if err != nil {
					return err
				}
				vector.Cells = append(vector.Cells, cell)
			}
			line++
			batch.Lines = append(batch.Lines, line)
			if batch.Full() {
				if err := emit(&batch); err != nil {
					return err
				}
				reset()
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return emit(&batch)
}

func logicalType(trinoType string) record.Type {
	switch name, _, _ := strings.Cut(trinoType, "("); name {
	case "bigint", "integer", "smallint", "tinyint":
		return record.Long
	case "double", "real", "decimal":
		return record.Double
	case "boolean":
		return record.Boolean
	case "date":
		return record.Date
	case "json", "array", "map", "row":
		return record.JSON
	case "unknown":
		return record.Untyped
	}
	return record.String
}

// decode gives values the kinds that SQLite would: a boolean is 0 or 1, a NaN null, a blob hexadecimal.
func decode(batch *record.Batch, raw json.RawMessage, t record.Type, trinoType string) (record.Cell, error) {
	switch {
	case string(raw) == "null":
		return record.Cell{}, nil
	case t == record.Boolean:
		return record.IntCell(record.BoolCell(string(raw) == "true").Int()), nil
	case t == record.Long:
		n, err := strconv.ParseInt(string(raw), 10, 64)
		return record.IntCell(n), err
	}
	text := string(raw)
	if raw[0] == '"' {
		if err := json.Unmarshal(raw, &text); err != nil {
			return record.Cell{}, err
		}
	}
	switch {
	case strings.HasPrefix(trinoType, "decimal"):
		return batch.Store(record.Digits, []byte(text)), nil
	case t == record.Double:
		f, err := strconv.ParseFloat(text, 64)
		if math.IsNaN(f) {
			return record.Cell{}, nil
		}
		return record.FloatCell(f), err
	case trinoType == "varbinary":
		blob, err := base64.StdEncoding.DecodeString(text)
		return batch.Store(record.Text, hex.AppendEncode(nil, blob)), err
	}
	return batch.Store(record.Text, []byte(text)), nil
}
