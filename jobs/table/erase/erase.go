// Package erase removes a person from the tables and from the places where Sluice keeps
// copies of them, says what is left, and keeps them out of later loads.
package erase

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/db/person"
	"sluice/db/record"
	"sluice/db/secret"
	"sluice/db/storage"
	"sluice/db/storage/value"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

// maxIdentifiers is how many one order can have.
const maxIdentifiers = 1000

type Service struct {
	Catalog *catalog.Catalog
	Storage *storage.Storage
	Box     *secret.Box
	Dir     datadir.Dir
	Clock   clockwork.Clock
	// Settle rebuilds the derived tables, and ForgetProfiles drops what is remembered of a database's values.
	Settle         func(context.Context) ([]catalog.Job, error)
	ForgetProfiles func(database string)

	// erasing lets one erasure run at a time.
	erasing sync.Mutex
	cache   listCache
}

// Order names a person, and says what becomes of their rows.
type Order struct {
	Identifiers []person.Identifier
	// Redact keeps the rows, and blanks the columns that hold an identifier and those in Blank.
	Redact bool
	Blank  []string
}

// Report says where a person was found.
type Report struct {
	// Request is the id under which an erasure is kept. A search has none.
	Request     int64    `json:"request,omitempty"`
	Identifiers []string `json:"identifiers"`
	Redact      bool     `json:"redact"`
	Blank       []string `json:"blank,omitempty"`
	// Tables are those that have the person. The next three fields sum them up.
	Tables   []storage.Sighting `json:"tables"`
	Rows     int64              `json:"rows"`
	KeptRows int64              `json:"kept_rows"`
	EndsUndo bool               `json:"ends_undo"`
	Rejects  int                `json:"rejects"`
	Results  int                `json:"results"`
	// Texts counts the past queries, log lines and errors that quote an identifier.
	Texts int `json:"texts"`
	// Elsewhere lists what holds the person or may do so, and is left alone.
	Elsewhere []string `json:"elsewhere"`
}

// Find says what Erase would remove, and changes nothing.
func (s *Service) Find(ctx context.Context, actor access.Actor, order Order) (Report, error) {
	r, err := s.search(ctx, actor, order)
	if err != nil {
		return Report{}, err
	}
	found, err := r.findCopies(ctx)
	if err != nil {
		return Report{}, err
	}
	return r.report(ctx, found)
}

// Erase removes a person for good. If it fails or is cut short, the same order finishes the work.
func (s *Service) Erase(ctx context.Context, actor access.Actor, order Order) (Report, error) {
	s.erasing.Lock()
	defer s.erasing.Unlock()
	r, err := s.search(ctx, actor, order)
	if err != nil {
		return Report{}, err
	}
	// Once begun it runs to the end, even if whoever asked leaves.
	ctx = context.WithoutCancel(ctx)
	// From here on no load brings the person, and one that is under way ends before its database is searched again.
	if err := r.record(ctx); err != nil {
		return Report{}, err
	}
	audit.Note(ctx, "request", r.request.ID)
	failed := r.eraseRows(ctx)
	found, err := r.findCopies(ctx)
	if err != nil {
		return Report{}, err
	}
	if err := r.removeCopies(ctx, found); err != nil {
		return Report{}, err
	}
	// A rebuild that fails is listed with what is left.
	_, unsettled := s.Settle(ctx)
	if err := errors.Join(failed, unsettled, r.scrub(ctx)); err != nil {
		return Report{}, fault.New(fault.Temporary, "The erasure is not complete; erase again to finish. %w", err)
	}
	r.request.FinishedAt = s.Clock.Now()
	if err := s.Catalog.NoteErasure(ctx, r.request); err != nil {
		return Report{}, err
	}
	return r.report(ctx, found)
}

// search checks an order, and finds its rows.
func (s *Service) search(ctx context.Context, actor access.Actor, order Order) (*run, error) {
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return nil, err
	}
	order, err := s.tidy(ctx, actor, order)
	if err != nil {
		return nil, err
	}
	r := &run{Service: s, order: order, closed: actor.Closed}
	if err := r.prepareRequest(ctx, actor); err != nil {
		return nil, err
	}
	r.list = person.NewList(r.request.Rules)
	if r.sightings, err = r.searchTables(ctx, r.list); err != nil {
		return nil, err
	}
	return r, r.checkNames()
}

func (s *Service) tidy(ctx context.Context, actor access.Actor, given Order) (Order, error) {
	if len(given.Identifiers) == 0 || len(given.Identifiers) > maxIdentifiers {
		return Order{}, fault.New(fault.Invalid, "Name the person with 1 to %d identifiers, such as an email address", maxIdentifiers)
	}
	order := Order{Redact: given.Redact || len(given.Blank) > 0}
	for _, identifier := range given.Identifiers {
		if err := identifier.Check(); err != nil {
			return Order{}, err
		}
		identifier, err := s.asStored(ctx, actor, identifier)
		if err != nil {
			return Order{}, err
		}
		if !slices.Contains(order.Identifiers, identifier) {
			order.Identifiers = append(order.Identifiers, identifier)
		}
	}
	for _, column := range given.Blank {
		order.Blank = append(order.Blank, strings.ToLower(strings.TrimSpace(column)))
	}
	slices.Sort(order.Blank)
	order.Blank = slices.Compact(order.Blank)
	if slices.Contains(order.Blank, record.TimeColumn) {
		return Order{}, fault.New(fault.Invalid, "Every row needs its time, so that column cannot be blanked")
	}
	return order, nil
}

// asStored spells an identifier of one table as its column does.
func (s *Service) asStored(ctx context.Context, actor access.Actor, identifier person.Identifier) (person.Identifier, error) {
	if identifier.Database == "" {
		return identifier, nil
	}
	if err := actor.May(access.Write, access.Database(identifier.Database)); err != nil {
		return identifier, err
	}
	db, err := s.Storage.Database(ctx, identifier.Database)
	if err != nil {
		return identifier, err
	}
	table, err := db.Table(ctx, identifier.Table)
	if fault.KindOf(err) == fault.NotFound {
		return identifier, nil // It may be a deleted one.
	}
	if err != nil {
		return identifier, err
	}
	if table.IsView() {
		return identifier, fault.New(fault.Conflict, "'%s.%s' is a view, which holds no rows of its own. Use the tables that it reads", db.Name(), table.Name)
	}
	i := slices.IndexFunc(table.Columns, func(column record.Column) bool { return column.Name == identifier.Column })
	if i < 0 || slices.Contains([]record.Type{record.Untyped, record.String, record.JSON}, table.Columns[i].Type) {
		return identifier, nil
	}
	stored, err := value.Operand(table.Columns[i], identifier.Value, table.Timezone)
	identifier.Value = strings.TrimSuffix(stored.Text, ".0")
	return identifier, err
}

// checkNames refuses a table or a column that is nowhere, since it is most likely mistyped.
func (r *run) checkNames() error {
	columnsIn := func(scope person.Scope) (columns []string) {
		for _, sighting := range r.sightings {
			if covers(scope, sighting) {
				columns = append(columns, sighting.AllColumns...)
			}
		}
		return columns
	}
	for _, identifier := range r.order.Identifiers {
		columns := columnsIn(identifier.Scope)
		switch column := identifier.Column; {
		case identifier.Table != "" && len(columns) == 0:
			return fault.New(fault.NotFound, "Table '%s' does not exist", strings.TrimLeft(identifier.Database+"."+identifier.Table, "."))
		case column == "" || slices.Contains(columns, column):
		case identifier.Table != "":
			return fault.New(fault.Invalid, "Table '%s' has no column %q%s", identifier.Table, column, fault.Suggest(column, columns))
		case len(r.found()) == 0 && len(r.order.Identifiers) == 1:
			return fault.New(fault.Invalid, "No table has a column %q%s", column, fault.Suggest(column, columns))
		}
	}
	columns := columnsIn(person.Scope{})
	for _, column := range r.order.Blank {
		if !slices.Contains(columns, column) {
			return fault.New(fault.Invalid, "No table has a column %q to blank%s", column, fault.Suggest(column, columns))
		}
	}
	return nil
}

func (r *run) report(ctx context.Context, found copies) (Report, error) {
	report := Report{
		Redact: r.order.Redact, Blank: r.order.Blank, Tables: r.found(),
		Rejects: len(found.rejects), Results: len(found.results), Texts: len(found.edits),
	}
	if r.recorded {
		report.Request = r.request.ID
	}
	for _, identifier := range r.order.Identifiers {
		report.Identifiers = append(report.Identifiers, identifier.String())
	}
	for _, table := range report.Tables {
		report.Rows += table.Rows
		report.KeptRows += table.KeptRows
		report.EndsUndo = report.EndsUndo || table.EndsUndo
	}
	var err error
	report.Elsewhere, err = r.whatIsLeft(ctx, found)
	return report, err
}
