package catalog

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// DeliveryState is what is known of a result that is sent out of Sluice.
type DeliveryState string

const (
	NotDelivered DeliveryState = ""
	// Committing means that the last step has begun, and its outcome is not known.
	Committing DeliveryState = "committing"
	Delivered  DeliveryState = "delivered"
)

// deliveryLifetime is far longer than any run goes on being retried.
const deliveryLifetime = 366 * 24 * time.Hour

func (c *Catalog) DeliveryState(ctx context.Context, loadID string) (state DeliveryState, err error) {
	err = c.reads.QueryRowContext(ctx, `SELECT state FROM deliveries WHERE load_id = ?`, loadID).Scan(&state)
	if errors.Is(err, sql.ErrNoRows) {
		return NotDelivered, nil
	}
	return state, err
}

// SetDeliveryState also forgets the deliveries of long ago.
func (c *Catalog) SetDeliveryState(ctx context.Context, loadID string, state DeliveryState, now time.Time) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM deliveries WHERE at < ?`, at(now.Add(-deliveryLifetime))); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `REPLACE INTO deliveries (load_id, state, at) VALUES (?, ?, ?)`, loadID, state, at(now))
		return err
	})
}

// ResultOptions returns the destination's options that an authentication was named with. It never returns a nil map.
func (c *Catalog) ResultOptions(ctx context.Context, authenticationID int64) (map[string]string, error) {
	options := map[string]string{}
	err := c.reads.QueryRowContext(ctx, `SELECT options FROM result_options WHERE authentication_id = ?`, authenticationID).Scan(document{&options})
	if errors.Is(err, sql.ErrNoRows) {
		return options, nil
	}
	return options, err
}

func (c *Catalog) SaveResultOptions(ctx context.Context, authenticationID int64, options map[string]string) error {
	return c.exec(ctx, `REPLACE INTO result_options (authentication_id, options) VALUES (?, ?)`, authenticationID, document{&options})
}
