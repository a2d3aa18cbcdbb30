package tdapi

import (
	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/db/warehouse"
	"sluice/handlers/wire"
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

func tableOf(table warehouse.Table) Table {
	return Table{
		ID: table.ID, Name: table.Name, Type: tableType, Count: table.Rows, EstimatedStorageSize: table.Bytes,
		CreatedAt: Time{table.CreatedAt}, UpdatedAt: Time{table.UpdatedAt}, CounterUpdatedAt: Time{table.LastImport},
		Schema: schemaOf(table.Columns),
	}
}

func (h *Handlers) listTables(c echo.Context) error {
	ctx, actor := wire.Caller(c)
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

func (h *Handlers) showTable(c echo.Context) error {
	ctx, actor := wire.Caller(c)
	table, err := h.Tables.Table(ctx, actor, c.Param("database"), c.Param("table"))
	if err != nil {
		return err
	}
	return ok(c, tableOf(table))
}

func (h *Handlers) createTable(c echo.Context) error {
	if c.Param("type") != tableType {
		return fault.Field("type", "must be log, the only type of table")
	}
	ctx, actor := wire.Caller(c)
	return changedTable(c, h.Tables.CreateTable(ctx, actor, c.Param("database"), c.Param("table"), ""))
}

func (h *Handlers) deleteTable(c echo.Context) error {
	ctx, actor := wire.Caller(c)
	return changedTable(c, h.Tables.DeleteTable(ctx, actor, c.Param("database"), c.Param("table")))
}

func changedTable(c echo.Context, err error) error {
	if err != nil {
		return err
	}
	return ok(c, TableName{Database: c.Param("database"), Table: c.Param("table"), Type: tableType})
}
