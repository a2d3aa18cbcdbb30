package relational

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
)

// SQL returns the table's name as statements spell it.
func (t Target) SQL() string { return t.Beside(t.Name) }

// Beside spells the name of another table in the same schema.
func (t Target) Beside(name string) string { return t.qualified(t.Schema, name) }

// Quote spells a name that has no schema.
func (t Target) Quote(name string) string { return t.quote(name) }

// ColumnList spells the names of the result's columns.
func (t Target) ColumnList() string { return t.quoteAll(record.ColumnNames(t.Columns)) }

// Values returns the names of the columns that are not keys.
func (t Target) Values() []string {
	return slices.DeleteFunc(record.ColumnNames(t.Columns), func(name string) bool { return slices.Contains(t.Keys, name) })
}

// SameKey is the condition that a row of the table t has the key of a staged row s.
func (t Target) SameKey() string { return t.Each("t.%[1]s = s.%[1]s", " AND ", t.Keys) }

// Create returns the statement that makes a table for the result.
func (t Target) Create(table string, typeOf func(columnType record.Type, isKey bool) string) string {
	definitions := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		definitions[i] = t.quote(column.Name) + " " + typeOf(column.Type, slices.Contains(t.Keys, column.Name))
	}
	if len(t.Keys) > 0 {
		definitions = append(definitions, "PRIMARY KEY ("+t.quoteAll(t.Keys)+")")
	}
	return "CREATE TABLE " + table + " (" + strings.Join(definitions, ", ") + ")"
}

// CreateLedger returns the statement that makes the ledger.
func (t Target) CreateLedger() string {
	return "CREATE TABLE IF NOT EXISTS " + t.Beside(LedgerTable) + " (id varchar(64) PRIMARY KEY, delivered_at timestamp DEFAULT CURRENT_TIMESTAMP)"
}

// Record returns the statement that adds a delivery to the ledger. It fails for one that is there.
func (t Target) Record(deliveryID string) string {
	return "INSERT INTO " + t.Beside(LedgerTable) + " (id) VALUES ('" + strings.ReplaceAll(deliveryID, "'", "''") + "')"
}

// CheckKeys refuses staged rows that an update could not tell apart. The server compares them, by its own rules.
func (t Target) CheckKeys(ctx context.Context, session Session, staged string) error {
	keys := t.quoteAll(t.Keys)
	var found []string
	sql := fmt.Sprintf("SELECT count(*), %[1]s FROM %[2]s GROUP BY %[1]s HAVING count(*) > 1 OR %[3]s LIMIT 1", keys, staged, t.Each("%[1]s IS NULL", " OR ", t.Keys))
	if _, err := each(ctx, session, func(row []string) { found = row }, sql); err != nil || found == nil {
		return err
	}
	if found[0] == "1" {
		return fault.Field(uniqueOption, "this is null in a row of the result, so nothing was written")
	}
	return fault.Field(uniqueOption, "%s rows of the result have the key %.100q, so nothing was written", found[0], strings.Join(found[1:], ", "))
}

// WithoutLedger says why the ledger was wanted, if the server refused to make it. explained is what Dialect.Explain made of err.
func WithoutLedger(table Target, explained, err error) error {
	if fault.KindOf(explained) != fault.Forbidden {
		return err
	}
	return fault.New(fault.Forbidden, "%w. Sluice notes each export in a table of its own, so that none is made twice. "+
		"Let the user create tables, or let it select from and insert into this one: %s", explained, table.CreateLedger())
}
