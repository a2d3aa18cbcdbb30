package postgresql

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"sluice/connectors"
	"sluice/connectors/relational"
	"sluice/db/fault"
	"sluice/db/record"
)

// beginWriting has a row-level policy fail the delivery, where it would otherwise spare rows that should go.
const beginWriting = `BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; SET LOCAL row_security = off; ` + spelling

var columnTypes = map[record.Type]string{
	record.Long: "bigint", record.Double: "double precision", record.Boolean: "boolean", record.String: "text",
	record.Timestamp: "timestamptz", record.Date: "date", record.JSON: "jsonb", record.Untyped: "text",
}

func columnType(t record.Type, _ bool) string { return columnTypes[t] }

// writer does all of a delivery in one transaction, tables too.
type writer struct{ session }

func openWriter(ctx context.Context, server *relational.Server) (relational.TableWriter, error) {
	s, err := connect(ctx, server, beginWriting)
	return writer{s}, err
}

func (w writer) exec(ctx context.Context, statements ...string) error {
	return w.conn.Exec(ctx, strings.Join(statements, ";\n")).Close()
}

func (w writer) lock(ctx context.Context, name string) error {
	_, err := relational.Texts(ctx, w, "SELECT 1 FROM pg_advisory_xact_lock(hashtext($1))", "sluice "+name)
	return err
}

func (w writer) Lock(ctx context.Context, table relational.Target) error {
	if err := w.lock(ctx, table.Name); err != nil {
		return err
	}
	// Asking first lets a user who may not make tables use a ledger that was made for them.
	found, err := relational.Texts(ctx, w, "SELECT 1 WHERE to_regclass($1) IS NOT NULL", table.Beside(relational.LedgerTable))
	if err != nil || len(found) > 0 {
		return err
	}
	if err := w.lock(ctx, relational.LedgerTable); err != nil {
		return err
	}
	if err := w.exec(ctx, table.CreateLedger()); err != nil {
		return relational.WithoutLedger(table, explain(err), err)
	}
	return nil
}

func (w writer) Write(ctx context.Context, table relational.Target, delivery connectors.Delivery) error {
	if err := w.exec(ctx, table.Record(delivery.ID)); err != nil {
		return err
	}
	if err := w.fill(ctx, table, delivery); err != nil {
		return err
	}
	if err := delivery.Committing(); err != nil {
		return err
	}
	return w.exec(ctx, "COMMIT")
}

func (w writer) fill(ctx context.Context, table relational.Target, delivery connectors.Delivery) error {
	switch {
	case !table.Exists:
		return w.copy(ctx, table.Create(table.SQL(), columnType), table.SQL(), table, delivery)
	case table.Mode == relational.Replace:
		return w.replace(ctx, table, delivery)
	case table.Mode == relational.Truncate:
		// TRUNCATE would shut readers out, and show an empty table to those with an older snapshot.
		return w.copy(ctx, "DELETE FROM "+table.SQL(), table.SQL(), table, delivery)
	case table.Mode == relational.Update:
		return w.update(ctx, table, delivery)
	default:
		return w.copy(ctx, "", table.SQL(), table, delivery)
	}
}

// replace fills another table first, so that readers wait only for the swap.
func (w writer) replace(ctx context.Context, table relational.Target, delivery connectors.Delivery) error {
	// The table may lie further along the search path than where new ones are made.
	schemas, err := relational.Texts(ctx, w, "SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = $1::regclass", table.SQL())
	if err != nil {
		return err
	}
	table.Schema = schemas[0]
	staged := table.Beside("_sluice_" + delivery.ID)
	if err := w.copy(ctx, table.Create(staged, columnType), staged, table, delivery); err != nil {
		return err
	}
	err = w.exec(ctx, "DROP TABLE "+table.SQL(), "ALTER TABLE "+staged+" RENAME TO "+table.Quote(table.Name))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "2BP01" {
		return fault.Field("mode", "cannot replace %s, since %s. Use truncate, which replaces only its rows", table.Name, refusal.Detail)
	}
	return err
}

func (w writer) update(ctx context.Context, table relational.Target, delivery connectors.Delivery) error {
	const staged = "pg_temp._sluice_staged"
	create := "CREATE TEMPORARY TABLE " + staged + " ON COMMIT DROP AS SELECT " + table.ColumnList() + " FROM " + table.SQL() + " WITH NO DATA"
	if err := w.copy(ctx, create, staged, table, delivery); err != nil {
		return err
	}
	if err := table.CheckKeys(ctx, w, staged); err != nil {
		return err
	}
	statements := []string{"ANALYZE " + staged}
	if values := table.Values(); len(values) > 0 {
		statements = append(statements, "UPDATE "+table.SQL()+" t SET "+table.Each("%[1]s = s.%[1]s", ", ", values)+" FROM "+staged+" s WHERE "+table.SameKey())
	}
	insert := fmt.Sprintf("INSERT INTO %[1]s (%[2]s) SELECT %[2]s FROM %[3]s s WHERE NOT EXISTS (SELECT 1 FROM %[1]s t WHERE %[4]s)",
		table.SQL(), table.ColumnList(), staged, table.SameKey())
	return w.exec(ctx, append(statements, insert)...)
}

// copy runs a statement that prepares a table, and then sends it the rows.
func (w writer) copy(ctx context.Context, prepare, into string, table relational.Target, delivery connectors.Delivery) error {
	if err := w.exec(ctx, prepare); err != nil {
		return err
	}
	text := relational.Tabbed
	text.True, text.False = "true", "false"
	err := text.Stream(delivery, func(rows io.Reader) error {
		_, err := w.conn.CopyFrom(ctx, rows, "COPY "+into+" ("+table.ColumnList()+") FROM STDIN")
		return err
	})
	// Only the context names the row and the column.
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		place, _, _ := strings.Cut(refusal.Where, ": ")
		for _, more := range []string{refusal.Detail, place} {
			if more != "" {
				refusal.Message += " (" + strings.TrimSuffix(more, ".") + ")"
			}
		}
	}
	return err
}
