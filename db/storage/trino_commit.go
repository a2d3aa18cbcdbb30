package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/trino"
)

// Trino and the file cannot commit together. So a change is made in the file
// only to find out its writes, and rolled back. Those are stored as pending,
// Trino takes its step, and they are made for good if the table's history shows
// that it did. Nobody sees a pending entry, and nothing is written past one.

// publication is what a change needs in Trino.
type publication struct {
	schema trino.Schema
	// step is nil if the change touches only the file.
	step *trino.Step
	// write is a load's, as far as the load knows it.
	write trino.Write
}

// write is a script that a transaction ran.
type write struct {
	SQL  string     `json:"sql"`
	Args []argument `json:"args,omitempty"`
}

// argument is null, or has one of its fields.
type argument struct {
	Int  *int64  `json:"int,omitempty"`
	Text *string `json:"text,omitempty"`
	Blob []byte  `json:"blob,omitempty"`
}

// note keeps a write, if the transaction is one that will be made again.
func (t *transaction) note(script string, args []any) {
	if t.writes == nil {
		return
	}
	w := write{SQL: script, Args: make([]argument, len(args))}
	for i, arg := range args {
		switch v := arg.(type) {
		case nil:
		case int64:
			w.Args[i].Int = &v
		case bool:
			w.Args[i].Int = new(record.BoolCell(v).Int())
		case time.Time:
			w.Args[i].Int = new(v.UnixMicro())
		case string:
			w.Args[i].Text = &v
		case []byte:
			w.Args[i].Blob = v
		case sqlite.JSON:
			text, err := json.Marshal(v.Value)
			t.fail(err)
			w.Args[i].Text = new(string(text))
		default:
			t.fail(fault.New(fault.Internal, "a pending entry cannot hold a %T", arg))
		}
	}
	t.writes = append(t.writes, w)
}

func (t *transaction) repeat(w write) {
	args := make([]any, len(w.Args))
	for i, arg := range w.Args {
		switch {
		case arg.Int != nil:
			args[i] = *arg.Int
		case arg.Text != nil:
			args[i] = *arg.Text
		case arg.Blob != nil:
			args[i] = arg.Blob
		}
	}
	t.exec(w.SQL, args...)
}

func (s *trinoStore) begin(c *change) {
	c.fail(s.settle(c.ctx))
	schema, err := s.schema(c.ctx)
	c.fail(err)
	c.exec("BEGIN IMMEDIATE")
	c.publication, c.writes = &publication{schema: schema}, []write{}
}

func (s *trinoStore) commit(c *change) {
	p, entry := c.publication, pending{tableID: c.table.id, writes: c.writes}
	c.writes = nil
	if c.err != nil || p.step == nil {
		c.exec("COMMIT")
		return
	}
	stored := false
	published := p.schema.Publish(c.ctx, p.step, func() error {
		c.exec("ROLLBACK; PRAGMA writable_schema = RESET; INSERT INTO _sluice_pending VALUES (?, ?, ?)",
			entry.tableID, sqlite.JSON{Value: p.step}, sqlite.JSON{Value: entry.writes})
		stored = c.err == nil
		return c.err
	})
	if !stored {
		c.fail(published)
		return
	}
	ctx, cancel := trino.Afterwards(c.ctx)
	defer cancel()
	entry.step = *p.step
	if tookEffect, err := s.conclude(ctx, p.schema, entry); err != nil || !tookEffect {
		c.fail(cmp.Or(err, published))
		return
	}
	s.sweep(ctx, p.schema)
}

// pending is a change whose step may or may not have been taken.
type pending struct {
	tableID int64
	step    trino.Step
	writes  []write
}

func (s *trinoStore) settle(ctx context.Context) error {
	if !s.unsettled.Load() {
		return nil
	}
	ctx, cancel := trino.Afterwards(ctx)
	defer cancel()
	found, err := sqlite.Collect(s.conn, func(p *pending) []any {
		return []any{&p.tableID, sqlite.JSON{Value: &p.step}, sqlite.JSON{Value: &p.writes}}
	}, "SELECT table_id, step, entry FROM _sluice_pending")
	if err != nil || len(found) == 0 {
		s.unsettled.Store(err != nil)
		return err
	}
	schema, err := s.schema(ctx)
	if err != nil {
		return err
	}
	tookEffect, err := s.conclude(ctx, schema, found[0])
	if err != nil {
		return err
	}
	if tookEffect {
		s.storage.notify(s.name, "")
	}
	s.nextSweep = time.Time{}
	s.sweep(ctx, schema)
	return nil
}

// conclude moves a pending entry into the ledger, or drops it.
func (s *trinoStore) conclude(ctx context.Context, schema trino.Schema, p pending) (tookEffect bool, err error) {
	defer func() { s.unsettled.Store(err != nil) }()
	tookEffect, snapshot, err := schema.Settle(ctx, p.step)
	if err != nil {
		return false, fault.New(fault.Temporary, "It is not yet known whether the last change to '%s.%s' took effect; "+
			"Sluice finds out as soon as Trino answers. %w", s.name, p.step.Table, err)
	}
	tx := &transaction{conn: s.conn}
	tx.exec("BEGIN IMMEDIATE; DELETE FROM _sluice_pending")
	if tookEffect {
		for _, w := range p.writes {
			tx.repeat(w)
		}
		tx.exec("UPDATE _sluice_tables SET description = json_set(description, '$.snapshot', ?1) WHERE id = ?2 AND ?1 != 0", snapshot, p.tableID)
	}
	tx.exec("COMMIT")
	tx.fail(s.conn.Rollback())
	return tookEffect, s.explain(tx.err)
}

// catchUp settles a change that a crash or an outage left pending.
func (d *Database) catchUp(ctx context.Context) error {
	if !d.unsettled.Load() {
		return nil
	}
	if err := d.acquire(ctx, d.writing); err != nil {
		return err
	}
	defer d.writing.Release(1)
	return d.store.settle(ctx)
}
