package starter

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/db/trino"
	"sluice/jobs/source"
	"sluice/jobs/source/config"
	"sluice/jobs/team/access"
)

// places has the table that holds the rows of each name, such as "shopify.orders".
type places map[string]storage.Place

// placesFor looks at a source, then at the others of its account in its database,
// and then at those of the other connectors, nearest first.
func (s *Service) placesFor(ctx context.Context, actor access.Actor, own catalog.Source) (places, error) {
	all, err := s.Sources.List(ctx, actor, catalog.SourceFilter{})
	if err != nil {
		return nil, err
	}
	candidates := []catalog.Source{own}
	for _, near := range []bool{true, false} {
		for _, other := range all {
			sibling := other.Database == own.Database && other.AuthenticationID == own.AuthenticationID && own.AuthenticationID != 0
			if Offers(other.Type) && (other.Database == own.Database) == near && (other.Type != own.Type || sibling) {
				candidates = append(candidates, other.Source)
			}
		}
	}
	found := places{}
	for _, candidate := range slices.Backward(candidates) {
		filled, err := s.filledBy(ctx, candidate)
		if err != nil {
			return nil, err
		}
		for name, table := range filled {
			place := storage.Place{Database: candidate.Database, Table: table}
			if _, err := s.Storage.Table(ctx, place); err == nil {
				found[candidate.Type+"."+name] = place
			}
		}
	}
	return found, nil
}

// filledBy returns a source's tables, by the names that a source of many gives them.
func (s *Service) filledBy(ctx context.Context, saved catalog.Source) (map[string]string, error) {
	if saved.Table != config.AllTables {
		definition, err := source.DefinitionOf(saved)
		options := definition.Config.In.Options
		name := strings.ToLower(cmp.Or(options["target"], options["profile_source"]))
		switch name {
		case "inventory":
			name = cmp.Or(options["inventory_objects"], "inventory_items")
		case "attributes":
			name = "profiles"
		}
		return map[string]string{name: saved.Table}, err
	}
	members, err := s.Catalog.SourceTables(ctx, saved.ID)
	filled := map[string]string{}
	for _, member := range members {
		if member.State == catalog.TableChosen {
			filled[member.Name] = member.Table
		}
	}
	return filled, err
}

var placeholder = regexp.MustCompile(`\{[a-z]+\.[a-z_]+\}`)

// fill names the tables in the SQL of a database, and lists those that are missing.
func (p places) fill(sql, database string) (filled string, missing []string) {
	filled = placeholder.ReplaceAllStringFunc(sql, func(match string) string {
		name := strings.Trim(match, "{}")
		place, found := p[name]
		switch {
		case !found:
			_, table, _ := strings.Cut(name, ".")
			missing = append(missing, table)
			return name
		case place.Database == database:
			return trino.Quote(place.Table)
		}
		return trino.Quote(place.Database) + "." + trino.Quote(place.Table)
	})
	return filled, missing
}
