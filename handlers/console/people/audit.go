package people

import (
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/export/encode"
	"sluice/jobs/team/audit"
	"sluice/views/kit"
	view "sluice/views/pages/people"
)

const auditPageSize = 50

func auditFilter(c echo.Context) catalog.AuditFilter {
	return catalog.AuditFilter{Words: strings.Fields(c.QueryParam("q")), Kind: catalog.AuditKind(c.QueryParam("kind"))}
}

func (h *Handlers) showAudit(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	filter, paging := auditFilter(c), kit.Paging{Address: c.Request().URL, Size: auditPageSize}
	filter.Before, filter.Limit = paging.AfterID(), auditPageSize+1
	found, err := h.Audit.Search(ctx, actor, filter)
	if err != nil {
		return err
	}
	page := view.Audit{Search: c.QueryParam("q"), Kind: string(filter.Kind)}
	found, page.Pager = kit.Cut(paging, found, 0, func(e catalog.AuditEntry) string { return strconv.FormatInt(e.ID, 10) })
	for _, e := range found {
		page.Entries = append(page.Entries, view.Entry{At: e.At, Who: e.Who, Via: e.Via, Client: e.Client, Sentence: audit.Sentence(e), Outcome: string(e.Outcome)})
	}
	return respond.Page(c, view.AuditPage(page))
}

func (h *Handlers) exportAudit(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	respond.Download(c, "audit.csv", "text/csv; charset=utf-8")
	return h.Audit.Export(ctx, actor, auditFilter(c), encode.ForSpreadsheets(encode.Delimited(c.Response(), ',')))
}
