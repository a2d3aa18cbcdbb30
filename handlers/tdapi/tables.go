package tdapi

import (
	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/handlers/httpio"
)

// tableType is the only type of table there is.
const tableType = "log"

type Table struct {
	ID                   int64  `json:"id"`
	Name                 string `json:"name"`
	Type                 string `json:"type"`
	Count                int64  `json:"count"`
	EstimatedStorageSize int64  `json:"estimated_storage_size"`
	CreatedAt            Time   `json:"created_at"`
	UpdatedAt            Time   `json:"updated_at"`
	CounterUpdatedAt     Time   `json:"counter_updated_at"`
	DeleteProtected      bool   `json:"delete_protected"`
	IncludeV             bool   `json:"include_v"`
	LastLogTimestamp     Time   `json:"last_log_timestamp"`
	ExpireDays           *int   `json:"expire_days"`
	Schema               Schema `json:"schema"`
	// Kind is "view" or "derived" for those. Their Type stays the one that Treasure Data's clients know.
	Kind string `json:"kind,omitempty"`
}

type TableList struct {
	Database string  `json:"database"`
	Tables   []Table `json:"tables"`
}

// TableName is the reply to a change of a table.
type TableName struct {
	Database string `json:"database"`
	Table    string `json:"table"`
	Type     string `json:"type"`
}

func tableOf(table storage.Table) Table {
	reply := Table{
		ID: table.ID, Name: table.Name, Type: tableType, Count: table.Rows, EstimatedStorageSize: table.Bytes,
		CreatedAt: Time{table.CreatedAt}, UpdatedAt: Time{table.UpdatedAt}, CounterUpdatedAt: Time{table.LastImport},
		LastLogTimestamp: Time{table.NewestTime}, IncludeV: table.Settings.IncludeV, Schema: schemaOf(table.Columns),
	}
	if table.IsView() {
		reply.Kind = "view"
	} else if table.IsDerived() {
		reply.Kind = "derived"
	}
	if table.Settings.ExpireDays > 0 {
		reply.ExpireDays = &table.Settings.ExpireDays
	}
	return reply
}

func (h *Handlers) listTables(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	tables, err := h.Tables.Tables(ctx, actor, c.Param("database"))
	if err != nil {
		return err
	}
	list := TableList{Database: c.Param("database"), Tables: make([]Table, len(tables))}
	for i, table := range tables {
		list.Tables[i] = tableOf(table)
	}
	return ok(c, list)
}

func (h *Handlers) namedTable(c echo.Context) (storage.Table, error) {
	ctx, actor := httpio.Caller(c)
	return h.Tables.Table(ctx, actor, c.Param("database"), c.Param("table"))
}

func (h *Handlers) showTable(c echo.Context) error {
	table, err := h.namedTable(c)
	return httpio.Reply(c, tableOf(table), err)
}

func (h *Handlers) createTable(c echo.Context, p *httpio.Params) error {
	if c.Param("type") != tableType {
		return fault.Field("type", "must be log, the only type of table")
	}
	settings, err := sentSettings(p, storage.TableSettings{})
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	err = h.Tables.CreateTable(ctx, actor, c.Param("database"), c.Param("table"), "")
	if err == nil && settings != (storage.TableSettings{}) {
		err = h.Tables.Configure(ctx, actor, c.Param("database"), c.Param("table"), settings)
	}
	return changedTable(c, err)
}

func (h *Handlers) updateTable(c echo.Context, p *httpio.Params) error {
	table, err := h.namedTable(c)
	if err != nil {
		return err
	}
	settings, err := sentSettings(p, table.Settings)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	return changedTable(c, h.Tables.Configure(ctx, actor, c.Param("database"), table.Name, settings))
}

// sentSettings lays the settings that were sent over a table's.
func sentSettings(p *httpio.Params, settings storage.TableSettings) (storage.TableSettings, error) {
	settings.ExpireDays = int(p.IntIn("expire_days", int64(settings.ExpireDays), 0, storage.MaxExpireDays))
	if p.String("include_v") != "" {
		settings.IncludeV = p.Bool("include_v")
	}
	if p.String("detect_schema") != "" {
		settings.FixedSchema = !p.Bool("detect_schema")
	}
	return settings, p.Err()
}

func (h *Handlers) swapTables(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return changedTable(c, h.Tables.Swap(ctx, actor, c.Param("database"), c.Param("table"), c.Param("other")))
}

func (h *Handlers) renameTable(c echo.Context, p *httpio.Params) error {
	overwrite := p.Bool("overwrite")
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	err := h.Tables.Rename(ctx, actor, c.Param("database"), c.Param("table"), c.Param("other"), overwrite)
	return httpio.Reply(c, TableName{Database: c.Param("database"), Table: c.Param("other"), Type: tableType}, err)
}

func (h *Handlers) moveTable(c echo.Context, p *httpio.Params) error {
	to := p.String("dest_database_name")
	if to == "" {
		return fault.Field("dest_database_name", "this is required")
	}
	ctx, actor := httpio.Caller(c)
	err := h.Tables.Move(ctx, actor, c.Param("database"), c.Param("table"), to)
	return httpio.Reply(c, TableName{Database: to, Table: c.Param("table"), Type: tableType}, err)
}

func (h *Handlers) deleteTable(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return changedTable(c, h.Tables.DeleteTable(ctx, actor, c.Param("database"), c.Param("table")))
}

func changedTable(c echo.Context, err error) error {
	return httpio.Reply(c, TableName{Database: c.Param("database"), Table: c.Param("table"), Type: tableType}, err)
}
