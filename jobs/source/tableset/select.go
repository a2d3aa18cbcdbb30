package tableset

import (
	"slices"

	"sluice/connectors"
	"sluice/jobs/source/config"
)

// TakesNewTables reports whether a selection has a pattern, which a new table may match.
func TakesNewTables(selection config.Selection) bool {
	return slices.ContainsFunc(selection.Tables, isPattern)
}

// Select returns a selection of just the ticked tables of a listing, with or without
// those yet to come. It keeps the patterns of an earlier selection where it can.
func Select(listing connectors.Listing, earlier config.Selection, ticked []string, withNew bool) config.Selection {
	x, isTicked := newIndex(listing.Tables), map[string]bool{}
	for _, name := range ticked {
		isTicked[name] = true
	}
	selection := config.Selection{Overrides: earlier.Overrides}
	if withNew {
		selection.Tables = slices.DeleteFunc(slices.Clone(earlier.Tables), func(entry string) bool {
			_, named := x.find(entry)
			return named
		})
		if len(selection.Tables) == 0 {
			selection.Tables = []string{config.AllTables}
		}
		// A table that is away stays excluded, in case it comes back.
		selection.Exclude = slices.DeleteFunc(slices.Clone(earlier.Exclude), func(entry string) bool {
			found, _ := x.find(entry)
			return slices.ContainsFunc(found, func(i int) bool { return isTicked[listing.Tables[i].Name] })
		})
	}
	members, _ := Choose(listing, selection, nil) // It tells of every listed table, even with an error.
	for _, m := range members[:len(listing.Tables)] {
		switch {
		case isTicked[m.Name] && m.State != Chosen:
			selection.Tables = append(selection.Tables, m.Name)
		case !isTicked[m.Name] && m.State == Chosen:
			selection.Exclude = append(selection.Exclude, m.Name)
		}
	}
	return selection
}
