// Package interactive runs the statements of a connected tool, whose results it fetches page by page.
//
// A statement that only reads is no job, so a dashboard leaves nothing behind. It runs at its own
// speed into a spool, and so holds its snapshot no longer for a slow client than for a fast one.
// A statement that writes is an ordinary query job, which can be undone.
package interactive

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/fault"
	"sluice/jobs/query"
	"sluice/jobs/table"
	"sluice/jobs/team/access"
)

const (
	// Patience is how long a statement is kept after its client last asked about it.
	Patience = 2 * time.Minute
	// retryTime is how long the last page is kept, for a client whose connection broke while it came.
	retryTime = 10 * time.Second
	// MaxOpen bounds one person's statements that have not been read to their end.
	MaxOpen = 100
	// maxReading leaves half of the places for queries to jobs and the console.
	maxReading = 4
)

// ErrCancelled is the end of a statement that its client gave up.
var ErrCancelled = fault.New(fault.Invalid, "the statement was cancelled")

var errUnknown = fault.New(fault.NotFound,
	"there is no such statement; one is given up when no page of it is asked for in %.0f minutes", Patience.Minutes())

// Ticket names a statement. Clients show and log its ID. Its Token is a secret, which opens the result.
type Ticket struct{ ID, Token string }

// Service holds the statements that clients have started.
type Service struct {
	queries *query.Service
	tables  *table.Service
	clock   clockwork.Clock

	// reading has a token for each query that runs.
	reading chan struct{}
	// spooled counts the bytes of all spools.
	spooled atomic.Int64
	working sync.WaitGroup

	mu         sync.Mutex
	statements map[string]*statement
	stopped    bool
}

func New(queries *query.Service, tables *table.Service, clock clockwork.Clock) *Service {
	return &Service{
		queries: queries, tables: tables, clock: clock,
		reading: make(chan struct{}, maxReading), statements: map[string]*statement{},
	}
}

// Run waits for the server to stop, and then ends every statement.
func (s *Service) Run(ctx context.Context) {
	<-ctx.Done()
	s.mu.Lock()
	s.stopped = true
	for _, st := range s.statements {
		s.drop(st)
	}
	s.mu.Unlock()
	s.working.Wait()
}

// Start begins a statement for the holder of an API key. A mistake in the SQL comes with its pages.
func (s *Service) Start(ctx context.Context, actor access.Actor, key string, session Session, sql string) (Ticket, error) {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return Ticket{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return Ticket{}, fault.New(fault.Temporary, "the server is stopping")
	}
	if err := s.makeRoom(actor); err != nil {
		return Ticket{}, err
	}
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	st := &statement{
		ticket: Ticket{ID: strings.ToLower(rand.Text()), Token: rand.Text()}, key: key, userID: actor.UserID, cancel: cancel,
		spool: spool{folder: s.queries.Dir.Temp(), total: &s.spooled}, changed: make(chan struct{}),
	}
	st.expiry = s.clock.AfterFunc(Patience, func() { s.forget(st) })
	s.statements[st.ticket.ID] = st
	e := &execution{Service: s, statement: st, actor: actor, session: session}
	s.working.Go(func() {
		// No request is around this goroutine to catch a panic.
		defer func() {
			if caught := recover(); caught != nil {
				st.end(Outcome{}, fmt.Errorf("panic: %v\n%s", caught, debug.Stack()))
			}
		}()
		st.end(e.run(ctx, sql))
	})
	return st.ticket, nil
}

// Resume notes that a statement's client is still there, and returns the API key that began it.
func (s *Service) Resume(ticket Ticket) (key string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := s.statements[ticket.ID]
	if st == nil || subtle.ConstantTimeCompare([]byte(ticket.Token), []byte(st.ticket.Token)) == 0 {
		return "", errUnknown
	}
	if !st.delivered {
		st.expiry.Reset(Patience)
	}
	return st.key, nil
}

// makeRoom gives up a person's delivered statements if they have too many. The caller holds mu.
func (s *Service) makeRoom(actor access.Actor) error {
	var delivered []*statement
	open := 0
	for _, st := range s.statements {
		switch {
		case st.userID != actor.UserID:
		case st.delivered:
			delivered = append(delivered, st)
		default:
			open++
		}
	}
	if len(delivered) >= MaxOpen {
		for _, st := range delivered {
			s.drop(st)
		}
	}
	if open >= MaxOpen {
		return fault.New(fault.Conflict, "%s has %d statements whose results are unread; read or cancel some", actor.Email, open)
	}
	return nil
}

// Page returns a statement's page of a number, counted from 0. It waits for it until ctx ends, and then
// returns one that is not Ready. A page can be asked for again, and is then the same.
func (s *Service) Page(ctx context.Context, actor access.Actor, id string, number int) (Page, error) {
	st, err := s.find(actor, id)
	if err != nil {
		return Page{}, err
	}
	page, err := st.await(ctx, actor, number)
	if page.Last {
		s.mu.Lock()
		defer s.mu.Unlock()
		st.delivered = true
		st.expiry.Reset(retryTime)
	}
	return page, err
}

// Cancel stops a statement and frees its result.
func (s *Service) Cancel(actor access.Actor, id string) {
	if st, err := s.find(actor, id); err == nil {
		st.close()
		s.mu.Lock()
		defer s.mu.Unlock()
		// Another thread of the client may still ask for a page, and is then told why there is none.
		st.delivered = true
		st.expiry.Reset(retryTime)
	}
}

func (s *Service) find(actor access.Actor, id string) (*statement, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := s.statements[id]
	if st == nil || st.userID != actor.UserID {
		return nil, errUnknown
	}
	return st, nil
}

func (s *Service) forget(st *statement) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop(st)
}

// drop needs mu.
func (s *Service) drop(st *statement) {
	delete(s.statements, st.ticket.ID)
	st.expiry.Stop()
	st.close()
}
