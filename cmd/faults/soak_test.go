//go:build linux

package faults

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/cmd/client"
	"sluice/connectors/option"
	shopify "sluice/connectors/shopify/fake"
	"sluice/web"
)

var soakMinutes = flag.Int("soak", 0, "`minutes` of scheduled loads on the real clock, 8 or more")

const openFiles = "open_files"

// It is not parallel, since it measures this process.
func TestSoakOnAControlledClock(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Date(2027, 2, 1, 12, 0, 30, 0, time.UTC))
	s := inProcess(t, web.Config{Clock: clock})
	soak{
		site: s, process: os.Getpid(), now: clock.Now, minutes: 72, copies: 1,
		// Each gauge may rise by this much. Resident memory would count the test's own.
		slack: map[string]float64{"go_goroutines": 4, openFiles: 4, "go_memstats_heap_alloc_bytes": 1 << 20},
		tick:  func() { clock.Advance(time.Minute) },
		// A timer that was set during a tick would otherwise never fire.
		nudge:  func() { clock.Advance(50 * time.Millisecond) },
		settle: func() { runtime.GC(); runtime.GC() },
	}.run()
}

func TestSoakOnTheRealClock(t *testing.T) {
	if *soakMinutes == 0 {
		t.Skip("needs -soak MINUTES")
	}
	s := newSite(t)
	s.start()
	soak{
		site: s, process: s.server.Process.Pid, now: time.Now, minutes: *soakMinutes, copies: 5,
		slack: map[string]float64{"go_goroutines": 4, openFiles: 4, "process_resident_memory_bytes": 16 << 20},
		tick:  func() { time.Sleep(time.Until(time.Now().Truncate(time.Minute).Add(time.Minute + 10*time.Second))) },
		nudge: func() {}, settle: func() {},
	}.run()
}

// soak runs copies of four sources every minute, and watches the server's gauges.
type soak struct {
	*site
	now                      func() time.Time
	process, minutes, copies int
	slack                    map[string]float64
	tick, nudge, settle      func()
}

// largestLog is twice the size at which SQLite starts the catalog's log over.
const largestLog = 8 << 20

func (s soak) run() {
	store, products := s.newShop(s.now)
	prices := option.Values{"type": "http", "endpoint": s.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "id,price\n1,%d\n2,5\n", s.now().Unix())
	})) + "/prices.csv"}
	arrive := func(n int) {
		store.Add(shopify.Record{"id": shopify.ID("Product", int64(n+1)), "createdAt": s.now().Add(-time.Minute)})
		s.write(fmt.Sprintf("drop/%04d.csv", n), fmt.Sprintf("id,note\n%d,new\n", n))
	}
	arrive(0)
	for i := range s.copies {
		save := func(name string, in option.Values, out client.Params) {
			s.saveSource("soak", fmt.Sprint(name, i), "* * * * *", in, out)
		}
		save("products", products, nil)
		save("files", option.Values{"type": "file", "path_prefix": s.path("drop") + "/", "incremental": "true"}, nil)
		save("replaced", prices, client.Params{"mode": "replace"})
		save("merged", prices, client.Params{"mode": "merge", "merge_keys": "id"})
	}

	series := map[string][]float64{}
	for minute := 1; minute <= s.minutes; minute++ {
		arrive(minute)
		s.tick()
		// Nudges add up to ticks of their own, so the jobs are not simply counted.
		tick := s.now().Truncate(time.Minute).UnixMilli()
		eventually(s, func() error {
			s.nudge()
			if s.value(s.catalog(), `SELECT sum(scheduled_at >= ?) >= ? AND min(status = 'success') FROM jobs`, tick, 4*s.copies) != "1" {
				return fmt.Errorf("in minute %d the jobs are %s", minute, s.list(s.catalog(), `SELECT DISTINCT status || ' ' || error FROM jobs`))
			}
			return nil
		})
		s.settle()
		for name, value := range s.gauges() {
			series[name] = append(series[name], value)
		}
	}

	// A leak raises the floor. The first quarter fills caches.
	for name, values := range series {
		quarter := len(values) / 4
		early, late := slices.Min(values[quarter:2*quarter]), slices.Min(values[len(values)-quarter:])
		s.Logf("%s: lowest %.0f in the second quarter and %.0f in the last; highest %.0f", name, early, late, slices.Max(values))
		if slack, gauge := s.slack[name]; gauge && late > early+slack || !gauge && late > largestLog {
			s.Errorf("%s is not flat: %.0f", name, values)
		}
	}
	s.Logf("%s loads in %d minutes", s.value(s.catalog(), `SELECT count(*) FROM jobs`), s.minutes)
	for _, table := range []string{"products0", "files0"} {
		if got, want := s.value(s.database("soak"), `SELECT count(*) || ' ' || count(DISTINCT id) FROM `+table), fmt.Sprint(s.minutes+1, s.minutes+1); got != want {
			s.Errorf("%s has %s rows and ids, want %s", table, got, want)
		}
	}
}

func (s soak) gauges() map[string]float64 {
	page, err := s.get(s.Context(), "/metrics")
	must(s, err)
	files, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.process))
	must(s, err)
	page += fmt.Sprintln("\n"+openFiles, len(files))
	gauges := map[string]float64{}
	for name := range s.slack {
		_, rest, _ := strings.Cut(page, "\n"+name+" ")
		text, _, _ := strings.Cut(rest, "\n")
		gauges[name], err = strconv.ParseFloat(text, 64)
		must(s, err)
	}
	for name, file := range map[string]string{"catalog's log": s.catalog(), "database's log": s.database("soak")} {
		log, err := os.Stat(file + "-wal")
		must(s, err)
		gauges[name] = float64(log.Size())
	}
	return gauges
}
