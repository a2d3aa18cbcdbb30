package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync/atomic"
	"testing"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/secret"
	"sluice/jobs/kind/kindtest"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/config"
	"sluice/jobs/team/access"
)

// counter is a connector that reads the numbers after its cursor, a part for each, and never dials.
type counter struct {
	last atomic.Int64
	// failAt is the number before which the next fetch fails for a passing reason.
	failAt  atomic.Int64
	fetched atomic.Int64
}

func (*counter) Spec() connectors.Spec {
	return connectors.Spec{
		Type: "counter", Name: "Counter", Anonymous: true,
		Source: option.Set{{Name: connectors.Incremental, Kind: option.Bool, Default: "true"}},
	}
}

func (*counter) Test(context.Context, *connectors.Run) error { return nil }

func (c *counter) Fetch(_ context.Context, run *connectors.Run) (connectors.Result, error) {
	reached, _ := strconv.ParseInt(run.Cursor["last"], 10, 64) // Without a cursor it starts at 0.
	if _, err := run.Spool.Resume(&reached); err != nil {
		return connectors.Result{}, err
	}
	for reached < c.last.Load() {
		reached++
		if c.failAt.CompareAndSwap(reached, 0) {
			return connectors.Result{}, fault.New(fault.Temporary, "the counter is busy")
		}
		c.fetched.Add(1)
		err := remote.WritePart(run.Spool, fmt.Sprint(reached), func(out io.Writer) error {
			_, err := fmt.Fprintf(out, `{"n":%d}`+"\n", reached)
			return err
		})
		if err == nil {
			err = run.Spool.Checkpoint(reached)
		}
		if err != nil {
			return connectors.Result{}, err
		}
	}
	return connectors.Result{Cursor: record.Cursor{"last": fmt.Sprint(reached)}}, nil
}

// bench is the service with one connector, which has the numbers 1 to 3.
type bench struct {
	*kindtest.Bench
	runner  *Service
	counter *counter
	config  config.Config
}

func newBench(t *testing.T) *bench {
	b := &bench{Bench: kindtest.New(t), counter: &counter{}}
	b.counter.last.Store(3)
	box, err := secret.Load("", "a key for these tests")
	b.Must(err)
	registry := connectors.Registry{b.counter}
	b.runner = &Service{
		Catalog: b.Catalog, Storage: b.Storage, Loader: b.Loader, Queue: b.Queue, Connectors: registry, Accounts: b.Accounts, Dir: b.Dir, Clock: b.Clock,
		Authentications: &authentication.Service{Catalog: b.Catalog, Connectors: registry, Box: box, Clock: b.Clock},
	}
	b.Kinds.Add(b.runner.LoadKind())
	b.Kinds.Add(b.runner.PreviewKind())
	b.Queue.Start()
	b.config, err = config.Parse([]byte("in: {type: counter}"))
	b.Must(err)
	return b
}

// runSource queues a run as a saved source would.
func (b *bench) runSource() int64 {
	b.Helper()
	work := catalog.Work{Title: "numbers", Owner: access.Owner.Principal, SourceID: 1, Database: "shop", Table: "numbers"}
	job, err := b.runner.Submit(b.Context(), work, Spec{Config: b.config, Source: "key"}, nil)
	b.Must(err)
	return job.ID
}

func (b *bench) expectNumbers(want string) {
	b.Helper()
	b.ExpectColumn("shop", "SELECT n FROM numbers ORDER BY n", want)
}

func (b *bench) expectFetched(want int64) {
	b.Helper()
	got := b.counter.fetched.Load()
	if got != want {
		b.Errorf("%d records were fetched, want %d", got, want)
	}
}

func TestEachRunGoesOnFromTheCursorOfTheLast(t *testing.T) {
	b := newBench(t)
	b.Reach(b.runSource(), catalog.Success)
	b.counter.last.Store(5)
	job := b.Reach(b.runSource(), catalog.Success)
	b.expectNumbers("1 2 3 4 5")
	entry := ReportOf(job).Entry
	if job.Counts.Loaded != 2 || entry.RowsAfter != 5 || entry.Cursor["last"] != "5" {
		t.Errorf("the second run reports %+v and %+v", job.Counts, entry)
	}
}

func TestARetryGoesOnFromWhatWasFetched(t *testing.T) {
	b := newBench(t)
	b.counter.failAt.Store(3)
	failed := b.Reach(b.runSource(), catalog.Failed)
	_, err := b.Queue.StartNow(t.Context(), failed.RetryID)
	b.Must(err)
	b.Reach(failed.RetryID, catalog.Success)
	b.expectNumbers("1 2 3")
	b.expectFetched(3)

	b.Queue.Stop() // The spool is removed just after the job's end is stored.
	spools, err := os.ReadDir(b.Dir.Spools())
	if err != nil || len(spools) > 0 {
		t.Errorf("the spools left are %v: %v", spools, err)
	}
}

func TestAOneOffIsNotRetriedAndMakesNoTableWhenItFails(t *testing.T) {
	b := newBench(t)
	b.counter.failAt.Store(2)
	job, err := b.runner.Issue(t.Context(), access.Owner, Order{Config: b.config, Database: "shop", Table: "numbers", Create: true})
	b.Must(err)
	job = b.Reach(job.ID, catalog.Failed)
	_, err = b.runner.Table(t.Context(), "shop", "numbers")
	if job.RetryID != 0 || fault.KindOf(err) != fault.NotFound {
		t.Errorf("the retry is job %d, and asking for the table gives %v", job.RetryID, err)
	}
}

func TestARetryOfALoadThatCommittedFetchesNothing(t *testing.T) {
	b := newBench(t)
	first := b.Reach(b.runSource(), catalog.Success)
	b.counter.last.Store(5)
	retry := catalog.Job{Work: first.Work, State: catalog.State{Status: catalog.Queued}}
	retry.Attempt = 2
	b.Must(b.Catalog.CreateJob(t.Context(), &retry, nil))
	_, err := b.Queue.StartNow(t.Context(), retry.ID)
	b.Must(err)
	retry = b.Reach(retry.ID, catalog.Success)
	b.expectNumbers("1 2 3")
	b.expectFetched(3)
	if retry.Counts != first.Counts || ReportOf(retry).Entry.ID != ReportOf(first).Entry.ID {
		t.Errorf("the retry reports %+v and %s", retry.Counts, retry.Report)
	}
}

func TestALoadWaitsForTheWriterAndCanBeCancelledThere(t *testing.T) {
	b := newBench(t)
	writer := b.HoldWriter("shop")
	cancelled := b.runSource()
	b.Reach(cancelled, catalog.Waiting)
	_, err := b.Queue.Kill(t.Context(), cancelled)
	b.Must(err)
	b.Reach(cancelled, catalog.Killed)

	patient := b.runSource()
	b.Reach(patient, catalog.Waiting)
	writer.Release()
	b.Reach(patient, catalog.Success)
	b.expectNumbers("1 2 3")
}

func TestOfTwoRunsFromOneCursorOnlyOneCommits(t *testing.T) {
	b := newBench(t)
	writer := b.HoldWriter("shop")
	ids := []int64{b.runSource(), b.runSource()}
	for _, id := range ids {
		b.Reach(id, catalog.Waiting)
	}
	writer.Release()
	for _, id := range ids {
		_, err := b.Queue.Await(t.Context(), id)
		b.Must(err)
	}
	b.expectNumbers("1 2 3")
}

func TestAPreviewCommitsNothingAndIsItsOwnersAlone(t *testing.T) {
	b := newBench(t)
	job, err := b.runner.Preview(t.Context(), access.Owner, PreviewOrder{Config: b.config, Database: "shop", Table: "numbers"})
	b.Must(err)
	job = b.Reach(job.ID, catalog.Success)
	sample, err := b.runner.Sample(t.Context(), access.Owner, job.ID)
	b.Must(err)
	if sample.Counts.Loaded != 3 {
		shown, _ := json.Marshal(sample) // It is only for the message.
		t.Errorf("the sample is %s", shown)
	}
	if _, err := b.runner.Table(t.Context(), "shop", "numbers"); fault.KindOf(err) != fault.NotFound {
		t.Errorf("asking for the table gives %v", err)
	}
	colleague := access.Actor{Principal: catalog.Principal{UserID: 2}, Role: catalog.Editor}
	if err := b.Kinds.MayRead(t.Context(), colleague, job); fault.KindOf(err) != fault.NotFound {
		t.Errorf("a colleague who asks for it gets %v", err)
	}
}
