package httpio

import (
	"encoding/json"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load"
)

// Preview is a sample of a load, as both APIs send it.
type Preview struct {
	Schema  []PreviewColumn     `json:"schema"`
	Records [][]json.RawMessage `json:"records"`
	// Notes are the decisions and the invalid rows that a person should know of.
	Notes []string `json:"notes,omitempty"`
}

type PreviewColumn struct {
	Index int         `json:"index"`
	Name  string      `json:"name"`
	Type  record.Type `json:"type"`
}

func PreviewOf(sample load.Sample) Preview {
	preview := Preview{Schema: []PreviewColumn{}, Records: [][]json.RawMessage{}}
	for _, line := range sample.Log {
		preview.Notes = append(preview.Notes, line.InConfigTerms())
	}
	for i, column := range sample.Grid.Columns {
		if column.Type == record.Untyped {
			column.Type = record.String
		}
		preview.Schema = append(preview.Schema, PreviewColumn{Index: i, Name: column.Name, Type: column.Type})
	}
	for _, row := range sample.Grid.Rows {
		values := make([]json.RawMessage, len(row))
		for i, value := range row {
			values[i] = value.JSON()
		}
		preview.Records = append(preview.Records, values)
	}
	for _, reject := range sample.Rejects {
		preview.Notes = append(preview.Notes, fault.Notef("Invalid row: %s", reject).WithRemedy(reject.Remedies...).InConfigTerms())
	}
	return preview
}
