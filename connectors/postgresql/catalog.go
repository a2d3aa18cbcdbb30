package postgresql

import "sluice/connectors/relational"

var catalog = relational.Catalog{
	Tables:   tablesQuery,
	Columns:  columnsQuery + listed + " ORDER BY c.oid, a.attnum",
	OneTable: columnsQuery + "c.oid = to_regclass(concat(quote_ident(nullif($1, '')) || '.', quote_ident($2))) ORDER BY a.attnum",
}

// listed leaves out the server's own schemas, and partitions, which are read through their table.
const listed = `c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
	AND n.nspname <> 'information_schema' AND left(n.nspname, 3) <> 'pg_'`

// tablesQuery takes a foreign table for a view. Only its partitions know a partitioned table's size.
const tablesQuery = `SELECT n.nspname, (n.nspname = 'public')::int, c.relname, (c.relkind IN ('v', 'm', 'f'))::int,
		EXISTS (SELECT FROM pg_catalog.pg_inherits i WHERE i.inhrelid = c.oid)::int,
		CASE WHEN c.relkind = 'p' THEN (
			SELECT sum(greatest(part.reltuples, 0)) FROM pg_catalog.pg_inherits i
			JOIN pg_catalog.pg_class part ON part.oid = i.inhrelid WHERE i.inhparent = c.oid
		) WHEN c.reltuples > 0 THEN c.reltuples ELSE pg_stat_get_live_tuples(c.oid) END::bigint,
		(has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT'))::int,
		row_security_active(c.oid)::int
	FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	WHERE ` + listed

// columnsQuery takes the primary key, or else the unique index on the earliest columns that have no null, and no value that loads as one.
// It gives no key to a table that others inherit from, since it says nothing of their rows.
const columnsQuery = `SELECT n.nspname, c.relname, a.attname,
		(coalesce(a.attnum = ANY (k.attnums), false) AND NOT (c.relkind = 'r' AND c.relhassubclass))::int,
		(coalesce(nullif(t.typbasetype, 0), t.oid) IN ('pg_catalog.timestamp'::regtype, 'pg_catalog.timestamptz'::regtype))::int, 0, 0
	FROM pg_catalog.pg_class c
	JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
	JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
	LEFT JOIN LATERAL (
		SELECT attnums FROM pg_catalog.pg_index i, LATERAL (SELECT (i.indkey::int2[])[0:i.indnkeyatts - 1] AS attnums) AS keyed
		WHERE i.indrelid = c.oid AND i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
			AND NOT EXISTS (SELECT FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum = ANY (attnums)
				AND (NOT attnotnull OR NOT i.indisprimary AND format_type(atttypid, NULL) IN ('real', 'double precision', 'json', 'jsonb')))
		ORDER BY i.indisprimary DESC, attnums LIMIT 1
	) k ON true
	WHERE `
