package mysql

import "sluice/connectors/relational"

// The server shows a user only the tables on which it has some privilege.
var catalog = relational.Catalog{
	Tables: `SELECT table_schema, table_schema = database(), table_name, table_type = 'VIEW', 0, table_rows, 1, 0
		FROM information_schema.tables WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED', 'VIEW') AND ` + listed,
	Columns:  columnsQuery + listed + " ORDER BY ordinal_position",
	OneTable: columnsQuery + "table_schema = coalesce(nullif(?, ''), database()) AND table_name = ? ORDER BY ordinal_position",
}

const listed = "table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')"

// columnsQuery also finds a unique key without nulls, which the server makes primary where there is no other.
const columnsQuery = `SELECT table_schema, table_name, column_name, column_key = 'PRI', data_type IN ('timestamp', 'datetime'),
		lower(extra) LIKE '%on update%', lower(extra) LIKE '%invisible%' OR privileges NOT LIKE '%select%'
	FROM information_schema.columns WHERE `
