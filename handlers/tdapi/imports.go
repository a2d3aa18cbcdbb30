package tdapi

import (
	"context"
	"strconv"

	"github.com/jonboulle/clockwork"
	"github.com/labstack/echo/v4"

	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/bulk"
	"sluice/jobs/team/access"
)

// Imports serves bulk import sessions and streaming imports.
type Imports struct {
	Bulk  *bulk.Service
	Clock clockwork.Clock
}

// Register adds the routes.
func (h *Imports) Register(v3 *route.Group) {
	v3.PUT("/table/import/:database/:table/msgpack.gz", h.stream,
		route.Editor.OrImportKey().Run("stream rows into {database}.{table}").Routine().ReceivesFile())
	v3.PUT("/table/import_with_id/:database/:table/:unique_id/msgpack.gz", h.stream,
		route.Editor.OrImportKey().Run("stream rows into {database}.{table}").Routine().ReceivesFile())

	v3.GET("/bulk_import/list", h.list, route.Viewer.OrImportKey())
	v3.GET("/bulk_import/show/:name", h.show, route.Viewer.OrImportKey())
	v3.GET("/bulk_import/list_parts/:name", h.listParts, route.Viewer.OrImportKey())
	v3.GET("/bulk_import/error_records/:name", h.errorRecords, route.Viewer.Export("read the rejects of the bulk import {name}"))
	v3.POST("/bulk_import/create/:name/:database/:table", h.create,
		route.Editor.OrImportKey().Change("create the bulk import {name} for {database}.{table}"))
	v3.PUT("/bulk_import/upload_part/:name/:part", h.uploadPart,
		route.Editor.OrImportKey().Run("upload parts to the bulk import {name}").Routine().ReceivesFile())
	v3.POST("/bulk_import/delete_part/:name/:part", h.deletePart,
		route.Editor.OrImportKey().Change("delete the part {part} of the bulk import {name}"))
	v3.POST("/bulk_import/freeze/:name", moveSession(h.Bulk.Freeze), route.Editor.OrImportKey().Change("freeze the bulk import {name}"))
	v3.POST("/bulk_import/unfreeze/:name", moveSession(h.Bulk.Unfreeze), route.Editor.OrImportKey().Change("unfreeze the bulk import {name}"))
	v3.POST("/bulk_import/perform/:name", h.perform, route.Editor.OrImportKey().Run("perform the bulk import {name}"))
	v3.POST("/bulk_import/commit_files/:name", httpio.WithParams(h.commitFiles), route.Editor.OrImportKey().Run("commit the bulk import {name}"))
	v3.POST("/bulk_import/commit/:name", h.commit, route.Editor.OrImportKey().Run("commit the bulk import {name}"))
	v3.POST("/bulk_import/delete/:name", moveSession(h.Bulk.Delete), route.Editor.OrImportKey().Change("delete the bulk import {name}"))
}

// BulkImport is a session. Its job and counts are null until a perform.
type BulkImport struct {
	Name         string      `json:"name"`
	Frozen       bool        `json:"upload_frozen"`
	Status       bulk.Status `json:"status"`
	Database     string      `json:"database"`
	Table        string      `json:"table"`
	JobID        *string     `json:"job_id"`
	ValidRecords *int64      `json:"valid_records"`
	ErrorRecords *int64      `json:"error_records"`
	ValidParts   *int64      `json:"valid_parts"`
	ErrorParts   *int64      `json:"error_parts"`
	// Undone is Sluice's own, and is sent only if it is true.
	Undone bool `json:"undone,omitempty"`
}

type BulkImportList struct {
	BulkImports []BulkImport `json:"bulk_imports"`
}

// BulkImportName is the reply to a change of a session.
type BulkImportName struct {
	Name       string `json:"name"`
	BulkImport string `json:"bulk_import"`
	// JobID is sent for a perform, and for a commit that asks for details.
	JobID int64 `json:"job_id,omitempty"`
}

type BulkImportParts struct {
	BulkImportName
	Parts []string `json:"parts"`
}

// Imported is the reply to a streaming import.
type Imported struct {
	Database    string  `json:"database"`
	Table       string  `json:"table"`
	MD5         string  `json:"md5_hex"`
	ElapsedTime float64 `json:"elapsed_time"`
	UniqueID    string  `json:"unique_id,omitempty"`
	// Rejected and RejectsJobID are sent only if the request asks for details.
	Rejected     int64 `json:"rejected,omitempty"`
	RejectsJobID int64 `json:"rejects_job_id,omitempty"`
}

// WithDetails is the query by which Sluice's commands ask for keys that other clients would refuse.
const WithDetails = "?details=true"

// AndCommit is the query that has a perform commit the session too, if all of it is valid.
const AndCommit = "?commit=true"

func wantsDetails(c echo.Context) bool { return c.QueryParam("details") == "true" }

func sessionName(c echo.Context) string { return httpio.PathText(c, "name") }

func sessionChanged(c echo.Context, jobID int64, err error) error {
	if err != nil {
		return err
	}
	return ok(c, BulkImportName{Name: sessionName(c), BulkImport: sessionName(c), JobID: jobID})
}

func moveSession(move func(context.Context, access.Actor, string) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, actor := httpio.Caller(c)
		return sessionChanged(c, 0, move(ctx, actor, sessionName(c)))
	}
}

func bulkImportOf(session bulk.Session) BulkImport {
	reply := BulkImport{Name: session.Name, Frozen: session.Frozen, Status: session.Status, Database: session.Database, Table: session.Table, Undone: session.Undone}
	jobID := session.PerformJobID
	if o := session.Outcome; o != nil {
		jobID, reply.ValidRecords, reply.ErrorRecords = o.JobID, &o.Counts.Loaded, &o.Counts.Rejected
		reply.ValidParts, reply.ErrorParts = &o.ValidParts, new(int64(len(o.ErrorParts)))
	}
	if jobID != 0 {
		reply.JobID = new(strconv.FormatInt(jobID, 10))
	}
	return reply
}

func (h *Imports) list(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	sessions, err := h.Bulk.List(ctx, actor)
	if err == nil && !wantsDetails(c) {
		sessions, err = h.Bulk.ForWaitingClient(actor, sessions...)
	}
	if err != nil {
		return err
	}
	list := BulkImportList{BulkImports: make([]BulkImport, len(sessions))}
	for i, session := range sessions {
		list.BulkImports[i] = bulkImportOf(session)
	}
	return ok(c, list)
}

func (h *Imports) show(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	session, err := h.Bulk.Get(ctx, actor, sessionName(c))
	if err == nil && !wantsDetails(c) {
		_, err = h.Bulk.ForWaitingClient(actor, session)
	}
	if err != nil {
		return err
	}
	return ok(c, bulkImportOf(session))
}

func (h *Imports) listParts(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	name := sessionName(c)
	parts, err := h.Bulk.Parts(ctx, actor, name)
	if err != nil {
		return err
	}
	reply := BulkImportParts{BulkImportName: BulkImportName{Name: name, BulkImport: name}, Parts: make([]string, len(parts))}
	for i, part := range parts {
		reply.Parts[i] = part.Name
	}
	return ok(c, reply)
}

func (h *Imports) create(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return sessionChanged(c, 0, h.Bulk.Create(ctx, actor, sessionName(c), c.Param("database"), c.Param("table")))
}

func importBody(c echo.Context) bulk.Body {
	return bulk.Body{Reader: c.Request().Body, Size: c.Request().ContentLength}
}

func (h *Imports) uploadPart(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return sessionChanged(c, 0, h.Bulk.Upload(ctx, actor, sessionName(c), httpio.PathText(c, "part"), importBody(c)))
}

func (h *Imports) deletePart(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return sessionChanged(c, 0, h.Bulk.DeletePart(ctx, actor, sessionName(c), httpio.PathText(c, "part")))
}

func (h *Imports) perform(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	perform := h.Bulk.Perform
	if c.QueryParam("commit") == "true" {
		perform = h.Bulk.PerformAndCommit
	}
	job, err := perform(ctx, actor, sessionName(c))
	return sessionChanged(c, job.ID, err)
}

func (h *Imports) commitFiles(c echo.Context, p *httpio.Params) error {
	ctx, actor := httpio.Caller(c)
	var originals bulk.Originals
	p.Decode("originals", &originals, "an object that lists the files")
	if err := p.Err(); err != nil {
		return err
	}
	job, err := h.Bulk.CommitOriginals(ctx, actor, sessionName(c), originals)
	return sessionChanged(c, job.ID, err)
}

func (h *Imports) commit(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	job, err := h.Bulk.Commit(ctx, actor, sessionName(c))
	// A client that asks for the job follows it by itself.
	if err != nil || wantsDetails(c) {
		return sessionChanged(c, job.ID, err)
	}
	return sessionChanged(c, 0, h.Bulk.AwaitCommit(ctx, job.ID))
}

func (h *Imports) stream(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	start := h.Clock.Now()
	chunk := bulk.Chunk{Database: c.Param("database"), Table: c.Param("table"), UniqueID: httpio.PathText(c, "unique_id"), Body: importBody(c)}
	receipt, err := h.Bulk.Stream(ctx, actor, chunk)
	if err != nil {
		return err
	}
	reply := Imported{Database: chunk.Database, Table: chunk.Table, MD5: receipt.MD5, ElapsedTime: h.Clock.Since(start).Seconds(), UniqueID: chunk.UniqueID}
	if wantsDetails(c) {
		reply.Rejected, reply.RejectsJobID = receipt.Counts.Rejected, receipt.RejectsJobID
	}
	return ok(c, reply)
}
