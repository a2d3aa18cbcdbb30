package webhook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sluice/connectors"
	"sluice/db/fault"
	"sluice/db/record"
)

const (
	maxBodyBytes = 32 << 20
	// A chat message shows chatRows rows, each cut to chatRowLength characters.
	chatRows      = 10
	chatRowLength = 300
)

// resultBody has the fields of Treasure Data's webhook, after some of its own.
type resultBody struct {
	Title       string          `json:"title"`
	Time        time.Time       `json:"time"`
	URL         string          `json:"url,omitempty"`
	ColumnNames []string        `json:"column_names"`
	ColumnTypes []record.Type   `json:"column_types"`
	Data        json.RawMessage `json:"data"`
}

func bodyOf(service string, delivery connectors.Delivery) ([]byte, error) {
	if service == program {
		return dataOf(delivery)
	}
	rows, err := delivery.Head(chatRows)
	if err != nil {
		return nil, err
	}
	lines := []string{delivery.Count(len(rows))}
	for _, row := range rows {
		var fields []string
		for i, value := range row {
			if value.Kind != record.Null {
				fields = append(fields, delivery.Columns[i].Name+": "+strings.Join(strings.Fields(value.Text), " "))
			}
		}
		lines = append(lines, fmt.Sprintf("%.*s", chatRowLength, strings.Join(fields, " · ")))
	}
	return Message{Title: delivery.Title, Detail: strings.Join(lines, "\n"), URL: delivery.Link}.For(service)
}

func dataOf(delivery connectors.Delivery) ([]byte, error) {
	data := []byte("[")
	err := delivery.Each(func(batch *record.Batch) error {
		for row := range batch.Len() {
			if len(data) > 1 {
				data = append(data, ',')
			}
			data = append(data, '[')
			for i, vector := range batch.Vectors {
				if i > 0 {
					data = append(data, ',')
				}
				data = batch.AppendJSON(data, vector.Cells[row])
			}
			data = append(data, ']')
		}
		if len(data) > maxBodyBytes {
			return fault.New(fault.TooLarge, "the result is larger than the %s that a webhook is sent; select fewer rows, or export a file", humanize.IBytes(maxBodyBytes))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	body := resultBody{Title: delivery.Title, Time: delivery.Time, URL: delivery.Link, ColumnNames: record.ColumnNames(delivery.Columns), Data: append(data, ']')}
	for _, column := range delivery.Columns {
		body.ColumnTypes = append(body.ColumnTypes, cmp.Or(column.Type, record.String))
	}
	return json.Marshal(body)
}
