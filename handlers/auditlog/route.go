package auditlog

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/team/audit"
	"sluice/views/pages/wizard"
)

// route is a request's method and the pattern of its path.
type route struct {
	method, path string
	// words are the fixed parts of the path, which say what it does.
	words []string
}

func routeOf(c echo.Context) route {
	words := slices.DeleteFunc(strings.Split(c.Path(), "/"), func(part string) bool {
		return part == "" || part == "-" || part == "*" || part == "v3" || part == "api" || part[0] == ':'
	})
	return route{method: c.Request().Method, path: c.Path(), words: words}
}

const wizardStep = "POST /wizard/:draft/:step"

var logins = map[string]string{
	"POST /login": "sign in", "GET /login/sso/callback": "sign in with single sign-on", "POST /logout": "sign out",
	"POST /setup": "set up", "POST /join": "accept a link",
}

// actions words the routes whose paths do not say what they do.
var actions = map[string]string{
	"POST /settings": "keys create", "POST /api/keys": "keys create", "POST /team": "people invite", "POST /api/users": "people invite",
	"POST /databases": "databases create", "POST /databases/:db": "tables create", "POST /databases/-/undo": "settings undo days",
	"POST /wizard": "sources draft", wizardStep: "sources save", "POST /v3/job/issue/:engine/:database": "query",
	"POST /api/queries": "query", "POST /queries/:id": "query", "POST /api/loads": "loads start", "POST /api/previews": "preview",
	"POST /api/dry-runs": "preview", "POST /v3/bulk_loads": "sources create", "PUT /v3/bulk_loads/:name": "sources save",
	"DELETE /v3/bulk_loads/:name": "sources delete", "POST /v3/bulk_loads/:name/jobs": "sources run",
}

func (r route) String() string { return r.method + " " + r.path }

func (r route) has(words ...string) bool { return mentions(r.words, words...) }

func mentions(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

func (r route) isAPI() bool {
	return strings.HasPrefix(r.path, "/v3/") || strings.HasPrefix(r.path, "/api/")
}

// isQuiet holds for what a page sends as someone types, and for an address that leads nowhere.
func (r route) isQuiet() bool { return r.has("keep", "check") || strings.HasSuffix(r.path, "*") }

// isRoutine holds for what a log shipper or a bulk import sends over and over.
func (r route) isRoutine() bool { return r.has("msgpack.gz", "upload_part") }

func (r route) carriesData() bool { return r.isRoutine() || r.has("uploads") }

func (r route) action() string {
	verb := map[string]string{http.MethodPut: " save", http.MethodDelete: " delete"}[r.method]
	if r.isRoutine() {
		return strings.Join(r.words[:2], " ")
	} else if r.method == http.MethodPost && len(r.words) == 1 {
		verb = " save"
	}
	return cmp.Or(logins[r.String()], actions[r.String()], strings.Join(r.words, " ")+verb)
}

// kind sorts a request that has been answered. It is "" for one that only looked at a page.
func (r route) kind(c echo.Context) catalog.AuditKind {
	reads := r.method == http.MethodGet || r.method == http.MethodHead
	words, pressed := strings.Fields(r.action()), c.Request().PostForm.Get(wizard.ButtonField)
	switch {
	case logins[r.String()] != "":
		return catalog.AuditLogin
	case c.Response().Header().Get(echo.HeaderContentDisposition) != "",
		r.has("export", "backup") && reads, r.isAPI() && r.has("result", "tail", "rejects", "error_records"):
		return catalog.AuditExport
	case reads:
		return ""
	case r.String() == wizardStep && ((pressed != wizard.Save && pressed != wizard.SaveAndRun) || strings.HasPrefix(respond.Destination(c), "/wizard/")):
		return ""
	case mentions(words, "settings", "delete", "cancel"):
		return catalog.AuditChange
	case mentions(words, "undo", "restore"):
		return catalog.AuditUndo
	case mentions(words, "query", "queries"):
		return catalog.AuditQuery
	case r.isRoutine(), mentions(words, "run", "again", "rerun", "start", "backfill", "upload", "loads", "bulkload", "perform", "commit", "preview", "guess"):
		return catalog.AuditRun
	default:
		return catalog.AuditChange
	}
}

// subjects lists what the path names, with the name of anything that it gives by id.
func (r route) subjects(c echo.Context, log *audit.Service) (named []string) {
	parts := strings.Split(r.path, "/")
	for i, part := range parts {
		parameter, is := strings.CutPrefix(part, ":")
		if !is || slices.Contains([]string{"unique_id", "part", "draft", "step"}, parameter) {
			continue
		}
		named = append(named, httpio.PathText(c, parameter))
		if parameter == "id" && r.method == http.MethodPost {
			if name := log.Name(c.Request().Context(), parts[i-1], c.Param(parameter)); name != "" {
				named = append(named, "("+name+")")
			}
		}
	}
	return named
}
