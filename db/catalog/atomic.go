package catalog

import (
	"context"
	"database/sql"
	"errors"
)

// unit is a transaction that a context carries, with what is to follow its commit.
type unit struct {
	tx    *sql.Tx
	after []func(context.Context) error
}

type unitKey struct{ *Catalog }

func (c *Catalog) unitOf(ctx context.Context) *unit {
	u, _ := ctx.Value(unitKey{c}).(*unit)
	return u
}

// Atomically makes one transaction of all the calls that work makes with its context. Every
// other writer waits meanwhile, so work leaves to AfterCommit whatever may wait for one of them.
func (c *Catalog) Atomically(ctx context.Context, work func(context.Context) error) error {
	if c.unitOf(ctx) != nil {
		return work(ctx)
	}
	u := &unit{}
	err := c.transact(ctx, func(tx *sql.Tx) error {
		u.tx = tx
		return work(context.WithValue(ctx, unitKey{c}, u))
	})
	if err != nil {
		return err
	}
	for _, step := range u.after {
		err = errors.Join(err, step(context.WithoutCancel(ctx)))
	}
	return err
}

var errRehearsed = errors.New("the rehearsal is over")

// Rehearse is Atomically, but always rolls back. It cannot be part of another.
func (c *Catalog) Rehearse(ctx context.Context, work func(context.Context) error) error {
	err := c.Atomically(ctx, func(ctx context.Context) error {
		if err := work(ctx); err != nil {
			return err
		}
		return errRehearsed
	})
	if errors.Is(err, errRehearsed) {
		return nil
	}
	return err
}

// AfterCommit runs a step that reaches beyond the catalog: at once, or within Atomically when that has committed.
func (c *Catalog) AfterCommit(ctx context.Context, step func(context.Context) error) error {
	u := c.unitOf(ctx)
	if u == nil {
		return step(ctx)
	}
	u.after = append(u.after, step)
	return nil
}

// pool runs each statement in the transaction of its context, if that has one.
type pool struct {
	*sql.DB
	catalog *Catalog
}

func (p pool) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if u := p.catalog.unitOf(ctx); u != nil {
		return u.tx.QueryContext(ctx, query, args...)
	}
	return p.DB.QueryContext(ctx, query, args...)
}

func (p pool) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	if u := p.catalog.unitOf(ctx); u != nil {
		return u.tx.QueryRowContext(ctx, query, args...)
	}
	return p.DB.QueryRowContext(ctx, query, args...)
}

func (p pool) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if u := p.catalog.unitOf(ctx); u != nil {
		return u.tx.ExecContext(ctx, query, args...)
	}
	return p.DB.ExecContext(ctx, query, args...)
}
