package tableset

import (
	"math/rand/v2"
	"slices"
	"testing"

	"sluice/connectors"
	"sluice/jobs/source/config"
)

// TestASelectionChoosesJustWhatWasTicked starts each selection from the one before it.
func TestASelectionChoosesJustWhatWasTicked(t *testing.T) {
	var listing connectors.Listing
	for _, name := range []string{"users", "Users", "log_1", "log_2", "log_*", "a?", "ab", "sales.users", "view"} {
		listing.Tables = append(listing.Tables, connectors.Table{Name: name, FullName: "public." + name, OnRequest: name == "view"})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		selection := config.Selection{Tables: []string{"u*", "log*"}, Exclude: []string{"*_2"}}
		for range 3 {
			var ticked, chosen []string
			for _, table := range listing.Tables {
				if random.IntN(2) == 0 {
					ticked = append(ticked, table.Name)
				}
			}
			selection = Select(listing, selection, ticked, random.IntN(2) == 0)
			members, err := Choose(listing, selection, nil)
			for _, m := range members {
				if m.State == Chosen {
					chosen = append(chosen, m.Name)
				}
			}
			if err != nil || !slices.Equal(chosen, ticked) {
				t.Fatalf("%+v chooses %q, not %q: %v", selection, chosen, ticked, err)
			}
		}
	}
}
