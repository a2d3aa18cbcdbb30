package pages

import (
	"fmt"
	"net/url"

	"sluice/views/kit"
)

// The pages that other areas link to.

func JobPath(id int64) string    { return fmt.Sprint("/jobs/", id) }
func SourcePath(id int64) string { return fmt.Sprint("/sources/", id) }

func JobLink(id int64) kit.Link { return kit.Link{Label: fmt.Sprint("Job ", id), Href: JobPath(id)} }

func DatabasePath(database string) string { return "/databases/" + url.PathEscape(database) }
func TablePath(database, table string) string {
	return DatabasePath(database) + "/" + url.PathEscape(table)
}
