// Package mysql reads tables and queries from MySQL or MariaDB, and writes results to them.
package mysql

import (
	"errors"

	"github.com/go-sql-driver/mysql"

	"sluice/connectors"
	"sluice/connectors/relational"
	"sluice/db/fault"
)

func New() connectors.Connector {
	return relational.Engine{
		Type: "mysql", Name: "MySQL", Summary: "A whole MySQL or MariaDB database kept in step, or one table or query.",
		Port:                3306,
		Grant:               "GRANT SELECT ON shop.* TO sluice",
		SchemaHelp:          "The database that has the table, if it is not the authentication's.",
		SchemasAreDatabases: true,
		Schemes:             []string{"mysql"},
		Open:                open,
		OpenWriter:          openWriter,
		Dialect: relational.Dialect{
			NameQuote: "`", Parameter: "?",
			// To MySQL no TIMESTAMP is less than a date outside its range, not even zero.
			BeforeYearOne: "%[1]s < '0001-01-01' OR %[1]s = 0",
			Catalog:       catalog,
			Explain:       explain,
		},
	}
}

func explain(err error) error {
	if errors.Is(err, mysql.ErrNoTLS) {
		return relational.ErrNoTLS
	}
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return nil
	}
	kind, hint := fault.Invalid, ""
	switch refusal.Number {
	case 1045, 1130, 1698: // access denied to the user or the host
		kind, hint = fault.Forbidden, ". Check the user and password, and that the user may connect from this machine"
	case 1044, 1142, 1143: // access denied to a database, table or column
		kind = fault.Forbidden
	case 1146: // no such table
		kind = fault.NotFound
	case 1040, 1203, 1226, // too many connections or queries
		1053, 1317, 1927, // shut down or killed
		1158, 1159, 1160, 1161, // the network
		1205, 1213, 1412: // locks, and a table altered since the snapshot
		kind = fault.Temporary
	}
	return fault.New(kind, "MySQL says: %s%s", refusal.Message, hint)
}
