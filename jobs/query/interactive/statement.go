package interactive

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/jonboulle/clockwork"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sql/plan"
	"sluice/db/sql/types"
	"sluice/db/storage/sandbox"
	"sluice/jobs/export/encode"
	"sluice/jobs/team/access"
)

// Page is a part of a statement's result.
type Page struct {
	// Ready is false if the page has yet to be made, and the rest is then unset.
	Ready bool
	// Columns have no type that values decide, except inside an array, a map or a row.
	Columns []plan.Column
	// Last is set on the final page, which has the Outcome, or a Failure and no rows.
	Last    bool
	Outcome Outcome
	Failure error

	packed []byte
}

func (p Page) HasRows() bool { return len(p.packed) > 0 }

// Each passes the page's rows to a writer, in the forms that sandbox gives them.
func (p Page) Each(write encode.Writer) error {
	arrays := encode.NewArrays(bytes.NewReader(p.packed), make([]record.Column, len(p.Columns)))
	var batch record.Batch
	for {
		if err := arrays.Fill(&batch, math.MaxInt); err != nil || batch.Len() == 0 {
			return err
		}
		if err := write(&batch); err != nil {
			return err
		}
	}
}

// statement is where the goroutine that runs one meets the requests for its pages.
type statement struct {
	ticket Ticket
	key    string
	userID int64
	cancel context.CancelCauseFunc
	expiry clockwork.Timer
	// delivered says that the client needs no more of it. The Service's lock guards it.
	delivered bool

	mu sync.Mutex
	// changed is closed and replaced whenever a page may have become ready.
	changed   chan struct{}
	columns   []plan.Column
	databases []string
	spool     spool
	ended     bool
	outcome   Outcome
	failure   error
}

func (st *statement) update(change func()) {
	st.mu.Lock()
	defer st.mu.Unlock()
	change()
	close(st.changed)
	st.changed = make(chan struct{})
}

func (st *statement) noteDatabase(name string) {
	st.update(func() { st.databases = append(st.databases, name) })
}

func (st *statement) setColumns(columns []plan.Column) {
	st.update(func() { st.columns = numbered(columns) })
}

// numbered calls an unnamed column _col0 and so on, as Trino does.
func numbered(columns []plan.Column) []plan.Column {
	columns = slices.Clone(columns)
	for i, column := range columns {
		if column.Unnamed {
			columns[i].Name = fmt.Sprint("_col", i)
		}
	}
	return columns
}

// settleColumns gives their types to the columns whose values have decided them.
func (st *statement) settleColumns(found []record.Column) {
	st.update(func() {
		st.columns = slices.Clone(st.columns)
		for i, column := range st.columns {
			if !undecided(column) {
				continue
			}
			st.columns[i].Type = types.Of(types.Varchar)
			if found[i].Type != record.Untyped {
				st.columns[i].Type = types.OfColumn(record.Column{Type: found[i].Type}, "")
			}
		}
	})
}

func undecided(column plan.Column) bool { return column.Type.Stored() == record.Untyped }

func (st *statement) addRows(packed []byte) (err error) {
	st.update(func() {
		err = st.failure
		if err == nil {
			err = st.spool.add(packed)
		}
	})
	return err
}

func (st *statement) end(outcome Outcome, failure error) {
	st.update(func() {
		if st.ended {
			return
		}
		st.ended, st.outcome, st.failure = true, outcome, failure
		if failure != nil {
			st.spool.close()
		}
	})
	st.cancel(nil)
}

func (st *statement) close() {
	st.cancel(ErrCancelled)
	st.update(func() {
		st.ended, st.failure = true, ErrCancelled
		st.spool.close()
	})
}

func (st *statement) await(ctx context.Context, actor access.Actor, number int) (Page, error) {
	for {
		st.mu.Lock()
		page, err := st.page(actor, number)
		changed := st.changed
		st.mu.Unlock()
		if page.Ready || err != nil {
			return page, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return Page{}, nil
		}
	}
}

// page needs mu.
func (st *statement) page(actor access.Actor, number int) (Page, error) {
	if st.failure != nil {
		return Page{Ready: true, Last: true, Failure: st.failure}, nil //nolint:nilerr // the page carries the failure
	}
	// The person may have lost access since the statement began.
	for _, database := range st.databases {
		if err := actor.May(access.Read, access.Database(database)); err != nil {
			return Page{}, err
		}
	}
	full := st.spool.fullPages()
	switch {
	case number < 0 || number > full:
		return Page{}, fault.New(fault.NotFound, "the statement has no page %d", number)
	case !st.ended && (number == full || slices.ContainsFunc(st.columns, undecided)):
		return Page{}, nil
	}
	packed, err := st.spool.page(number)
	page := Page{Ready: true, Columns: st.columns, packed: packed}
	if number == full {
		page.Last, page.Outcome = true, st.outcome
	}
	return page, err
}

// read runs a query into the statement's spool.
func (e *execution) read(ctx context.Context, q sandbox.Query) error {
	select {
	case e.reading <- struct{}{}:
		defer func() { <-e.reading }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	var packed bytes.Buffer
	pack := encode.MessagePackArrays(&packed)
	q.Starting = e.setColumns
	found, err := e.queries.Storage.Query(ctx, q, func(batch *record.Batch) error {
		packed.Reset()
		if err := pack(batch); err != nil {
			return err
		}
		return e.addRows(packed.Bytes())
	})
	if err == nil {
		e.settleColumns(found)
	}
	return err
}
