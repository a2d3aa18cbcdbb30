package web_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice/cmd/client"
	batch "sluice/connectors/batch/fake"
	"sluice/connectors/option"
	shopify "sluice/connectors/shopify/fake"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/handlers/api"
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

func (l *ticketList) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return "[" + strings.Join(l.tickets, ",") + "]"
}

func (l *ticketList) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, l.String())
}

func (s *sluice) tickets(list http.Handler) option.Values {
	return s.serve(list, option.Values{"type": "http", "content": "api", "path": "/tickets", "incremental": "true", "time_field": "at"})
}

func TestARecordLaterThanTheLookbackArrivesOnceAtTheCatchUp(t *testing.T) {
	// Each case returns its source, and a way to add a record.
	for column, start := range map[string]func(*sluice) (option.Values, func(id int, at time.Time)){
		"custom_id": func(s *sluice) (option.Values, func(int, time.Time)) {
			service := batch.New(s.clock.Now)
			return s.batchEvents(service), func(id int, at time.Time) { service.AddEvents(click(fmt.Sprint(id), at)) }
		},
		"id AS keyless": func(s *sluice) (option.Values, func(int, time.Time)) {
			list := &ticketList{}
			return s.tickets(list), func(id int, at time.Time) { list.set(id, "open", at) }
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

// alteredAtThirdRun appends a ticket in each of three runs. In the last, alter gives the service's replies.
func (s *sluice) alteredAtThirdRun(key string, alter func(w http.ResponseWriter, r *http.Request, tickets string)) api.Job {
	list := &ticketList{}
	var altered atomic.Bool
	in := s.tickets(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if altered.Load() {
			alter(w, r, list.String())
		} else {
			list.ServeHTTP(w, r)
		}
	}))
	s.save(in.With(option.Values{"key": key, "start_parameter": "since"}), client.Params{"mode": "append"})
	for id := 1; id <= 2; id++ {
		list.set(id, "open", s.clock.Now().Add(-3*day))
		if job := s.succeeded(s.run()); job.Flagged {
			s.Errorf("run %d is flagged: %v", id, job.Log)
		}
		s.clock.Advance(5 * day)
	}
	altered.Store(true)
	list.set(3, "open", s.clock.Now().Add(-time.Hour))
	return s.run()
}

func TestACatchUpThatIsRefusedStopsUntilItIsAnswered(t *testing.T) {
	s := open(t)
	job := s.alteredAtThirdRun("id", func(w http.ResponseWriter, r *http.Request, tickets string) {
		if r.FormValue("since") < "2027-02-03" {
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = io.WriteString(w, tickets)
	})
	s.stopped(job, "400")
	s.stopped(job, "to catch up with late records")
	s.expectRows("SELECT id FROM it ORDER BY 1", "1", "2")
	s.succeeded(s.takeRemedy(job, 1))
	s.clock.Advance(2 * day)
	s.succeeded(s.run())
	s.expectRows("SELECT id FROM it ORDER BY 1", "1", "2", "3")
}

// takeRemedy runs a job again with one of its ways on, counted from 1.
func (s *sluice) takeRemedy(job api.Job, choice int) api.Job {
	return s.issue(fmt.Sprintf("/api/jobs/%d/rerun", job.ID), client.Params{"remedy": true, "choice": choice})
}

func TestACatchUpThatCouldDoubleRowsStopsUntilItIsAnswered(t *testing.T) {
	for _, c := range []struct {
		cause, key, from, to string
		remedy               int
	}{
		{"seem to have changed", "", `^(.*?)open`, "${1}closed", 2},
		{"written in another way", "id", `"id":(\d)`, `"id":"$1"`, 1},
	} {
		s := open(t)
		job := s.alteredAtThirdRun(c.key, func(w http.ResponseWriter, _ *http.Request, tickets string) {
			_, _ = io.WriteString(w, regexp.MustCompile(c.from).ReplaceAllString(tickets, c.to))
		})
		s.stopped(job, c.cause)
		s.expectRows("SELECT id FROM it ORDER BY 1", "1", "2")
		s.succeeded(s.takeRemedy(job, c.remedy))
		s.clock.Advance(2 * day)
		s.succeeded(s.run())
		s.expectRows("SELECT id FROM it ORDER BY 1", "1", "2", "3")
	}
}

func TestAMergeOnOtherColumnsKeepsTheNewestRecordInAnyOrder(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 1))
		s, list := open(t), &ticketList{}
		s.save(s.tickets(list).With(option.Values{"key": []string{"id", ""}[seed%2], "paging": "none"}), client.Params{"mode": "merge", "merge_keys": "status"})
		newest, at := map[string]int{}, map[int]time.Time{}
		for range 8 {
			for range 3 {
				// Some are late enough to need a catch-up.
				id, status := len(at)+1, fmt.Sprint("s", random.IntN(8))
				at[id] = s.clock.Now().Add(-time.Duration(random.IntN(20*24))*time.Hour - time.Duration(id)*time.Second)
				list.set(id, status, at[id])
				if at[id].After(at[newest[status]]) {
					newest[status] = id
				}
			}
			s.succeeded(s.run())
			var want []string
			for _, status := range slices.Sorted(maps.Keys(newest)) {
				want = append(want, fmt.Sprint(status, ",", newest[status]))
			}
			s.expectRows("SELECT status, id FROM it ORDER BY status", want...)
			s.succeeded(s.run())
			s.expectRows("SELECT status, id FROM it ORDER BY status", want...)
			s.clock.Advance(day)
		}
		_, err := client.Post[map[string]any](s.Context(), s.Client, "/api/sources/it/backfill", client.Params{"from": "2027-01-01", "to": "2027-01-20"})
		s.refused(err, "may overwrite a newer one with the same status")
	}
}

func TestAnOlderVersionThatIsListedLateOverwritesNothing(t *testing.T) {
	for _, age := range []time.Duration{5 * time.Hour, 10 * day} {
		for _, lateFirst := range []bool{false, true} {
			s, list := open(t), &ticketList{}
			list.set(1, "closed", s.clock.Now().Add(-time.Hour))
			s.save(s.tickets(list).With(option.Values{"key": "id"}), nil)
			s.succeeded(s.run())
			newer := list.tickets[0]
			list.set(1, "open", s.clock.Now().Add(-age))
			list.tickets = append(list.tickets, newer)
			if !lateFirst {
				slices.Reverse(list.tickets)
			}
			for range 2 {
				s.succeeded(s.run())
				s.expectRows("SELECT status FROM it", "closed")
				s.clock.Advance(day)
			}
		}
	}
}

func TestARecordThatIsReadAgainLeavesItsRowAlone(t *testing.T) {
	s, list := open(t), &ticketList{}
	list.set(1, "open", s.clock.Now().Add(-20*day))
	list.set(2, "open", s.clock.Now().Add(-time.Hour))
	s.save(s.tickets(list).With(option.Values{"key": "id"}), client.Params{"mode": "merge", "merge_keys": "status"})
	s.succeeded(s.run())
	list.tickets = list.tickets[:1]
	s.clock.Advance(day)
	if counts := s.succeeded(s.run()).Counts; counts.Seen != 1 || counts.Loaded != 0 {
		t.Errorf("the run counts %+v", counts)
	}
	s.expectRows("SELECT id FROM it", "2")
}

func TestACatchUpBringsBackNoRowThatWasDeletedOrErased(t *testing.T) {
	for _, mode := range []string{"append", "merge"} {
		for _, inWorkflow := range []bool{false, true} {
			s, list := open(t), &ticketList{}
			in, out := s.tickets(list).With(option.Values{"key": "id"}), client.Params{"mode": mode}
			if mode == "merge" {
				out["merge_keys"] = "id"
			}
			run := s.run
			if inWorkflow {
				run = func() api.Job { return s.runTask(in, out) }
			} else {
				s.save(in, out)
			}
			at := s.clock.Now().Add(-10 * day)
			for i, status := range []string{"open", "open", "ann@example.com"} {
				list.set(i+1, status, at)
			}
			s.succeeded(run())
			s.query("DELETE FROM it WHERE id = 2")
			s.post("/api/tables/db/it/erase", client.Params{"column": "status", "value": "ann@example.com", "confirm": true})
			list.set(2, "closed", at)
			list.set(4, "open", at)
			list.set(5, "ann@example.com", at)
			s.clock.Advance(day)
			s.succeeded(run())
			s.expectRows("SELECT id FROM it ORDER BY id", "1", "4")
		}
	}
}

func TestARecordThatAnErasureKeptOutArrivesOnceItIsSomeoneElses(t *testing.T) {
	s, list := open(t), &ticketList{}
	at := s.clock.Now().Add(-time.Hour)
	list.set(1, "ann@example.com", at)
	s.save(s.tickets(list).With(option.Values{"key": "id"}), nil)
	s.succeeded(s.run())
	s.post("/api/tables/db/it/erase", client.Params{"column": "status", "value": "ann@example.com", "confirm": true})
	for _, status := range []string{"ann@example.com", "bob@example.com"} {
		list.set(2, status, at)
		s.succeeded(s.run())
	}
	s.expectRows("SELECT id, status FROM it", "2,bob@example.com")
}

func (s *sluice) post(path string, params client.Params) {
	s.Helper()
	_, err := client.Post[map[string]any](s.Context(), s.Client, path, params)
	s.must(err)
}

// moveThereAndBack leaves db.it's ledger behind. It needs the database "other".
func (s *sluice) moveThereAndBack() {
	s.post("/v3/table/change_database/db/it", client.Params{"dest_database_name": "other"})
	s.post("/v3/table/change_database/other/it", client.Params{"dest_database_name": "db"})
}

// runTask loads db.it through a workflow's td_load>.
func (s *sluice) runTask(in option.Values, out client.Params) api.Job {
	config, err := json.Marshal(client.Params{"in": in, "out": out})
	s.must(err)
	files := map[string]string{"w.dig": "+load: {td_load>: load.yml, database: db, table: it}", "load.yml": string(config)}
	return s.issue("/api/projects/p/workflows/w/start", client.Params{"files": files})
}

func TestAShopifyCatchUpLeavesDeletedRowsOutAndABackfillRestoresThem(t *testing.T) {
	for _, follows := range []option.Values{nil, {"incremental_field": "updated_at"}} {
		s := open(t)
		store, at := shopify.New(s.clock.Now), s.clock.Now().Add(-5*time.Hour)
		add := func(id int64) {
			store.Add(shopify.Record{"id": shopify.ID("Product", id), "createdAt": at, "updatedAt": at})
		}
		add(1)
		add(2)
		s.save(s.shopifyProducts(store).With(follows), nil)
		s.succeeded(s.run())
		s.query("DELETE FROM it WHERE id = 2")
		add(3)
		s.clock.Advance(day)
		s.succeeded(s.run())
		s.expectRows("SELECT id FROM it ORDER BY id", "1", "3")
		s.succeeded(s.issue("/api/sources/it/backfill", client.Params{"from": "2027-02-01", "to": "now"}))
		s.expectRows("SELECT id FROM it ORDER BY id", "1", "2", "3")
	}
}

// catchesUp runs each source once before some changes, once after them, and once a day later.
func (d databaseServer) catchesUp(t *testing.T) {
	const (
		adds  = "INSERT INTO %[1]s VALUES (2, '2026-01-02', 'b', 0)"
		hides = "DELETE FROM %[1]s WHERE id = 1; " + adds
		edits = "; UPDATE %[1]s SET version = 1"
	)
	appending := client.Params{"mode": "append"}
	untimed := func(mode string) client.Params {
		return client.Params{"mode": mode, "column_options": client.Params{"at": client.Params{"type": "string"}}}
	}
	deletes := func(s *sluice, _ option.Values) { s.query("DELETE FROM it WHERE id = 3") }
	expires := func(s *sluice, _ option.Values) {
		s.clock.Advance(10 * day)
		s.expireAfter(5)
	}
	for i, c := range []struct {
		name, follows, change string
		key                   string
		source                option.Values
		out                   client.Params
		before                func(s *sluice, in option.Values)
		want                  string
	}{
		{name: "a row that leaves hides one that comes", follows: "id", change: hides, out: appending, want: "1 2 3 5 9000"},
		{name: "the same in a merge", follows: "at", change: hides, want: "1 2 3 5 9000"},
		{name: "a history by text", follows: "code", change: "UPDATE %s SET code = 'y' WHERE id = 1", out: appending, want: "1 1 3 5 9000"},
		{name: "a history by version", follows: "at, version", change: "UPDATE %s SET version = 1 WHERE id = 9000", out: appending, want: "1 3 5 9000 9000"},
		{name: "a deleted row stays out of an append", follows: "id", change: hides + edits, out: appending, before: deletes, want: "1 2 5 9000"},
		{name: "the same by a key of text", follows: "code", key: "code", change: hides + edits, out: appending, before: deletes, want: "1 2 5 9000"},
		{name: "the same in a merge that counts a late row", follows: "at", change: adds + edits, before: deletes, want: "1 2 5 9000"},
		{name: "a dated edit restores a row", follows: "at", change: "UPDATE %s SET at = '2026-12-02' WHERE id = 3", before: deletes, want: "1 3 5 9000"},
		{
			name: "a merge on another column gets its new values", follows: "at", out: client.Params{"mode": "merge", "merge_keys": "code"},
			change: "UPDATE %s SET code = 'f' WHERE id = 5", before: deletes, want: "1 5 5 9000",
		},
		{name: "rows that expired by the load's time stay out of an append", follows: "id", change: hides, out: untimed("append"), before: expires, want: "2"},
		{name: "the same in a merge, whose table is empty", follows: "at", change: hides + edits, out: untimed(""), before: expires, want: "2"},
		{
			name: "an append takes over from a table that was kept in step", follows: "id", change: hides, want: "1 2 3 5 9000",
			out: client.Params{"follow_deletes": true, "mode": "merge", "merge_keys": "code"},
			before: func(s *sluice, in option.Values) {
				s.must(s.update(client.Params{"in": in, "out": appending, "force": true, "cursor": "keep"}))
			},
			source: option.Values{"key_columns": "code"},
		},
		{
			name: "a merge takes over from a table that was kept in step", follows: "at", change: "INSERT INTO %s VALUES (2, '2026-01-02', 'b', 0)",
			out: client.Params{"follow_deletes": true}, want: "1 2 3 5 9000",
			before: func(s *sluice, in option.Values) {
				s.must(s.update(client.Params{"in": in, "out": client.Params{}}))
				s.succeeded(s.run())
			},
		},
		{
			name: "a table that has moved is compared with a reading from the start", follows: "id", change: hides, out: appending, want: "1 2 3 5 9000",
			before: func(s *sluice, _ option.Values) {
				s.post("/v3/database/create/other", nil)
				s.must(s.update(client.Params{"config_diff": client.Params{}}))
				s.moveThereAndBack()
			},
		},
		{
			name: "a merge on new keys gets the rows that the earlier keys made one", follows: "at", change: adds, want: "1 2 3 5 9000",
			out: client.Params{"mode": "merge", "merge_keys": "version"},
			before: func(s *sluice, in option.Values) {
				s.must(s.update(client.Params{"in": in, "out": client.Params{"mode": "merge", "merge_keys": "id"}}))
			},
		},
		{
			name: "an append whose cursor was reset", follows: "id", change: hides, out: appending, want: "1 2 5 9000",
			before: func(s *sluice, in option.Values) {
				s.must(s.update(client.Params{"config_diff": client.Params{}}))
				s.succeeded(s.run())
				deletes(s, in)
			},
		},
		{
			name: "another source has a new row's key", follows: "id", out: appending, want: "1 2 3 5 9000 9001 9001",
			change: "INSERT INTO %s VALUES (2, '2026-01-02', 'b', 0), (9001, '2026-12-02', 'y', 0)",
			before: func(s *sluice, _ option.Values) { s.query("INSERT INTO it (id) VALUES (9001)") },
		},
		{
			name: "the key is stored in another way", follows: "at", change: "UPDATE %s SET version = 0", out: appending, want: "1 3 5 9000",
			before: func(s *sluice, in option.Values) {
				s.must(s.update(client.Params{"in": in, "out": client.Params{"mode": "append", "column_options": client.Params{"at": client.Params{"timezone": "Asia/Tokyo"}}}}))
			},
		},
		{
			name: "a merge stays ahead of a cursor that was set", follows: "at", change: "UPDATE %s SET id = 4 WHERE id = 3", want: "1 3 5 9000",
			before: func(s *sluice, _ option.Values) {
				s.must(s.update(client.Params{"config_diff": client.Params{"in": record.Cursor{"column": "at", "position": "2026-06-01 00:00:00"}}}))
			},
		},
	} {
		table := fmt.Sprint("caught", i)
		s, in, sql := d.open(t, option.Values{"table": table, "incremental": "true", "incremental_columns": c.follows}.With(c.source))
		sql(fmt.Sprintf("CREATE TABLE %s (id int, at %s, code varchar(9), version int, PRIMARY KEY (%s)); INSERT INTO %[1]s VALUES "+
			"(1, '2026-01-01', 'a', 0), (3, '2026-01-03', 'c', 0), (5, '2026-01-05', 'e', 0), (9000, '2026-12-01', 'x', 0)", table, d.timestamp, cmp.Or(c.key, "id")))
		s.save(in, c.out)
		s.succeeded(s.run())
		if c.before != nil {
			c.before(s, in)
		}
		sql(fmt.Sprintf(c.change, table))
		for range 2 {
			s.succeeded(s.run())
			s.clock.Advance(day)
		}
		if got := strings.Join(s.query("SELECT id FROM it ORDER BY id"), " "); got != c.want {
			t.Errorf("%s: the table has %s, want %s", c.name, got, c.want)
		}
	}
	d.catchesUpWithEdits(t)
	d.catchesUpWithARejectedRow(t)
	d.catchesUpAfterFollowingDeletions(t)
	t.Run("at random", d.catchesUpAtRandom)
}

// catchesUpWithEdits mends a row whose record has gone back in time, and loads a record that was invalid once it is mended.
// Its many edits have the source renew its memory, which must still keep a deleted row out.
func (d databaseServer) catchesUpWithEdits(t *testing.T) {
	s, in, sql := d.open(t, option.Values{"table": "edited", "incremental": "true", "incremental_columns": "at"})
	sql("CREATE TABLE edited (id int PRIMARY KEY, at " + d.timestamp + ", n varchar(9)); INSERT INTO edited VALUES " +
		"(1, '2026-01-01', '1'), (2, '2026-01-02', 'two'), (3, '2026-01-03', '3'), (4, '2026-01-04', '4')")
	s.save(in, client.Params{"stop_on_invalid_record": false, "column_options": client.Params{"n": client.Params{"type": "long"}}})
	s.succeeded(s.run())
	s.query("DELETE FROM it WHERE id = 1")
	for month := 2; month <= 4; month++ {
		sql(fmt.Sprintf("UPDATE edited SET n = '0', at = '2026-0%d-01' WHERE id = 4", month))
		s.succeeded(s.run())
	}
	for _, c := range []struct {
		change, want string
		rejected     int64
	}{
		{"UPDATE edited SET n = '4', at = '2026-01-04' WHERE id = 4", "3,3 4,4", 1},
		{"UPDATE edited SET n = '2' WHERE id = 2", "2,2 3,3 4,4", 0},
	} {
		sql(c.change)
		s.clock.Advance(day)
		if job := s.succeeded(s.run()); job.Counts.Rejected != c.rejected {
			t.Errorf("after %s the run counts %+v", c.change, job.Counts)
		}
		s.expectRows("SELECT id, n FROM it ORDER BY id", strings.Fields(c.want)...)
	}
}

// catchesUpWithARejectedRow rejects it once, and loads it once its column can take it.
func (d databaseServer) catchesUpWithARejectedRow(t *testing.T) {
	s, in, sql := d.open(t, option.Values{"table": "rejected", "incremental": "true", "incremental_columns": "id"})
	sql("CREATE TABLE rejected (id int, n varchar(9)); INSERT INTO rejected VALUES (1, '1'), (2, 'two')")
	s.save(in, client.Params{"stop_on_invalid_record": false, "column_options": client.Params{"n": client.Params{"type": "long"}}})
	for _, rejected := range []int64{1, 0} {
		if job := s.succeeded(s.run()); job.Counts.Rejected != rejected {
			t.Errorf("the run counts %+v", job.Counts)
		}
	}
	s.must(s.update(client.Params{"in": in, "out": client.Params{"column_options": client.Params{"n": client.Params{"name": "word"}}}}))
	for range 2 {
		s.clock.Advance(day)
		s.succeeded(s.run())
		s.expectRows("SELECT id FROM it ORDER BY id", "1", "2")
	}
}

// catchesUpAfterFollowingDeletions loads a row again that the table lost by following its source.
func (d databaseServer) catchesUpAfterFollowingDeletions(t *testing.T) {
	s, in, sql := d.open(t, option.Values{"table": "restored", "incremental": "true", "incremental_columns": "at"})
	sql("CREATE TABLE restored (id int PRIMARY KEY, at int); INSERT INTO restored VALUES (1, 1), (2, 9000)")
	s.save(in, nil)
	s.succeeded(s.run())
	for i, change := range []string{"DELETE FROM restored WHERE id = 1", "INSERT INTO restored VALUES (1, 1)"} {
		sql(change)
		s.must(s.update(client.Params{"in": in, "out": client.Params{"follow_deletes": i == 0}}))
		s.succeeded(s.run())
	}
	s.expectRows("SELECT id FROM it ORDER BY id", "1", "2")
}

// catchesUpWithoutAKey cannot tell a late row from an edited one once another has left, and so asks. One answer lasts.
func (d databaseServer) catchesUpWithoutAKey(t *testing.T) {
	for i, c := range []struct {
		in   option.Values
		out  client.Params
		want string
	}{
		{out: client.Params{"skip_held_rows": true}, want: "1 2 3 4 9000 9001 9002 9003"},
		{in: option.Values{"skip_late_rows": "true"}, want: "1 2 9000 9001 9002 9003"},
	} {
		table := fmt.Sprint("purged", i)
		s, in, sql := d.open(t, option.Values{"table": table, "incremental": "true", "incremental_columns": "n"})
		runAfter := func(gone int, added string) api.Job {
			sql(fmt.Sprintf("DELETE FROM %s WHERE n = %d; INSERT INTO %[1]s VALUES %[3]s", table, gone, added))
			s.clock.Advance(day)
			return s.run()
		}
		sql("CREATE TABLE " + table + " (n int)")
		s.save(in, nil)
		s.succeeded(runAfter(0, "(1), (2), (9000)"))
		s.succeeded(runAfter(1, "(9001)"))
		job := runAfter(2, "(3), (9002)")
		s.stopped(job, "1 row may be in it already")
		if !offers(job, "out.skip_held_rows") || !offers(job, "in.skip_late_rows") {
			t.Errorf("the ways on are %+v", job.Problems)
		}
		s.must(s.update(client.Params{"in": in.With(c.in), "out": c.out}))
		for _, job := range []api.Job{s.run(), runAfter(0, "(4), (9003)")} {
			if s.succeeded(job).Flagged {
				t.Errorf("a run is flagged: %v", job.Log)
			}
		}
		s.expectRows("SELECT n FROM it ORDER BY n", strings.Fields(c.want)...)
	}
}

// noticesKeysThatStartAgain stops an append, which would take the new rows for edits, and has a merge read them.
// The table begins with the keys 101 to 130, and rows that are new have words that start with n.
func (d databaseServer) noticesKeysThatStartAgain(t *testing.T) {
	insert := func(word string, first, last int) string {
		var rows []string
		for id := first; id <= last; id++ {
			rows = append(rows, fmt.Sprintf("(%d, '%s%[1]d')", id, word))
		}
		return "INSERT INTO %[1]s (id, word) VALUES " + strings.Join(rows, ", ")
	}
	const empty, keepFirst = "DELETE FROM %[1]s; ", "DELETE FROM %[1]s WHERE id > 101; "
	for i, c := range []struct {
		name, mode string
		changes    []string
		stops      bool
		added      int
	}{
		{"fewer rows", "append", []string{empty + insert("n", 102, 103)}, true, 2},
		{"more rows, after a run without any", "append", []string{empty, insert("n", 1, 140)}, true, 140},
		{"the same first row", "append", []string{keepFirst, insert("n", 102, 140)}, true, 39},
		{"another column", "append", []string{empty + "ALTER TABLE %[1]s ADD extra int; " + insert("n", 101, 140)}, true, 40},
		{"a backup that is restored", "append", []string{"DELETE FROM %[1]s WHERE id > 112; " + insert("n", 113, 115)}, true, 3},
		{"a backup that is restored and refilled", "append", []string{"DELETE FROM %[1]s WHERE id > 112; " + insert("n", 113, 140)}, true, 28},
		{"a merge", "merge", []string{empty + insert("n", 101, 103)}, false, 3},
		{"edits", "append", []string{"UPDATE %s SET word = 'x' WHERE id < 106", "UPDATE %s SET word = 'y' WHERE id >= 106"}, false, 0},
		{"a queue", "append", []string{keepFirst, insert("n", 131, 132), empty, insert("n", 133, 133)}, false, 3},
		{"the last rows deleted", "append", []string{"DELETE FROM %s WHERE id > 127"}, false, 0},
		{"a new stage for the last rows", "append", []string{"UPDATE %s SET stamp = mod(id, 2)", "UPDATE %s SET stamp = id WHERE id > 115"}, false, 0},
		{"another edit of the last rows", "append", []string{"UPDATE %s SET stamp = id WHERE id > 115", "UPDATE %s SET stamp = id + 7 WHERE id > 115"}, false, 0},
		{"history", "append", []string{insert("n", 1, 50)}, false, 50},
		{"one value for all", "append", []string{"UPDATE %s SET stamp = 1", "ALTER TABLE %s ADD extra int DEFAULT 1"}, false, 0},
	} {
		table := fmt.Sprint("again", i)
		s, in, sql := d.open(t, option.Values{"table": table, "incremental": "true", "incremental_columns": "id", "lookback_values": "5"})
		change := func(statements string) { sql(fmt.Sprintf(strings.TrimSuffix(statements, "; "), table)) }
		expectAdded := func(want int) {
			if got := s.query("SELECT count(*) FROM it WHERE word LIKE 'n%'"); got[0] != fmt.Sprint(want) {
				t.Errorf("%s: %s new rows, want %d", c.name, got, want)
			}
		}
		change("CREATE TABLE %[1]s (id int PRIMARY KEY, word varchar(9), stamp int); " + insert("o", 101, 130))
		s.save(in, map[string]client.Params{"append": {"mode": "append"}}[c.mode])
		job := s.run()
		for _, statements := range c.changes {
			s.succeeded(job)
			change(statements)
			job = s.run()
		}
		if c.stops {
			s.stopped(job, "id had started again")
			expectAdded(0)
			s.must(s.update(client.Params{"config_diff": client.Params{}}))
			job = s.run()
			s.stopped(job, "with other values")
			job = s.takeRemedy(job, 2)
		}
		s.succeeded(job)
		expectAdded(c.added)
		s.expectRows("SELECT count(*) FROM (SELECT id, word FROM it GROUP BY 1, 2 HAVING count(*) > 1)", "0")
		if !c.stops {
			continue
		}
		// The rows that come next have keys of the earlier table too.
		for n := 1; n <= 2; n++ {
			change("INSERT INTO %[1]s (id, word) SELECT max(id) + 1, 'next' FROM %[1]s")
			s.succeeded(s.run())
			expectAdded(c.added + n)
			s.clock.Advance(day)
		}
	}
}

// tellsEditsFromOtherRows starts from 30 rows that one statement has made, and so with one time.
func (d databaseServer) tellsEditsFromOtherRows(t *testing.T) {
	const again = "UPDATE %s SET made = '2027-01-02'"
	for i, c := range []struct {
		columns, change string
		stops           bool
	}{
		{"made", again, true},
		{"word, n, made", again + ", n = n + 1", true},
		{"word, n, made", "UPDATE %s SET n = n + 1", false},
		{"word, n", "UPDATE %s SET n = n + 1", true},
		{"word, n", "UPDATE %s SET word = 'x', n = n + 1 WHERE id <= 15", false},
		{"word, made AS updated_at", again, false},
		{"mod(n, 3) AS a, mod(n, 4) AS b, made", again + ", n = n + 1 WHERE id > 15", true},
	} {
		table := fmt.Sprint("edited", i)
		query := fmt.Sprintf("SELECT id, %s FROM %s", c.columns, table)
		s, in, sql := d.open(t, option.Values{"query": query, "incremental": "true", "incremental_columns": "id", "key_columns": "id"})
		sql(fmt.Sprintf("CREATE TABLE %s (id int PRIMARY KEY, word varchar(9), n int, made %s)", table, d.timestamp))
		var rows []string
		for id := 1; id <= 30; id++ {
			rows = append(rows, fmt.Sprintf("(%d, 'w%[1]d', %[1]d, '2027-01-01')", id))
		}
		sql("INSERT INTO " + table + " VALUES " + strings.Join(rows, ", "))
		s.save(in, client.Params{"mode": "append"})
		s.succeeded(s.run())
		sql(fmt.Sprintf(c.change, table))
		if c.stops {
			s.stopped(s.run(), "id had started again")
		} else {
			s.succeeded(s.run())
		}
	}
}

func (d databaseServer) followsAPartOfTheKey(t *testing.T) {
	s, in, sql := d.open(t, option.Values{"table": "parts", "incremental": "true", "incremental_columns": "id"})
	sql("CREATE TABLE parts (id int, line int, word varchar(9), PRIMARY KEY (id, line))")
	s.save(in, client.Params{"mode": "append"})
	for id := range 8 {
		sql(fmt.Sprintf("INSERT INTO parts VALUES (%d, 1, 'a%[1]d'), (%[1]d, 2, 'b%[1]d'), (%[1]d, 3, 'c%[1]d')", id))
		s.succeeded(s.run())
	}
	s.expectRows("SELECT count(*) FROM it", "24")
}

// asksOnceAboutAnEditOfEveryRow cannot tell that from keys that start again.
func (d databaseServer) asksOnceAboutAnEditOfEveryRow(t *testing.T) {
	s, in, sql := d.open(t, option.Values{"table": "reworded", "incremental": "true"})
	sql("CREATE TABLE reworded (id int PRIMARY KEY, word varchar(9)); INSERT INTO reworded VALUES (1, 'a'), (2, 'b')")
	s.save(in, client.Params{"mode": "append"})
	s.succeeded(s.run())
	sql("UPDATE reworded SET word = upper(word); INSERT INTO reworded VALUES (3, 'C')")
	job := s.run()
	s.stopped(job, "id had started again")
	s.succeeded(s.takeRemedy(job, 1))
	s.succeeded(s.run())
	s.expectRows("SELECT word FROM it ORDER BY id", "a", "b", "C")
}

// offers reports whether a remedy of a job sets a key.
func offers(job api.Job, key string) bool {
	for _, problem := range job.Problems {
		for _, remedy := range problem.Remedies {
			if slices.ContainsFunc(remedy.Settings, func(s fault.Setting) bool { return s.Key == key }) {
				return true
			}
		}
	}
	return false
}

func (s *sluice) expireAfter(days int) {
	s.Helper()
	_, err := client.Post[tdapi.Connector](s.Context(), s.Client, "/v3/table/update/db/it", client.Params{"expire_days": days})
	s.must(err)
}

func TestReadingFromTheStartBringsBackNoExpiredRow(t *testing.T) {
	s, list := open(t), &ticketList{}
	list.set(1, "open", s.clock.Now().Add(-10*day))
	list.set(2, "open", s.clock.Now().Add(-time.Hour))
	s.save(s.tickets(list).With(option.Values{"key": "id"}), nil)
	s.succeeded(s.run())
	s.expireAfter(5)
	s.must(s.update(client.Params{"config_diff": client.Params{}}))
	if job := s.succeeded(s.run()); job.Counts.Read != 2 {
		t.Errorf("the run counts %+v", job.Counts)
	}
	s.expectRows("SELECT id FROM it", "2")
}
