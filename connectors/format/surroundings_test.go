package format

import (
	"strings"
	"testing"
)

// Every heading, table and ending go together, as a program writes them and as a spreadsheet pads them.
func TestAReportGivesItsTableOrAsks(t *testing.T) {
	headings := []string{
		"", "Sales report\n", "Acme Corp\nMonthly statement\n\n", "Account,Business\n\n", "Report:,Sales\nFrom:,2026-01-01\n",
		"Account,12345678\nCurrency,EUR\nOpening balance,1200.50\n\n", "Kontonummer,DE12 3456\nVon,01.01.2026\nBis,31.01.2026\n\n",
		"Shop,Main street\nCashier,Ann\nTill,3\n\n", "Shop,Main street\nCashier,Ann\nTill,3\n", "Account,123,Currency,EUR\n\n",
		"Account,Holder,Currency\n12345,Ann Lee,EUR\n\n", "Description,,Summary\nBeginning balance,,100.00\nEnding balance,,130.00\n\n",
	}
	tables := []struct{ rows, totals string }{
		{"Date,Amount\n2026-09-02,-800.25\n2026-09-15,2500\n2026-09-16,14.5\n", "Total,1714.25\n"},
		{"Product,Units\nMugs,120\nBank fees,35\nVases,61\n", "Grand Total,216\n"},
		{"Campaign,Clicks,CTR,Cost\nBrand,50,1.5%,$12.40\nTotal Energies,30,2%,$8.15\nVideo,7,4%,$1.00\n", "Total: Account,87,1.9%,$21.55\n"},
		{"ID,Customer,Debit,Credit,Note\n1001,Ann Lee,4.50,,\n1002,Max,,9.25,late\n1003,Bo,3.10,,\n", "Sum,,7.60,9.25,\n"},
		{"Name,Town,Email\nAnn Lee,Rome,ann@example.com\nBo,Oslo,bo@example.com\n", ""},
		{"Name,Town\nAnn Lee,Rome\nBo,Oslo\nCy,Bern\n", ""},
	}
	endings := []string{"", "\nSource: the till\n", "(3 rows)\n", "\nClosing balance,1700.00\n", "\nPrices include tax where it is due\n"}
	reports, questions := 0, 0
	for _, table := range tables {
		want := mustRead(t, inMemory("bare", []byte(table.rows)), Settings{}).String()
		for _, heading := range headings {
			for _, ending := range endings {
				for _, report := range []string{heading + table.rows + ending, heading + table.rows + table.totals + ending} {
					for _, data := range []string{report, padded(report)} {
						reports++
						got := mustRead(t, inMemory("report", []byte(data)), Settings{})
						if strings.Contains(got.String(), "?") || len(got.rejects) > 0 {
							questions++
						} else if got.String() != want {
							t.Errorf("%q gives %s", data, got)
						}
					}
				}
			}
		}
	}
	// Half of the tables have two columns, as most headings do, which is the hardest case.
	if questions*3 > reports {
		t.Errorf("%d of %d reports raised a question", questions, reports)
	}
}

// padded gives every line the commas of the widest.
func padded(report string) string {
	lines := strings.Split(strings.TrimSuffix(report, "\n"), "\n")
	most := 0
	for _, line := range lines {
		most = max(most, strings.Count(line, ","))
	}
	for i, line := range lines {
		lines[i] += strings.Repeat(",", most-strings.Count(line, ","))
	}
	return strings.Join(lines, "\n")
}
