package catalog

import (
	"context"
	"time"
)

// Warehouse is the address and credentials of a Trino cluster.
type Warehouse struct {
	ID   int64
	Name string
	// Options has a mask in place of each secret.
	Options   map[string]string
	Secrets   []byte
	TestedAt  time.Time
	TestError string
}

func (w *Warehouse) columns() columns {
	return columns{
		{"id", &w.ID}, {"name", &w.Name}, {"options", document{&w.Options}}, {"secrets", &w.Secrets},
		{"tested_at", instant{&w.TestedAt}}, {"test_error", &w.TestError},
	}
}

// SaveWarehouse inserts one without an id, and otherwise updates it.
func (c *Catalog) SaveWarehouse(ctx context.Context, w Warehouse) error {
	if w.ID != 0 {
		return update(ctx, c.writes, "warehouses", w.columns()[1:], w.ID)
	}
	_, err := insert(ctx, c.writes, "warehouses", w.columns()[1:])
	return nameTaken(err, "a warehouse", w.Name)
}

func (c *Catalog) RecordWarehouseTest(ctx context.Context, id int64, now time.Time, problem string) error {
	return c.exec(ctx, `UPDATE warehouses SET tested_at = ?, test_error = ? WHERE id = ?`, at(now), problem, id)
}

func (c *Catalog) Warehouses(ctx context.Context) ([]Warehouse, error) {
	return list[Warehouse](ctx, c.reads, "warehouses ORDER BY name")
}

func (c *Catalog) Warehouse(ctx context.Context, name string) (Warehouse, error) {
	return find[Warehouse](ctx, c.reads, "Warehouse '"+name+"'", "warehouses WHERE name = ?", name)
}

func (c *Catalog) DeleteWarehouse(ctx context.Context, id int64) error {
	return c.exec(ctx, `DELETE FROM warehouses WHERE id = ?`, id)
}
