// Package postgresql reads tables and queries from PostgreSQL, and writes results to it.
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
	return relational.Engine{
		Type: "postgresql", Name: "PostgreSQL", Summary: "A whole database kept in step, or one table or query.",
		Port:           5432,
		Grant:          "GRANT SELECT ON ALL TABLES IN SCHEMA public TO sluice",
		SchemaHelp:     "The table's schema. By default, the first on the user's search path that has it.",
		HasRowSecurity: true,
		Schemes:        []string{"postgresql", "postgres"},
		Open:           open,
		OpenWriter:     openWriter,
		Dialect: relational.Dialect{
			NameQuote: `"`, Parameter: "$1",
			BeforeYearOne: "%[1]s < '0001-01-01'",
			Catalog:       catalog,
			Explain:       explain,
		},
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
	// A policy's refusal has the code of any missing privilege, so only its origin tells it apart.
	if refusal.Routine == "check_enable_rls" {
		return fault.New(fault.Forbidden, "PostgreSQL says: %s. The user may see only some of the rows, so none was read. "+
			"Give it BYPASSRLS on the server to read them all", refusal.Message).WithRemedy(relational.AcceptRowSecurity)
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
