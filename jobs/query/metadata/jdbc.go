package metadata

import (
	"context"
	"maps"
	"math"
	"slices"

	"sluice/db/sql/plan"
	"sluice/db/sql/types"
)

// jdbcTables are what the JDBC driver's DatabaseMetaData reads.
func jdbcTables() map[string]systemTable {
	return map[string]systemTable{
		"catalogs": {"table_cat", func(_ context.Context, c Catalog, add addRow) error {
			add(c.Name)
			return nil
		}},
		"schemas": {"table_schem, table_catalog", perSchema(func(c Catalog, schema string, add addRow) { add(schema, c.Name) })},
		"table_types": {"table_type", func(_ context.Context, _ Catalog, add addRow) error {
			add("TABLE")
			add("VIEW")
			return nil
		}},
		"tables": {
			"table_cat, table_schem, table_name, table_type, remarks, type_cat, type_schem, type_name, self_referencing_col_name, ref_generation",
			perRelation(func(c Catalog, r relation, add addRow) { add(c.Name, r.schema, r.Name, r.tableType("TABLE")) }),
		},
		"columns": {
			"table_cat, table_schem, table_name, column_name, data_type bigint, type_name, column_size bigint, buffer_length bigint, " +
				"decimal_digits bigint, num_prec_radix bigint, nullable bigint, remarks, column_def, sql_data_type bigint, sql_datetime_sub bigint, " +
				"char_octet_length bigint, ordinal_position bigint, is_nullable, scope_catalog, scope_schema, scope_table, " +
				"source_data_type bigint, is_autoincrement, is_generatedcolumn",
			jdbcColumns,
		},
		"types": {
			"type_name, data_type bigint, precision bigint, literal_prefix, literal_suffix, create_params, nullable bigint, case_sensitive boolean, " +
				"searchable bigint, unsigned_attribute boolean, fixed_prec_scale boolean, auto_increment boolean, local_type_name, " +
				"minimum_scale bigint, maximum_scale bigint, sql_data_type bigint, sql_datetime_sub bigint, num_prec_radix bigint",
			jdbcTypeRows,
		},
		"procedures": {columns: "procedure_cat, procedure_schem, procedure_name, remarks, procedure_type bigint, specific_name"},
		"procedure_columns": {columns: "procedure_cat, procedure_schem, procedure_name, column_name, column_type bigint, data_type bigint, type_name, " +
			"precision bigint, length bigint, scale bigint, radix bigint, nullable bigint, remarks, column_def, sql_data_type bigint, " +
			"sql_datetime_sub bigint, char_octet_length bigint, ordinal_position bigint, is_nullable, specific_name"},
		"pseudo_columns": {columns: "table_cat, table_schem, table_name, column_name, data_type bigint, column_size bigint, decimal_digits bigint, " +
			"num_prec_radix bigint, column_usage, remarks, char_octet_length bigint, is_nullable"},
		"attributes": {columns: "type_cat, type_schem, type_name, attr_name, data_type bigint, attr_type_name, attr_size bigint, decimal_digits bigint, " +
			"num_prec_radix bigint, nullable bigint, remarks, attr_def, sql_data_type bigint, sql_datetime_sub bigint, char_octet_length bigint, " +
			"ordinal_position bigint, is_nullable, scope_catalog, scope_schema, scope_table, source_data_type bigint"},
		"udts":         {columns: "type_cat, type_schem, type_name, class_name, data_type bigint, remarks, base_type"},
		"super_types":  {columns: "type_cat, type_schem, type_name, supertype_cat, supertype_schem, supertype_name"},
		"super_tables": {columns: "table_cat, table_schem, table_name, supertable_name"},
	}
}

// jdbcType has a type's code in java.sql.Types, and its size and radix if it has them.
type jdbcType struct {
	code        int64
	size, radix types.Value
}

// These are constants of java.sql.
const (
	javaObject int64 = 2000
	nullable   int64 = 1
	searchable int64 = 3
)

var jdbcTypes = map[types.Kind]jdbcType{
	types.Boolean:   {code: 16},
	types.Integer:   {code: 4, size: int64(10), radix: int64(10)},
	types.Bigint:    {code: -5, size: int64(19), radix: int64(10)},
	types.Decimal:   {code: 3, size: int64(DecimalSize), radix: int64(10)},
	types.Double:    {code: 8, size: int64(53), radix: int64(2)},
	types.Varchar:   {code: 12, size: int64(math.MaxInt32)},
	types.Varbinary: {code: -3, size: int64(math.MaxInt32)},
	types.Date:      {code: 91, size: int64(14)},
	types.Timestamp: {code: 93, size: int64(29)},
	types.Zoned:     {code: 2014, size: int64(35)},
	types.Days:      {code: javaObject},
	types.Months:    {code: javaObject},
	types.JSON:      {code: javaObject},
	types.Array:     {code: 2003},
	types.Map:       {code: javaObject},
	types.Row:       {code: javaObject},
}

func jdbcColumns(ctx context.Context, c Catalog, add addRow) error {
	return c.eachColumn(ctx, func(r relation, position int64, column plan.Column) {
		t := Declared(column.Type)
		jdbc := jdbcTypes[t.Kind]
		var digits types.Value
		if t.Kind == types.Decimal || t.Kind == types.Timestamp || t.Kind == types.Zoned {
			digits = int64(t.Digits)
		}
		add(c.Name, r.schema, r.Name, column.Name, jdbc.code, TypeName(t), jdbc.size, int64(0),
			digits, jdbc.radix, nullable, nil, nil, nil, nil, nil, position, "YES")
	})
}

func jdbcTypeRows(_ context.Context, _ Catalog, add addRow) error {
	for _, kind := range slices.Sorted(maps.Keys(jdbcTypes)) {
		jdbc := jdbcTypes[kind]
		add(kind.String(), jdbc.code, jdbc.size, nil, nil, nil, nullable, kind == types.Varchar,
			searchable, nil, false, nil, nil, int64(0), int64(0), nil, nil, jdbc.radix)
	}
	return nil
}
