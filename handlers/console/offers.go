package console

import (
	"net/http"
	"regexp"
	"strings"

	"sluice/jobs/team/access"
)

// These only keep pages from offering what would be refused; jobs refuses the deeds themselves.
var (
	forAdmins = regexp.MustCompile(`^(GET|POST) (/team(/.*)?|/settings/(alerts|retention|warehouses|backups)(/.*)?|/databases/-/undo)$`)
	// forEveryone are the forms that change no data, and forEditors the pages that are only a form that does.
	forEveryone = regexp.MustCompile(`^POST (/logout|/settings|/settings/keys/.*|/settings/password|/jobs/\d+/(cancel|again)|/queries/\w+(/run)?)$`)
	forEditors  = regexp.MustCompile(`^GET (/(catalog|authentications|wizard)(/.*)?|/sources/\d+/(backfill|upload)|/jobs/\d+/undo|` +
		`/databases/\w+/(-/(settings|undo/.*)|\w+/(settings|erase|column)))$`)
)

// mayOpen refuses a page that would be empty without its form.
func mayOpen(actor access.Actor, request *http.Request) error {
	if forEditors.MatchString(request.Method + " " + request.URL.Path) {
		return actor.May(access.Write, access.Object{})
	}
	return nil
}

// offers returns what kit.Frame asks about each link, button and form.
func offers(actor access.Actor) func(method, address string) bool {
	return func(method, address string) bool {
		path, _, _ := strings.Cut(address, "?")
		switch call := method + " " + path; {
		case forAdmins.MatchString(call):
			return actor.Can(access.Administer, access.Object{})
		case forEditors.MatchString(call), method == http.MethodPost && !forEveryone.MatchString(call):
			return actor.Can(access.Write, access.Object{})
		default:
			return true
		}
	}
}
