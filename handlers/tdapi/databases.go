package tdapi

import (
	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/handlers/httpio"
	"sluice/jobs/team/access"
)

type Database struct {
	Name            string `json:"name"`
	Count           int64  `json:"count"`
	CreatedAt       Time   `json:"created_at"`
	UpdatedAt       Time   `json:"updated_at"`
	Permission      string `json:"permission"`
	DeleteProtected bool   `json:"delete_protected"`
	// Problem is Sluice's own: why the database cannot be opened, so that its count is unknown.
	Problem string `json:"problem,omitempty"`
}

type DatabaseList struct {
	Databases []Database `json:"databases"`
}

// DatabaseName is the reply to a change of a database.
type DatabaseName struct {
	Database string `json:"database"`
}

func (h *Handlers) databaseOf(c echo.Context, info storage.DatabaseInfo) Database {
	// The clients fail on a null time, and a damaged file has none.
	if info.CreatedAt.IsZero() || info.UpdatedAt.IsZero() {
		info.CreatedAt, info.UpdatedAt = h.Clock.Now(), h.Clock.Now()
	}
	permission := "query_only"
	if _, actor := httpio.Caller(c); actor.Can(access.Write, access.Database(info.Name)) {
		permission = "administrator"
	}
	return Database{
		Name: info.Name, Problem: info.Problem, Count: info.Rows, CreatedAt: Time{info.CreatedAt}, UpdatedAt: Time{info.UpdatedAt},
		Permission: permission,
	}
}

func (h *Handlers) listDatabases(c echo.Context) error {
	all, err := h.Tables.Databases(httpio.Caller(c))
	if err != nil {
		return err
	}
	list := DatabaseList{Databases: make([]Database, len(all))}
	for i, info := range all {
		list.Databases[i] = h.databaseOf(c, info)
	}
	return ok(c, list)
}

func (h *Handlers) showDatabase(c echo.Context) error {
	all, err := h.Tables.Databases(httpio.Caller(c))
	if err != nil {
		return err
	}
	for _, info := range all {
		if info.Name == c.Param("database") {
			return ok(c, h.databaseOf(c, info))
		}
	}
	return fault.New(fault.NotFound, "Database '%s' does not exist", c.Param("database"))
}

func (h *Handlers) createDatabase(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	err := h.Tables.CreateDatabase(ctx, actor, c.Param("database"))
	return httpio.Reply(c, DatabaseName{Database: c.Param("database")}, err)
}

func (h *Handlers) deleteDatabase(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	err := h.Tables.DeleteDatabase(ctx, actor, c.Param("database"))
	return httpio.Reply(c, DatabaseName{Database: c.Param("database")}, err)
}
