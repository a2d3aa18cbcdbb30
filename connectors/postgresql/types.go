package postgresql

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"sluice/connectors/relational"
)

// typesQuery describes each type in a list or, for an array, that of its items.
// The server has already put a domain's base type in its place, except in arrays.
const typesQuery = `SELECT item.oid IS NOT NULL, base.typdelim, base.typcategory,
		CASE WHEN base.typnamespace = 'pg_catalog'::regnamespace THEN base.typname END
	FROM unnest($1::oid[]) WITH ORDINALITY AS wanted (oid, n)
	JOIN pg_catalog.pg_type own ON own.oid = wanted.oid
	LEFT JOIN pg_catalog.pg_type item ON item.typarray = own.oid AND item.oid = own.typelem
	JOIN pg_catalog.pg_type base ON base.oid = coalesce(nullif(item.typbasetype, 0), item.oid, own.oid)
	ORDER BY wanted.n`

func (s session) describe(ctx context.Context, fields []pgconn.FieldDescription) (*rows, error) {
	oids := make([]string, len(fields))
	for i, field := range fields {
		oids[i] = fmt.Sprint(field.DataTypeOID)
	}
	types := s.conn.ExecParams(ctx, typesQuery, [][]byte{[]byte("{" + strings.Join(oids, ",") + "}")}, nil, nil, nil).Read()
	if types.Err != nil {
		return nil, types.Err
	}
	if len(types.Rows) != len(fields) {
		return nil, fmt.Errorf("the server described %d of %d column types", len(types.Rows), len(fields))
	}
	r := &rows{}
	for i, field := range fields {
		isArray, delimiter, category, name := types.Rows[i][0], types.Rows[i][1], types.Rows[i][2], types.Rows[i][3]
		kind, respell := scalar(string(name), string(category), field.TypeModifier)
		if string(isArray) == "t" {
			kind, respell = relational.JSON, (&array{kind: kind, respell: respell, delimiter: delimiter[0]}).toJSON
		}
		origin := fmt.Sprint(field.TableOID, field.TableAttributeNumber, field.DataTypeOID, field.TypeModifier)
		r.columns = append(r.columns, relational.Column{Name: field.Name, Kind: kind, Origin: origin})
		r.respell = append(r.respell, respell)
	}
	return r, nil
}

func scalar(name, category string, modifier int32) (kind relational.Kind, respell func([]byte) []byte) {
	switch name {
	case "int2", "int4", "int8", "oid":
		return relational.Integer, nil
	case "float4", "float8":
		return relational.Float, nil
	case "numeric":
		return numeric(modifier), nil
	case "bool":
		return relational.Boolean, nil
	case "date":
		return relational.Date, nil
	case "timestamp":
		return relational.Timestamp, nil
	case "timestamptz":
		return relational.Timestamp, withZ
	case "json", "jsonb":
		return relational.JSON, nil
	case "bytea":
		return relational.Other, func(text []byte) []byte { return bytes.TrimPrefix(text, []byte(`\x`)) }
	}
	if category == "S" {
		return relational.Text, nil
	}
	return relational.Other, nil
}

// numeric reads a type modifier: after 4 is taken off, the precision is in the
// upper half and the scale, which may be negative, in the lowest 11 bits.
func numeric(modifier int32) relational.Kind {
	modifier -= 4
	if modifier < 0 {
		return relational.WideDecimal
	}
	return relational.Decimal(int(modifier>>16), int(modifier<<21>>21))
}

func withZ(text []byte) []byte {
	if bare, ok := bytes.CutSuffix(text, []byte("+00")); ok {
		return append(bare, 'Z')
	}
	return text
}
