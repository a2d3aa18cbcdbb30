package conformance

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"
	"testing"

	"sluice/connectors"
	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/db/record"
)

// Output is what one successful fetch produced.
type Output struct {
	connectors.Result
	// Names lists the spool's parts, then the result's files.
	Names []string
	// Lines are the lines of them all, in that order.
	Lines Lines
	// Keys are the lines of the listing of keys.
	Keys Lines
}

// Lines are records as they were written.
type Lines []string

// Record is one decoded line, with numbers as json.Number.
type Record map[string]any

// Records decodes the lines, which must be JSON objects.
func (l Lines) Records(t testing.TB) []Record {
	t.Helper()
	records := make([]Record, len(l))
	for i, line := range l {
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.UseNumber()
		if err := decoder.Decode(&records[i]); err != nil {
			t.Fatalf("%q is not a JSON record: %v", line, err)
		}
	}
	return records
}

// Column returns one field of every record as text; an absent or null one is "".
func (l Lines) Column(t testing.TB, field string) []string {
	t.Helper()
	values := make([]string, len(l))
	for i, row := range l.Records(t) {
		if value := row[field]; value != nil {
			values[i] = fmt.Sprint(value)
		}
	}
	return values
}

func readOutput(t testing.TB, records section, result connectors.Result) Output {
	output := Output{Result: result}
	add := func(name, content string) {
		output.Names = append(output.Names, name)
		output.Lines = append(output.Lines, linesOf(content)...)
	}
	for _, part := range records.parts {
		switch part.section {
		case records.name:
			add(part.name, part.content.String())
		case records.name + keysSection:
			output.Keys = append(output.Keys, linesOf(part.content.String())...)
		}
	}
	for _, file := range result.Files {
		add(file.Name, readFile(t, file))
	}
	return output
}

func linesOf(content string) (lines Lines) {
	for line := range strings.Lines(content) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

func readFile(t testing.TB, file format.File) string {
	content, err := file.Open()
	if err != nil {
		t.Fatalf("open %s: %v", file.Name, err)
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	if err != nil {
		t.Fatalf("read %s: %v", file.Name, err)
	}
	return string(data)
}

// Table appends records as connectors.Overlap describes. It forgets all that it
// is allowed to, so a connector that reads further back than it said doubles rows.
type Table struct {
	Lines Lines
	seen  map[string]record.Mark
}

func (table *Table) commit(t testing.TB, output Output) {
	overlap := output.Overlap
	if overlap == nil {
		table.Lines = append(table.Lines, output.Lines...)
		return
	}
	if table.seen == nil {
		table.seen = map[string]record.Mark{}
	}
	occurrences := map[string]int{}
	for i, row := range output.Lines.Records(t) {
		identity := identify(row, overlap.Key, occurrences)
		mark, loaded := table.seen[identity]
		loaded = loaded && mark >= overlap.From
		if !loaded && row[overlap.Gained] != nil {
			earlier := maps.Clone(row)
			delete(earlier, overlap.Gained)
			loaded = table.claim(earlier, occurrences)
		}
		if loaded {
			continue
		}
		table.seen[identity] = markOf(row, overlap)
		table.Lines = append(table.Lines, output.Lines[i])
	}
	maps.DeleteFunc(table.seen, func(_ string, mark record.Mark) bool { return mark < overlap.Remember && !overlap.ForGood })
}

// claim takes the next loaded occurrence of a record's earlier form, if there is one.
func (table *Table) claim(earlier Record, occurrences map[string]int) bool {
	values := fmt.Sprintf("%#v", earlier)
	if _, loaded := table.seen[fmt.Sprint(values, occurrences[values]+1)]; !loaded {
		return false
	}
	occurrences[values]++
	return true
}

func markOf(row Record, overlap *connectors.Overlap) record.Mark {
	text := fmt.Sprint(row[overlap.Field])
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && overlap.Counter {
		return record.Mark(n)
	}
	if at, err := option.ParseTime(text); err == nil && !overlap.Counter {
		return record.MarkOf(at)
	}
	return record.LastMark
}

func identify(row Record, key []string, occurrences map[string]int) string {
	if len(key) == 0 {
		values := fmt.Sprintf("%#v", row)
		occurrences[values]++
		return fmt.Sprint(values, occurrences[values])
	}
	var identity strings.Builder
	for _, field := range key {
		fmt.Fprintf(&identity, "%#v,", row[field])
	}
	return identity.String()
}
