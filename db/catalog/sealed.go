package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file finds encrypted values by looking at the schema, so that a new table or column needs no mention here.

// shortestSealed is the nonce and the tag of an encrypted value, in bytes.
const shortestSealed = 28

// base64Run matches what encoding/json makes of an encrypted value inside a document.
var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{38,}={0,2}`)

// Resealer returns a value encrypted with the new key, or nil if the old key does not open it.
type Resealer func(value []byte) []byte

type storedColumn struct{ table, name, declared string }

func storedColumns(ctx context.Context, db executor) (found []storedColumn, err error) {
	rows, err := db.QueryContext(ctx, `SELECT t.name, c.name, c.type FROM pragma_table_list t, pragma_table_info(t.name) c
		WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT GLOB 'sqlite_*' ORDER BY t.name, c.cid`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var column storedColumn
		if err := rows.Scan(&column.table, &column.name, &column.declared); err != nil {
			return nil, err
		}
		found = append(found, column)
	}
	return found, rows.Err()
}

// Reseal offers every value in the catalog to reseal, whole and as base64 inside
// text, and stores the answers in one transaction. It returns how many values changed.
// Encryption is authenticated, so nothing else can be mistaken for a secret.
func (c *Catalog) Reseal(ctx context.Context, reseal Resealer) (changed int, err error) {
	columns, err := storedColumns(ctx, c.reads)
	if err != nil {
		return 0, err
	}
	err = c.transact(ctx, func(tx *sql.Tx) error {
		for _, column := range columns {
			n, err := c.resealColumn(ctx, tx, column, reseal)
			if err != nil {
				return fmt.Errorf("%s.%s: %w", column.table, column.name, err)
			}
			changed += n
		}
		return nil
	})
	return changed, err
}

// resealColumn gathers the new values in a temporary table, so that the column is read once
// however its table is keyed, and values that were equal stay equal.
func (c *Catalog) resealColumn(ctx context.Context, tx *sql.Tx, column storedColumn, reseal Resealer) (int, error) {
	rows, err := c.reads.QueryContext(ctx, fmt.Sprintf(
		`SELECT %[2]q FROM %[1]q WHERE typeof(%[2]q) IN ('text', 'blob') AND octet_length(%[2]q) > ?`, column.table, column.name), shortestSealed)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	if _, err := tx.ExecContext(ctx, `CREATE TEMP TABLE resealed (old BLOB PRIMARY KEY, new BLOB)`); err != nil {
		return 0, err
	}
	changed := 0
	for rows.Next() {
		var old []byte
		if err := rows.Scan(&old); err != nil {
			return 0, err
		}
		fresh := resealValue(old, reseal)
		if slices.Equal(fresh, old) {
			continue
		}
		changed++
		if _, err := tx.ExecContext(ctx, `INSERT OR IGNORE INTO resealed VALUES (?, ?)`, old, fresh); err != nil {
			return 0, err
		}
	}
	if err := rows.Err(); err != nil {
		return 0, err
	}
	if changed > 0 {
		_, err = tx.ExecContext(ctx, fmt.Sprintf(`UPDATE %[1]q AS stored
			SET %[2]q = iif(typeof(stored.%[2]q) = 'text', CAST(resealed.new AS TEXT), resealed.new)
			FROM resealed WHERE resealed.old = CAST(stored.%[2]q AS BLOB)`, column.table, column.name))
	}
	_, dropErr := tx.ExecContext(ctx, `DROP TABLE resealed`)
	return changed, cmp.Or(err, dropErr)
}

func resealValue(value []byte, reseal Resealer) []byte {
	if fresh := reseal(value); fresh != nil {
		return fresh
	}
	return base64Run.ReplaceAllFunc(value, func(run []byte) []byte {
		sealed, err := base64.StdEncoding.AppendDecode(nil, run)
		if err != nil {
			return run
		}
		fresh := reseal(sealed)
		if fresh == nil {
			return run
		}
		return base64.StdEncoding.AppendEncode(nil, fresh)
	})
}

// SealedValue is an encrypted value, and the thing that needs it.
type SealedValue struct {
	// Table holds the thing, and Name is its name there.
	Table, Name string
	Value       []byte
}

// sealedColumns are the names that a BLOB column of encrypted values goes by.
var sealedColumns = []string{"secrets", "sealed", "files", "params"}

// SealedValues lists the encrypted values of the things that have a name, which leaves out past jobs.
// Without a key they can be told only by the name of their column, or of their member in a setting or a query's destination.
func (c *Catalog) SealedValues(ctx context.Context) (found []SealedValue, err error) {
	columns, err := storedColumns(ctx, c.reads)
	if err != nil {
		return nil, err
	}
	selects := []string{
		`SELECT 'settings', name, value FROM settings`,
		`SELECT 'saved_queries', name, json_object('Secrets', member.value) FROM saved_queries, json_tree(spec) member WHERE member.key = 'Secrets'`,
	}
	for _, column := range columns {
		if column.declared != "BLOB" || !slices.Contains(sealedColumns, column.name) {
			continue
		}
		for _, naming := range []string{"name", "type"} {
			if slices.Contains(columns, storedColumn{column.table, naming, "TEXT"}) {
				selects = append(selects, fmt.Sprintf(`SELECT '%[1]s', %[2]q, %[3]q FROM %[1]q`, column.table, naming, column.name))
				break
			}
		}
	}
	rows, err := c.reads.QueryContext(ctx, strings.Join(selects, " UNION ALL ")+" ORDER BY 1, 2")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var sealed SealedValue
		if err := rows.Scan(&sealed.Table, &sealed.Name, &sealed.Value); err != nil {
			return nil, err
		}
		if sealed.Table == "settings" || sealed.Table == "saved_queries" {
			var setting struct{ Secrets []byte }
			_ = json.Unmarshal(sealed.Value, &setting) // Most settings are no object, and hold no secret.
			sealed.Value = setting.Secrets
		}
		if len(sealed.Value) > 0 {
			found = append(found, sealed)
		}
	}
	return found, rows.Err()
}
