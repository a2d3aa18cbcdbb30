package api

import (
	"context"

	"github.com/labstack/echo/v4"

	"sluice/connectors/option"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/table/warehouses"
	"sluice/jobs/team/access"
)

// Warehouses serves the Trino warehouses, and puts databases in them.
type Warehouses struct{ Warehouses *warehouses.Service }

// Register adds the routes.
func (h *Warehouses) Register(api *route.Group) {
	api.GET("/warehouses", h.list, route.Admin)
	api.POST("/warehouses/:name", saveWarehouse(h.Warehouses.Add), route.Admin.Change("add the warehouse {name}"))
	api.PUT("/warehouses/:name", saveWarehouse(h.Warehouses.Update), route.Admin.Change("save the warehouse {name}"))
	api.DELETE("/warehouses/:name", h.delete, route.Admin.Change("delete the warehouse {name}"))
	api.POST("/warehouses/:name/test", h.test, route.Admin.Run("test the warehouse {name}"))
	api.POST("/warehouses/:name/databases/:database", h.createDatabase,
		route.Editor.Change("create the database {database} in the warehouse {name}"))
	api.POST("/warehouses/:name/databases/:database/move", h.moveDatabase,
		route.Admin.Change("move the database {database} to the warehouse {name}"))
	api.DELETE("/databases/:database/old_file", h.deleteOldFile, route.Admin.Change("delete the old file of the database {database}"))
}

// Warehouse is one of a list. Its Config has a mask in place of each secret.
type Warehouse struct {
	Name      string            `json:"name"`
	Config    map[string]string `json:"config"`
	Databases []string          `json:"databases"`
}

// WarehouseList is the reply that lists them.
type WarehouseList struct {
	Warehouses []Warehouse `json:"warehouses"`
}

func (h *Warehouses) list(c echo.Context) error {
	all, err := h.Warehouses.List(httpio.Caller(c))
	list := WarehouseList{Warehouses: []Warehouse{}}
	for _, w := range all {
		list.Warehouses = append(list.Warehouses, Warehouse{w.Name, w.Options, append([]string{}, w.Databases...)})
	}
	return httpio.Reply(c, list, err)
}

func saveWarehouse(save func(context.Context, access.Actor, string, option.Values) error) echo.HandlerFunc {
	return httpio.WithParams(func(c echo.Context, p *httpio.Params) error {
		values, err := warehouses.ParseConfig(p.String("yaml"))
		if err != nil {
			return err
		}
		ctx, actor := httpio.Caller(c)
		return done(c, save(ctx, actor, c.Param("name"), values))
	})
}

func (h *Warehouses) delete(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return done(c, h.Warehouses.Delete(ctx, actor, c.Param("name")))
}

func (h *Warehouses) test(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return done(c, h.Warehouses.Test(ctx, actor, c.Param("name")))
}

func (h *Warehouses) createDatabase(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return done(c, h.Warehouses.CreateDatabase(ctx, actor, c.Param("database"), c.Param("name")))
}

// Moved is the reply to a move.
type Moved struct {
	OldFile string `json:"old_file"`
}

func (h *Warehouses) moveDatabase(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	old, err := h.Warehouses.Move(ctx, actor, c.Param("database"), c.Param("name"))
	return httpio.Reply(c, Moved{old}, err)
}

func (h *Warehouses) deleteOldFile(c echo.Context) error {
	_, actor := httpio.Caller(c)
	return done(c, h.Warehouses.DeleteOldFile(actor, c.Param("database")))
}
