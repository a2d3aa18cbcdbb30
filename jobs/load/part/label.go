// Package part writes rows as gzipped MessagePack maps, and reads them back as
// their file had them. Only the table knows whether 1.10 is a number, so a value
// that would not spell back the same stays text. What MessagePack cannot say of
// it goes in the gzip header, which other readers pass over.
package part

import (
	"bufio"
	"encoding/json"
	"math"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
)

// Time is the field that holds each row's time in a table.
var Time = record.Field{Name: record.TimeColumn, Type: record.Long, Format: "%s"}

// Label is what a part says of itself.
type Label struct {
	// Run is shared by the parts that were made together.
	Run string `json:"run"`
	// Kind is what text stands for, in the fields that Fields leaves out. Text
	// of another kind starts with that kind, as one byte.
	Kind       record.Kind      `json:"kind"`
	Fields     map[string]field `json:"fields,omitempty"`
	TimeFrom   record.Field     `json:"time_from,omitzero"`
	Semicolons bool             `json:"semicolons,omitempty"`
}

type field struct {
	Kind     record.Kind `json:"kind,omitempty"`
	Type     record.Type `json:"type,omitempty"`
	Format   string      `json:"format,omitempty"`
	Timezone string      `json:"timezone,omitempty"`
	// Numbers says that a field of bare text also has numbers that were none of it.
	Numbers bool `json:"numbers,omitempty"`
}

func (l Label) encode() ([]byte, error) {
	text, _ := json.Marshal(l) // plain values
	if len(text) > math.MaxUint16-len(subfield)-2 {
		return nil, fault.New(fault.TooLarge, "a part cannot describe %d columns with a type of their own", len(l.Fields)).
			WithRemedy(fault.Do("Load the file without parts", fault.LoadDirectly, fault.Target{}))
	}
	return text, nil
}

// LabelOf returns a file's label, which is zero unless a Writer made the file.
func LabelOf(file format.File) (Label, error) {
	var label Label
	content, err := file.Open()
	if err != nil {
		return label, err
	}
	defer content.Close()
	text := findLabel(bufio.NewReaderSize(content, 256))
	if text != nil && (json.Unmarshal(text, &label) != nil || !label.valid()) {
		return Label{}, fault.New(fault.Invalid, "the part's header is damaged; prepare it again")
	}
	return label, nil
}

func isTextKind(kind record.Kind) bool { return record.Cell{Kind: kind}.HasText() }
