package activity

import (
	"time"

	"sluice/connectors/option"
	"sluice/db/record"
	"sluice/views/kit"
)

var cursorLabels = []option.Item{
	{Value: record.CursorColumn, Label: "Follows"},
	{Value: record.CursorPosition, Label: "Read up to"},
	{Value: record.CursorCatchUp, Label: "Next catch-up"},
}

func cursorFacts(cursor record.Cursor) (facts []option.Item) {
	for _, key := range cursorLabels {
		value := cursor[key.Value]
		if moment, err := time.Parse(time.RFC3339Nano, value); err == nil {
			value = kit.ExactTime(moment)
		}
		if value != "" {
			facts = append(facts, option.Item{Label: key.Label, Value: value})
		}
	}
	return facts
}
