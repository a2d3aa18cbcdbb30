package batch_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"sluice/connectors/batch"
	"sluice/connectors/batch/fake"
	"sluice/connectors/conformance"
	"sluice/connectors/option"
	"sluice/connectors/window"
	"sluice/db/fault"
	"sluice/db/record"
)

func TestBoundaryLateAndTwinEventsArriveOnce(t *testing.T) {
	h, service := setup(t, incremental)
	twin := sent("twin", epoch.Add(-time.Minute))
	service.AddEvents(twin, twin, sent("boundary", epoch))
	h.MustFetch()
	equal(t, h.Table.Lines.Column(t, "custom_id"), "twin", "twin")

	service.AddEvents(sent("late", epoch.Add(-23*time.Hour)), twin)
	for range 3 {
		h.Clock.Advance(time.Hour)
		h.MustFetch()
	}
	equal(t, h.Table.Lines.Column(t, "custom_id"), "twin", "twin", "boundary", "late", "twin")
}

func TestRandomArrivalsAndFailuresLoadEachEventOnce(t *testing.T) {
	for seed := range uint64(5) {
		dice := rand.New(rand.NewPCG(seed, 0))
		h, service := setup(t, incremental)
		service.PerFile = 25
		var want []string
		for range 20 {
			for range dice.IntN(6) {
				event := sent(fmt.Sprint(len(want)), h.Now().Add(-time.Duration(dice.IntN(3))*time.Duration(dice.IntN(11*3600))*time.Second))
				for range 1 + dice.IntN(2) {
					service.AddEvents(event)
					want = append(want, event.CustomID)
				}
			}
			if dice.IntN(3) == 0 {
				h.Inject(conformance.Between(len(h.Requests())+dice.IntN(6), math.MaxInt, conformance.Answer(http.StatusBadGateway, "")))
			}
			if _, err := h.Fetch(t.Context()); err != nil && dice.IntN(2) == 0 {
				h.Abandon()
			}
			h.Inject(nil)
			h.Clock.Advance(time.Duration(dice.IntN(40*3600)) * time.Second)
		}
		h.MustFetch()
		h.MustFetch()
		equal(t, slices.Sorted(slices.Values(h.Table.Lines.Column(t, "custom_id"))), slices.Sorted(slices.Values(want))...)
	}
}

func TestCursorOlderThanNinetyDays(t *testing.T) {
	h, service := setup(t, incremental)
	h.MustFetch()
	service.AddEvents(sent("lost", epoch.Add(day)), sent("kept", epoch.Add(11*day)))
	h.Clock.Advance(epoch.Add(100 * day).Sub(h.Now()))

	remedy := fault.RemediesOf(fails(t, h, fault.Invalid, "2026-11-04T06:00:00Z to 2026-11-14T06:05:00Z can no longer be read"))[0]
	if remedy.Settings[0].Key != "in.allow_partial_history" || !remedy.Once {
		t.Fatalf("remedy = %+v", remedy)
	}
	h.Abandon()
	h.Options["allow_partial_history"] = remedy.Settings[0].Value
	h.MustFetch()
	delete(h.Options, "allow_partial_history")
	h.MustFetch()
	equal(t, h.Table.Lines.Column(t, "custom_id"), "kept")
	equal(t, h.Flags, "Batch keeps 90 days, so 2026-11-04T06:00:00Z to 2026-11-14T06:05:00Z is missing.")
}

func TestLookbackPastNinetyDaysIsClamped(t *testing.T) {
	h, _ := setup(t, incremental)
	h.MustFetch()
	h.Clock.Advance(epoch.Add(90*day - time.Hour).Sub(h.Now()))
	equal(t, []string{h.MustFetch().Window.String()}, "2026-11-04T05:05:00Z to 2027-02-02T05:00:00Z")
	equal(t, h.Flags)
}

func TestBackfillLeavesTheCursor(t *testing.T) {
	h, service := setup(t, incremental)
	service.AddEvents(sent("old", epoch.Add(-10*day)), sent("new", epoch.Add(-time.Hour)))
	h.MustFetch()
	h.Backfill = &record.Range{Start: epoch.Add(-20 * day), End: epoch.Add(-5 * day)}
	h.MustFetch()
	equal(t, h.Table.Lines.Column(t, "custom_id"), "new", "old")
	if position := window.Position(h.Cursor); !position.Equal(epoch) {
		t.Errorf("the cursor moved to %s", position)
	}

	h.Backfill.Start = epoch.Add(-200 * day)
	_ = fails(t, h, fault.Invalid, "can no longer be read")
	h.Backfill.End, h.Options["allow_partial_history"] = epoch.Add(-100*day), "true"
	_ = fails(t, h, fault.Invalid, "nothing is left")
}

func TestEmptyWindowOrdersNothing(t *testing.T) {
	h, _ := setup(t, incremental.With(option.Values{"lookback": "0s"}))
	h.Cursor = record.Cursor{"position": epoch.Format(time.RFC3339)}
	equal(t, h.MustFetch().Lines)
	equal(t, h.Requests())
}

func TestEventSelectedByItsArrivalIsLoadedOnce(t *testing.T) {
	h := withFile(t, incremental, `{"custom_id":"offline","event_date":"2026-10-20T00:00:00Z"}`)
	for range 3 {
		h.MustFetch()
	}
	equal(t, h.Table.Lines.Column(t, "custom_id"), "offline")
}

func TestBatchsClockMayDiffer(t *testing.T) {
	for _, skew := range []time.Duration{-2 * time.Minute, 2 * time.Minute} {
		h := conformance.New(t, batch.New())
		service := fake.New(func() time.Time { return h.Now().Add(skew) })
		service.AddEvents(sent("a", epoch.Add(-time.Hour)))
		h.Set(fake.Credentials().With(ofEvents).With(option.Values{"start_date": "2026-08-06T06:05:00Z"}))
		h.Serve(service)
		equal(t, h.MustFetch().Lines.Column(t, "custom_id"), "a")
	}
}

func TestTheThreeExportsAreOneSource(t *testing.T) {
	h, service := setup(t, nil)
	service.Generate(fake.Generated{Profiles: 3, EventEvery: day, ChangeEvery: 10 * day})
	listing, err := h.ListTables(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, listed := range listing.Tables {
		table := h.ForTable(listed)
		rows := len(table.MustFetch().Lines)
		got = append(got, fmt.Sprint(listed.Name, " ", listed.Method, " ", rows))
	}
	equal(t, got, "profiles whole 3", "events new_rows 90", "reachability new_rows 9")
	equal(t, h.Flags)
	// A refusal for going too fast would have cost another request.
	if orders := slices.DeleteFunc(h.Requests(), func(r string) bool { return r != "POST /2.11/profiles/export" }); len(orders) != 3 {
		t.Errorf("got the requests %q", h.Requests())
	}
}

func TestAnEventThatGainsACustomIDStaysOneRow(t *testing.T) {
	const (
		anonymous  = `{"installation_id":"i1","event_date":"2026-11-04T05:00:00Z"}`
		identified = `{"installation_id":"i1","event_date":"2026-11-04T05:00:00Z","custom_id":"a"}`
		another    = `{"installation_id":"i2","event_date":"2026-11-04T05:00:00Z","custom_id":"b"}`
	)
	h, service := setup(t, incremental)
	for _, export := range []string{anonymous, another + identified, identified + another + identified} {
		service.Files = []string{export}
		h.MustFetch()
	}
	equal(t, h.Table.Lines, anonymous, another, identified)
}
