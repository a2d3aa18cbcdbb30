package format

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// A table with nothing around it loses no row. It may raise a question only where it could be read in two ways.
func TestACleanTableLoadsWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 5))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	kinds := []func(row int) string{
		func(row int) string { return fmt.Sprint(row + 1) },
		func(int) string { return fmt.Sprint(random.IntN(2000)) },
		func(int) string { return fmt.Sprintf("%.2f", random.Float64()*100) },
		func(int) string { return fmt.Sprintf("2026-09-%02d", 1+random.IntN(28)) },
		func(int) string {
			return pick("Ann Lee", "Grand Rapids", "Summer sale", "All Saints", "Max", "call the bank on Monday")
		},
		func(int) string { return pick("", "", "late", "N/A") },
		func(int) string { return pick("", "5", "12", "-") },
	}
	const tables = 1500
	questions := 0
	for range tables {
		columns := []func(int) string{kinds[random.IntN(5)]}
		header := "name"
		for i := range random.IntN(6) {
			columns, header = append(columns, kinds[random.IntN(len(kinds))]), header+fmt.Sprint(",field_", i)
		}
		var data strings.Builder
		rows := 1 + random.IntN(12)
		for row := range rows {
			separator := "\n"
			for _, column := range columns {
				data.WriteString(separator + column(row))
				separator = ","
			}
		}
		got := mustRead(t, inMemory("data", []byte(header+data.String())), Settings{})
		if strings.Contains(got.String(), "?") {
			questions++
			t.Logf("%q: %v", header+data.String(), got.notes)
		} else if len(got.rows) != rows || got.fields[0].Name != "name" {
			t.Errorf("%q gives %s", header+data.String(), got)
		}
	}
	if questions > tables/500 {
		t.Errorf("%d of %d tables raised a question", questions, tables)
	}
}

// However rows are jumbled, each is loaded, rejected or skipped.
func TestEveryRowIsAccountedFor(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 2))
	cells := []string{"", "", "", "1", "2", "3", "3", "1200.5", "2026", "2026-09-01", "5%", "a", "Name", "Total", "Subtotal", "Mean", "kg", "Source: us", "To:", "---", "# x"}
	settings := []Settings{
		{}, {}, {Header: new(false)}, {AllowOptionalColumns: true, AllowExtraColumns: true}, {TotalsRow: "skip", Footer: "skip"}, {Columns: columns("a", "b")},
	}
	for range 3000 {
		var data strings.Builder
		width, filled := 1+random.IntN(4), 0
		for range 1 + random.IntN(9) {
			row := make([]string, max(1, width+[]int{0, 0, 0, 0, 0, -1, 1}[random.IntN(7)]))
			for i := range row {
				row[i] = cells[random.IntN(len(cells))]
			}
			if strings.Join(row, "") != "" {
				filled++
			}
			data.WriteString(strings.Join(row, ",") + "\n")
		}
		given := settings[random.IntN(len(settings))]
		given.Type, given.Delimiter = CSV, ","
		got, err := readAll(inMemory("data", []byte(data.String())), given)
		// One of the rows may be the header.
		if missing := filled - len(got.rows) - len(got.rejects) - int(got.skipped); err == nil && (missing < 0 || missing > 1) {
			t.Fatalf("%q with %v gives %s and skips %d", data.String(), given.Values(), got, got.skipped)
		}
	}
}
