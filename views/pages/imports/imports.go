// Package imports has the pages of bulk import sessions.
package imports

import (
	"net/url"
	"regexp"
	"strings"
	"time"

	"sluice/db/record"
	"sluice/views/kit"
	"sluice/views/pages"
)

// Session is a bulk import as it stands.
type Session struct {
	Name, Database, Table string
	// Status is one of stages.
	Status string
	Frozen bool
	// Undone says that a committed session's rows have been taken back.
	Undone    bool
	CreatedAt time.Time
	// Counts is nil until a perform has succeeded.
	Counts     *record.Counts
	ErrorParts int64
	MayChange  bool
	// TableGone says that its table was deleted or renamed before the commit.
	TableGone bool
}

// Detail is a session with all that its own page shows.
type Detail struct {
	Session
	Parts []Part
	// JobID is its newest job, and Failure why that failed.
	JobID       int64
	Failure     string
	Doing       string
	Done, Total int64
	// Rejects are the first error records, all of which RejectsJobID keeps.
	Rejects      []record.Reject
	RejectsJobID int64
	NewParts     NewParts
}

// NewSession is the form that opens a session.
type NewSession struct {
	Name, Database, Table string
	Errors                kit.Errors
}

// UploadsField sends the ids of the files that were dropped.
const UploadsField = "uploads"

// NewParts is the form that adds files to a session.
type NewParts struct {
	UploadPath string
	Uploaded   []kit.Upload
	Error      string
}

// Part is one upload. Problem says why it cannot be read.
type Part struct {
	Name, Problem string
	Size          int64
	UploadedAt    time.Time
}

// Pile is one day's invalid rows of the streaming imports into a table.
type Pile struct {
	JobID, Rows     int64
	Database, Table string
	Since           time.Time
}

type stage struct {
	step int
	tone kit.Tone
	next string
}

var stages = map[string]stage{
	"uploading":  {0, kit.Neutral, "Upload parts, then perform"},
	"performing": {1, kit.Info, "Wait for the check"},
	"ready":      {2, kit.Warning, "Commit"},
	"committing": {2, kit.Info, "Wait for the commit"},
	"committed":  {3, kit.Success, "Delete the session"},
}

// Path is a session's page.
func Path(name string) string { return "/imports/" + url.PathEscape(name) }

func (s Session) target() string { return s.Database + "." + s.Table }
func (s Session) busy() bool     { return s.Status == "performing" || s.Status == "committing" }
func (s Session) open() bool     { return s.Status == "uploading" && !s.Frozen }

func (s Session) nextStep() string {
	switch {
	case s.TableGone:
		return "Its table is gone"
	case s.Status == "uploading" && s.Frozen:
		return "Perform"
	case s.Status == "ready" && s.Counts.Rejected+s.ErrorParts > 0:
		return "Review the errors, then commit"
	}
	return stages[s.Status].next
}

var plainWord = regexp.MustCompile(`^\w[\w.-]*$`)

// uploadCommand quotes the name, so that pasting it runs nothing else.
func (s Session) uploadCommand() string {
	name := s.Name
	if !plainWord.MatchString(name) {
		name = "-- '" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return "import:upload " + name + " data.csv"
}

func (s Session) action(label, verb string) kit.Action {
	return kit.Action{Label: label, Post: Path(s.Name) + "/" + verb}
}

// actions returns the next step, and the other moves that the status allows.
func (d Detail) actions() (main, more []kit.Action) {
	perform, commit, remove := d.action("Perform", "perform"), d.action("Commit", "commit"), d.action("Delete Session", "delete")
	perform.Look, perform.Icon, perform.Disabled = kit.Primary, kit.IconPlay, len(d.Parts) == 0
	commit.Look, commit.Icon = kit.Primary, kit.IconCheck
	remove.Look, remove.Icon = kit.Danger, kit.IconTrash
	remove.Confirm = kit.Confirm{Question: "Delete " + d.Name + "?", Loss: "Its uploaded parts go with it. None of their rows is in " + d.target() + "."}
	unfreeze := d.action("Unfreeze", "unfreeze")
	switch {
	case d.Status == "committed":
		remove.Confirm.Loss = "Only the session goes. Its rows stay in " + d.target() + "."
		main, more = []kit.Action{{Label: "View Table", Icon: kit.IconTable, Look: kit.Primary, Href: pages.TablePath(d.Database, d.Table)}}, []kit.Action{remove}
		if !d.MayChange {
			more = nil
		}
	case !d.MayChange || d.Status == "committing":
	case d.Status == "performing" || d.TableGone:
		more = []kit.Action{remove}
	case d.Status == "ready":
		commit.Disabled = d.Counts.Loaded == 0
		main, more = []kit.Action{unfreeze, commit}, []kit.Action{d.action("Perform Again", "perform"), remove}
	case d.Frozen:
		main, more = []kit.Action{unfreeze, perform}, []kit.Action{remove}
	default:
		main, more = []kit.Action{d.action("Freeze", "freeze"), perform}, []kit.Action{remove}
	}
	return main, more
}

func (d Detail) page() kit.Page {
	page := kit.Page{Title: d.Name, Summary: "Into " + d.target(), Crumbs: []kit.Link{pages.Hub, {Label: "Bulk Imports", Href: "/imports"}}, Badge: badges(d.Session)}
	page.Actions, page.More = d.actions()
	return page
}

func (d Detail) stats() []kit.Stat {
	var size int64
	for _, part := range d.Parts {
		size += part.Size
	}
	errors := func(label string, n int64) kit.Stat {
		stat := kit.Stat{Label: label, Value: kit.Count(n)}
		if n > 0 {
			stat.Tone = kit.Warning
		}
		return stat
	}
	return []kit.Stat{
		{Label: "Valid records", Value: kit.Count(d.Counts.Loaded)}, errors("Error records", d.Counts.Rejected),
		{Label: "Parts", Value: kit.Count(int64(len(d.Parts))), Note: kit.Bytes(size)}, errors("Error parts", d.ErrorParts),
	}
}

func (d Detail) deletePart(part Part) kit.Action {
	action := d.action("Delete Part", "delete_part")
	action.Fields, action.Look, action.Icon = url.Values{"part": {part.Name}}, kit.Danger, kit.IconTrash
	action.Confirm = kit.Confirm{Question: "Delete " + part.Name + "?", Loss: "Its rows will not be imported unless it is uploaded again."}
	return action
}
