package mysql

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/go-sql-driver/mysql"

	"sluice/connectors"
	"sluice/connectors/relational"
	"sluice/db/fault"
	"sluice/db/record"
)

// insertBytes keeps a statement well under any server's max_allowed_packet.
const insertBytes = 512 << 10

// asValues spells rows for an INSERT. The session's sql_mode keeps a backslash an escape.
var asValues = relational.Spelling{Null: "NULL", True: "1", False: "0", Start: "(", Between: ",", End: "),", Quote: "'"}

// load adds the rows to a table, by LOAD DATA if the server allows it. MySQL 8 does not by default.
func (w writer) load(ctx context.Context, into string, table relational.Target, delivery connectors.Delivery) error {
	allowed, err := relational.Texts(ctx, w, "SELECT @@local_infile + 0")
	if err != nil {
		return err
	}
	if allowed[0] != "1" {
		return w.insert(ctx, into, table, delivery)
	}
	err = relational.Tabbed.Stream(delivery, func(rows io.Reader) error {
		// The driver's readers are shared by all connections, so no other server must be able to guess the name.
		name := rand.Text()
		mysql.RegisterReaderHandler(name, func() io.Reader { return io.NopCloser(rows) })
		defer mysql.DeregisterReaderHandler(name)
		return w.exec(ctx, "LOAD DATA LOCAL INFILE 'Reader::"+name+"' INTO TABLE "+into+" CHARACTER SET utf8mb4 ("+table.ColumnList()+")")
	})
	if err != nil {
		return err
	}
	return w.checkWarnings(ctx)
}

// checkWarnings fails a LOAD DATA LOCAL that dropped a row or changed a value, of which the server only warns.
func (w writer) checkWarnings(ctx context.Context) error {
	// Preparing a statement would clear the warnings.
	rows, err := w.QueryContext(ctx, "SHOW WARNINGS LIMIT 1", nil)
	if err != nil {
		return err
	}
	defer rows.Close()
	warning := make([]driver.Value, len(rows.Columns()))
	err = rows.Next(warning)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err != nil {
		return err
	}
	return fault.New(fault.Invalid, "MySQL says: %s. Nothing was written", warning[2])
}

func (w writer) insert(ctx context.Context, into string, table relational.Target, delivery connectors.Delivery) error {
	start := "INSERT INTO " + into + " (" + table.ColumnList() + ") VALUES "
	var values []byte
	return delivery.Each(func(batch *record.Batch) (err error) {
		for row := range batch.Len() {
			values, err = asValues.AppendRow(values, batch, row)
			if err != nil {
				return err
			}
			if len(values) < insertBytes && row < batch.Len()-1 {
				continue
			}
			if err := w.exec(ctx, start+string(values[:len(values)-1])); err != nil {
				return err
			}
			values = values[:0]
		}
		return nil
	})
}
