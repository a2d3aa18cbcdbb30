package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/cmd/client"
	batch "sluice/connectors/batch/fake"
	"sluice/connectors/option"
	"sluice/db/record"
	"sluice/handlers/tdapi"
)

const day = 24 * time.Hour

// ticketList is an API that lists all of its tickets, whatever it is asked.
type ticketList struct {
	mu      sync.Mutex
	tickets []string
}

func (l *ticketList) set(id int, status string, at time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ticket := fmt.Sprintf(`{"id":%d,"status":%q,"at":%d}`, id, status, at.Unix())
	if id > len(l.tickets) {
		l.tickets = append(l.tickets, "")
	}
	l.tickets[id-1] = ticket
}

func (l *ticketList) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = fmt.Fprintf(w, "[%s]", strings.Join(l.tickets, ","))
}

func (s *sluice) tickets(list *ticketList) option.Values {
	return s.serve(list, option.Values{"type": "http", "content": "api", "path": "/tickets", "incremental": "true", "time_field": "at"})
}

func TestARecordLaterThanTheLookbackArrivesOnceAtTheCatchUp(t *testing.T) {
	// Each case returns its source, and a way to add a record.
	for column, start := range map[string]func(*sluice) (option.Values, func(id int, at time.Time)){
		"custom_id": func(s *sluice) (option.Values, func(int, time.Time)) {
			service := batch.New(s.clock.Now)
			return s.batchEvents(service), func(id int, at time.Time) { service.AddEvents(click(fmt.Sprint(id), at)) }
		},
		"id": func(s *sluice) (option.Values, func(int, time.Time)) {
			list := &ticketList{}
			return s.tickets(list).With(option.Values{"key": "id"}), func(id int, at time.Time) { list.set(id, "open", at) }
		},
	} {
		s := open(t)
		in, add := start(s)
		began := s.clock.Now()
		add(1, began.Add(-time.Hour))
		s.save(in, client.Params{"mode": "append"})
		for range 3 {
			s.succeeded(s.run())
			s.succeeded(s.run())
			s.clock.Advance(5 * day)
		}
		add(2, began.Add(time.Hour))
		add(3, s.clock.Now().Add(-time.Hour))
		for _, read := range []int64{3, 1} {
			if job := s.succeeded(s.run()); job.Counts.Read != read {
				t.Errorf("by %s, a run counts %+v and should have read %d", column, job.Counts, read)
			}
			s.expectRows("SELECT "+column+" FROM it ORDER BY 1", "1", "2", "3")
		}
	}
}

func TestACatchUpStaysAheadOfACursorThatWasSet(t *testing.T) {
	s, list := open(t), &ticketList{}
	list.set(1, "open", s.clock.Now().Add(-10*day))
	list.set(2, "open", s.clock.Now().Add(-time.Hour))
	s.save(s.tickets(list).With(option.Values{"key": "id"}), nil)
	copied := record.Cursor{record.CursorPosition: "2027-01-31T12:00:00Z", record.CursorOverlap: "2027-01-01T00:00:00Z", record.CursorCatchUp: "2027-02-01T00:00:00Z"}
	s.must(s.update(client.Params{"config_diff": client.Params{"in": copied}}))
	for range 2 {
		s.succeeded(s.run())
		s.clock.Advance(2 * day)
	}
	s.expectRows("SELECT id FROM it", "2")
}

func TestAnEditedRecordWithoutAKeyStopsTheRun(t *testing.T) {
	s, list := open(t), &ticketList{}
	at := s.clock.Now().Add(-time.Hour)
	list.set(1, "open", at.Add(-10*day))
	s.save(s.tickets(list), nil)
	for id := 2; id <= 3; id++ {
		list.set(id, "open", at)
		s.succeeded(s.run())
	}
	list.set(2, "closed", at)
	s.stopped(s.run(), "1 row may be in it already")
	s.expectRows("SELECT id FROM it ORDER BY 1", "1", "2", "3")
}

func TestReadingFromTheStartBringsBackNoExpiredRow(t *testing.T) {
	s, list := open(t), &ticketList{}
	list.set(1, "open", s.clock.Now().Add(-10*day))
	list.set(2, "open", s.clock.Now().Add(-time.Hour))
	s.save(s.tickets(list).With(option.Values{"key": "id"}), nil)
	s.succeeded(s.run())
	_, err := client.Post[tdapi.Connector](t.Context(), s.Client, "/v3/table/update/db/it", client.Params{"expire_days": 5})
	s.must(err)
	s.must(s.update(client.Params{"config_diff": client.Params{}}))
	if job := s.succeeded(s.run()); job.Counts.Read != 2 {
		t.Errorf("the run counts %+v", job.Counts)
	}
	s.expectRows("SELECT id FROM it", "2")
}
