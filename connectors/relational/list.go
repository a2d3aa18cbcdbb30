package relational

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
)

// Policy is how a kind of database chooses its tables and their methods.
type Policy struct {
	// FollowChanges is set where reading a table whole costs more than is worth it.
	FollowChanges bool
	// OnlyUsualSchema leaves out the other schemas, unless the source names them.
	OnlyUsualSchema bool
}

// relation is a row of Catalog.Tables.
type relation struct {
	schema, name           string
	inUsualSchema          bool
	isView, shownByAnother bool
	rows                   int64
	readable, hidesRows    bool
	structure
}

// List names the tables of an open session.
func (d Dialect) List(ctx context.Context, run *connectors.Run, session Session, policy Policy) (connectors.Listing, error) {
	relations, err := d.relations(ctx, session)
	if err != nil {
		return connectors.Listing{}, err
	}
	wanted := run.Options.List(schemasOption)
	var listing connectors.Listing
	schemas := map[string]bool{}
	for _, r := range relations {
		schemas[r.schema] = true
		byDefault := len(wanted) == 0 && (r.inUsualSchema || !policy.OnlyUsualSchema)
		if byDefault || slices.Contains(wanted, r.schema) {
			listing.Tables = append(listing.Tables, d.table(r, run.Options, policy))
		}
	}
	for _, schema := range wanted {
		if !schemas[schema] {
			suggestion := fault.Suggest(schema, slices.Sorted(maps.Keys(schemas)))
			return listing, fault.Field(schemasOption, "the user sees no table in a schema named %q%s", schema, suggestion)
		}
	}
	return listing, nil
}

// relations returns those of the usual schema first, and each schema's by name.
func (d Dialect) relations(ctx context.Context, session Session) ([]*relation, error) {
	var relations []*relation
	byName := map[[2]string]*relation{}
	_, err := each(ctx, session, func(row []string) {
		r := &relation{
			schema: row[0], inUsualSchema: yes(row[1]), name: row[2], isView: yes(row[3]), shownByAnother: yes(row[4]),
			readable: yes(row[6]), hidesRows: yes(row[7]),
		}
		r.rows, _ = strconv.ParseInt(row[5], 10, 64) // NULL means that there is no estimate.
		relations = append(relations, r)
		byName[[2]string{r.schema, r.name}] = r
	}, d.Catalog.Tables)
	if err != nil {
		return nil, err
	}
	_, err = each(ctx, session, func(row []string) {
		if r := byName[[2]string{row[0], row[1]}]; r != nil {
			r.add(row)
		}
	}, d.Catalog.Columns)
	slices.SortFunc(relations, func(a, b *relation) int {
		return cmp.Or(strings.Compare(a.shownSchema(), b.shownSchema()), strings.Compare(a.name, b.name))
	})
	return relations, err
}

func (r *relation) shownSchema() string {
	if r.inUsualSchema {
		return ""
	}
	return r.schema
}

// dotted joins a schema and a name. A part that holds a dot or a quote is
// quoted, so that no two tables get the same name.
func dotted(schema, name string) string {
	var parts []string
	for _, part := range []string{schema, name} {
		if strings.ContainsAny(part, `."`) {
			part = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
		}
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ".")
}

func (d Dialect) table(r *relation, given option.Values, policy Policy) connectors.Table {
	table := connectors.Table{
		Name: dotted(r.shownSchema(), r.name), FullName: dotted(r.schema, r.name),
		Key: r.key(), Method: connectors.Whole, Columns: r.columns, Rows: max(r.rows, 0),
		OnRequest: r.shownByAnother || r.isView && !given.Bool(viewsOption),
	}
	_, table.Options = option.Set{schemasField(false), ViewsField}.Split(given)
	nameable := isOptionValue(r.schema) && isOptionValue(r.name)
	if nameable {
		table.Options[tableOption] = r.name
		if r.schema != "" {
			table.Options[schemaOption] = r.schema
		}
	} else {
		table.Options[queryOption] = "SELECT * FROM " + d.qualified(r.schema, r.name)
		table.Key = nil
	}
	switch lastChange := r.lastChange(); {
	case r.isView:
		table.Why = "A view has no key."
	case !nameable:
		table.Why = "Its name can be given only in a query, which has no key."
	case len(table.Key) == 0:
		table.Why = "It has no primary key."
	case !policy.FollowChanges:
		table.Why = "A file on this machine is quick to read, and only the rows that differ are written."
	case lastChange == "":
		table.Why = "No column holds the time of last change. Only the rows that differ are written."
	default:
		table.Method = connectors.Changes
		table.Why = lastChange + " holds the time of last change."
		table.Options[connectors.Incremental] = "true"
	}
	switch {
	case !r.readable:
		table.Unavailable = "The user may not read it."
	case len(r.columns) == 0:
		table.Unavailable = "It has no column that can be read."
	case r.hidesRows && !given.Bool(rowSecurityOption):
		table.Unavailable = "Row-level security would hide some of its rows from the user."
	}
	return table
}

// isOptionValue reports whether a name survives as an option, which is trimmed
// and must not look like a placeholder.
func isOptionValue(name string) bool {
	resolved, err := option.Set{{Name: tableOption}}.Resolve(option.Values{tableOption: name})
	return err == nil && resolved[tableOption] == name
}
