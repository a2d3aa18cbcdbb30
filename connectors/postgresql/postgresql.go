// Package postgresql reads a table or a query from PostgreSQL.
package postgresql

import (
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"sluice/connectors"
	"sluice/connectors/relational"
	"sluice/db/fault"
)

func New() connectors.Connector {
	return relational.Dialect{
		Type: "postgresql", Name: "PostgreSQL", Summary: "A table or the result of a query, whole or only what is new.",
		Port:       5432,
		Grant:      "GRANT SELECT ON ALL TABLES IN SCHEMA public TO sluice",
		SchemaHelp: "The table's schema. By default, the first on the user's search path that has it.",
		NameQuote:  `"`, Parameter: "$1",
		BeforeYearOne: "%[1]s < '0001-01-01'",
		// A key says nothing of the rows in tables that inherit from its own.
		PrimaryKey: `SELECT a.attname FROM pg_catalog.pg_class c
			JOIN pg_catalog.pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p'
			JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum = ANY (k.conkey)
			WHERE c.oid = to_regclass(concat(quote_ident(nullif($1, '')) || '.', quote_ident($2)))
			AND NOT (c.relkind = 'r' AND c.relhassubclass)`,
		Open: open, Explain: explain,
	}
}

// passing are the starts of the SQLSTATE codes that are worth another try: lost
// connections, conflicts, a lack of resources, locks, cancellations and shutdowns.
var passing = []string{"080", "40", "53", "55P03", "57"}

func explain(err error) error {
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return relational.ErrRowTooLarge
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return nil
	}
	kind, hint := fault.Invalid, refusal.Hint
	switch code := refusal.Code; {
	case strings.HasPrefix(code, "28"):
		kind, hint = fault.Forbidden, "Check the user and password, and that pg_hba.conf admits this machine"
	case code == "42501":
		kind = fault.Forbidden
	case code == "42P01":
		kind = fault.NotFound
	case slices.ContainsFunc(passing, func(start string) bool { return strings.HasPrefix(code, start) }):
		kind = fault.Temporary
	}
	if hint != "" {
		hint = ". " + strings.TrimSuffix(hint, ".")
	}
	return fault.New(kind, "PostgreSQL says: %s%s", refusal.Message, hint)
}
