package mysql

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"sluice/connectors"
	"sluice/connectors/relational"
	"sluice/db/fault"
	"sluice/db/record"
)

// beginWriting has a value that does not fit fail or warn, and keeps a zero in a counter's column.
const beginWriting = "SET NAMES utf8mb4, time_zone = '+00:00', sql_select_limit = 18446744073709551615, autocommit = 0, sql_notes = 0, " +
	"sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'"

// tableOptions compares text by its bytes, so that keys which differ stay apart.
const tableOptions = " ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin"

var columnTypes = map[record.Type]string{
	record.Long: "BIGINT", record.Double: "DOUBLE", record.Boolean: "BOOLEAN", record.String: "LONGTEXT",
	record.Timestamp: "DATETIME(6)", record.Date: "DATE", record.JSON: "JSON", record.Untyped: "LONGTEXT",
}

func columnType(t record.Type, isKey bool) string {
	if isKey && columnTypes[t] == "LONGTEXT" {
		return "VARCHAR(255)"
	}
	return columnTypes[t]
}

// writer changes a table's rows in one transaction. Making a table ends a
// transaction, so a new one is filled under another name and then renamed.
type writer struct{ *session }

func openWriter(ctx context.Context, server *relational.Server) (relational.TableWriter, error) {
	s, err := connect(ctx, server)
	if err != nil {
		return nil, err
	}
	w := writer{s}
	if err := w.exec(ctx, beginWriting); err != nil {
		s.Close()
		return nil, err
	}
	return w, nil
}

func (w writer) exec(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		w.busy = true
		if _, err := w.ExecContext(ctx, sql, nil); err != nil {
			return err
		}
		w.busy = false
	}
	return nil
}

// scratchPrefix starts the names of the tables that stand in for one. A delivery's id or "old" follows.
func (w writer) scratchPrefix(table relational.Target) string {
	return fmt.Sprintf("_sluice_%.6x_", sha256.Sum256([]byte(w.server.Database+"."+table.Name)))
}

// Lock also removes what a delivery that was cut off has left.
func (w writer) Lock(ctx context.Context, table relational.Target) error {
	prefix := w.scratchPrefix(table)
	taken, err := relational.Texts(ctx, w, "SELECT GET_LOCK(?, 1500)", prefix)
	if err != nil {
		return err
	}
	if taken[0] != "1" {
		return fault.New(fault.Temporary, "another export to %s is still under way", table.Name)
	}
	own, err := relational.Texts(ctx, w, `SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name LIKE '\_sluice\_%'`)
	if err != nil {
		return err
	}
	if !slices.Contains(own, relational.LedgerTable) {
		if err := w.exec(ctx, table.CreateLedger()+" ENGINE = InnoDB"); err != nil {
			return relational.WithoutLedger(table, explain(err), err)
		}
	}
	for _, name := range own {
		id, leftOver := strings.CutPrefix(name, prefix)
		if !leftOver {
			continue
		}
		// The table was never renamed, so its delivery did not take effect.
		forget := fmt.Sprintf("DELETE FROM %s WHERE lower(id) = x'%x'", relational.LedgerTable, id)
		if err := w.exec(ctx, forget, "COMMIT", "DROP TABLE "+table.Quote(name)); err != nil {
			return err
		}
	}
	return nil
}

func (w writer) Write(ctx context.Context, table relational.Target, delivery connectors.Delivery) error {
	if !table.Exists || table.Mode == relational.Replace {
		return w.writeNew(ctx, table, delivery)
	}
	if err := w.checkTransactional(ctx, table); err != nil {
		return err
	}
	if err := w.exec(ctx, table.Record(delivery.ID)); err != nil {
		return err
	}
	if err := w.change(ctx, table, delivery); err != nil {
		return err
	}
	if err := delivery.Committing(); err != nil {
		return err
	}
	return w.exec(ctx, "COMMIT")
}

func (w writer) checkTransactional(ctx context.Context, table relational.Target) error {
	engines, err := relational.Texts(ctx, w, `SELECT engine FROM information_schema.tables JOIN information_schema.engines USING (engine)
		WHERE table_schema = DATABASE() AND table_name = ? AND transactions <> 'YES'`, table.Name)
	if err != nil || len(engines) == 0 {
		return err
	}
	return fault.New(fault.Invalid, "the table %s is stored by %s, which cannot take back an export that fails halfway. Convert it to InnoDB, or replace it", table.Name, engines[0])
}

func (w writer) change(ctx context.Context, table relational.Target, delivery connectors.Delivery) error {
	switch table.Mode {
	case relational.Update:
		return w.update(ctx, table, delivery)
	case relational.Truncate:
		// TRUNCATE would commit at once.
		if err := w.exec(ctx, "DELETE FROM "+table.SQL()); err != nil {
			return err
		}
	}
	return w.load(ctx, table.SQL(), table, delivery)
}

func (w writer) update(ctx context.Context, table relational.Target, delivery connectors.Delivery) error {
	const staged = "_sluice_staged"
	index, err := w.indexOfKeys(ctx, table)
	if err != nil {
		return err
	}
	if err := w.exec(ctx, "CREATE TEMPORARY TABLE "+staged+" ("+index+") AS SELECT "+table.ColumnList()+" FROM "+table.SQL()+" LIMIT 0"); err != nil {
		return err
	}
	if err := w.load(ctx, staged, table, delivery); err != nil {
		return err
	}
	if err := table.CheckKeys(ctx, w, staged); err != nil {
		return err
	}
	if values := table.Values(); len(values) > 0 {
		update := "UPDATE " + table.SQL() + " t JOIN " + staged + " s ON " + table.SameKey() + " SET " + table.Each("t.%[1]s = s.%[1]s", ", ", values)
		if err := w.exec(ctx, update); err != nil {
			return err
		}
	}
	columns := table.ColumnList()
	return w.exec(ctx,
		"DELETE s FROM "+table.SQL()+" t JOIN "+staged+" s ON "+table.SameKey(),
		"INSERT INTO "+table.SQL()+" ("+columns+") SELECT "+columns+" FROM "+staged)
}

// indexOfKeys declares an index for the staged rows. The table itself may have
// none, and MariaDB would then compare each of its rows with each staged one.
func (w writer) indexOfKeys(ctx context.Context, table relational.Target) (string, error) {
	// An index takes only the start of a long text.
	const prefix = "100"
	long, err := relational.Texts(ctx, w, `SELECT column_name FROM information_schema.columns
		WHERE table_schema = DATABASE() AND table_name = ? AND character_maximum_length > `+prefix, table.Name)
	parts := make([]string, len(table.Keys))
	for i, key := range table.Keys {
		parts[i] = table.Quote(key)
		if slices.Contains(long, key) {
			parts[i] += "(" + prefix + ")"
		}
	}
	return "INDEX (" + strings.Join(parts, ", ") + ")", err
}

func (w writer) writeNew(ctx context.Context, table relational.Target, delivery connectors.Delivery) error {
	prefix := w.scratchPrefix(table)
	staged, old := table.Quote(prefix+strings.ToLower(delivery.ID)), table.Quote(prefix+"old")
	if err := w.exec(ctx, table.Create(staged, columnType)+tableOptions, table.Record(delivery.ID)); err != nil {
		return err
	}
	if err := w.load(ctx, staged, table, delivery); err != nil {
		_ = w.exec(ctx, "ROLLBACK", "DROP TABLE "+staged) // Otherwise the next delivery drops it.
		return err
	}
	if err := delivery.Committing(); err != nil {
		return err
	}
	if !table.Exists {
		return w.exec(ctx, "COMMIT", "RENAME TABLE "+staged+" TO "+table.SQL())
	}
	return w.exec(ctx, "COMMIT", "RENAME TABLE "+table.SQL()+" TO "+old+", "+staged+" TO "+table.SQL(), "DROP TABLE "+old)
}
