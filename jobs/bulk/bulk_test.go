package bulk

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/vmihailenco/msgpack/v5"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/kind/kindtest"
	"sluice/jobs/team/access"
)

// bench is the service with an empty table shop.logs, and a session "october" for it.
type bench struct {
	*kindtest.Bench
	bulk *Service
}

func newBench(t *testing.T) *bench {
	b := &bench{Bench: kindtest.New(t)}
	b.bulk = &Service{
		Catalog: b.Catalog, Storage: b.Storage, Loader: b.Loader, Kinds: b.Kinds, Queue: b.Queue, Accounts: b.Accounts, Dir: b.Dir, Clock: b.Clock,
	}
	b.Must(b.bulk.RemoveStrays(t.Context())) // It makes the folder for parts.
	b.bulk.Register()
	b.Queue.Start()
	writer := b.HoldWriter("shop")
	defer writer.Release()
	for _, table := range []string{"logs", "other"} {
		_, err := writer.CreateTable(t.Context(), table, "")
		b.Must(err)
	}
	b.Must(b.bulk.Create(t.Context(), access.Owner, "october", "shop", "logs"))
	return b
}

type row struct {
	ID   int `msgpack:"id"`
	Time int `msgpack:"time"`
}

// packed has a record for each id. One with a negative id has a negative time, and so is invalid.
func (b *bench) packed(ids ...int) Body {
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	for _, id := range ids {
		b.Must(msgpack.NewEncoder(zipped).Encode(row{ID: id, Time: id}))
	}
	b.Must(zipped.Close())
	return Body{Reader: &data, Size: int64(data.Len())}
}

func (b *bench) upload(part string, body Body) {
	b.Helper()
	b.Must(b.bulk.Upload(b.Context(), access.Owner, "october", part, body))
}

func (b *bench) perform() {
	b.Helper()
	job, err := b.bulk.Perform(b.Context(), access.Owner, "october")
	b.Must(err)
	b.Reach(job.ID, catalog.Success)
}

func (b *bench) commit() int64 {
	b.Helper()
	job, err := b.bulk.Commit(b.Context(), access.Owner, "october")
	b.Must(err)
	return job.ID
}

// replyNow ends the wait of a commit's reply at once.
func (b *bench) replyNow(id int64) error {
	ctx, cancel := context.WithTimeout(b.Context(), 0)
	defer cancel()
	return b.bulk.AwaitCommit(ctx, id)
}

// restart replaces the queue, which has stopped, as the next start would.
func (b *bench) restart() {
	b.Queue = jobs.New(b.Catalog, b.Clock)
	b.Kinds = kind.NewRegistry(b.Queue, b.Storage)
	b.bulk.Queue, b.bulk.Kinds = b.Queue, b.Kinds
	b.bulk.Register()
	b.Must(b.Queue.Recover(b.Context()))
}

func (b *bench) expectStatus(want Status) Session {
	b.Helper()
	session, err := b.bulk.Get(b.Context(), access.Owner, "october")
	b.Must(err)
	if session.Status != want {
		b.Fatalf("the session is %s, want %s", session.Status, want)
	}
	return session
}

func (b *bench) expectIDs(table, want string) {
	b.Helper()
	b.ExpectColumn("shop", "SELECT time FROM "+table+" ORDER BY time", want)
}

func TestASessionLoadsItsValidRecordsOnce(t *testing.T) {
	b := newBench(t)
	b.upload("first", b.packed(8, 9))
	b.upload("first", b.packed(1, 2))
	b.upload("second", b.packed(3, -4))
	b.upload("damaged", Body{Reader: bytes.NewReader([]byte("not gzip")), Size: -1})
	b.perform()
	outcome := b.expectStatus(Ready).Outcome
	if outcome.Counts != (record.Counts{Read: 4, Loaded: 3, Rejected: 1}) || outcome.ValidParts != 2 || outcome.ErrorParts["damaged"] == "" {
		t.Errorf("the perform found %+v", outcome)
	}
	b.expectIDs("logs", "")
	if err := b.bulk.Upload(t.Context(), access.Owner, "october", "late", b.packed(5)); fault.KindOf(err) != fault.Conflict {
		t.Errorf("an upload after the perform gives %v", err)
	}

	id := b.commit()
	b.Reach(id, catalog.Success)
	if again := b.commit(); again != id {
		t.Errorf("committing again made job %d", again)
	}
	b.expectStatus(Committed)
	b.expectIDs("logs", "1 2 3")

	b.Queue.Stop() // The parts are removed just after the job's end is stored.
	parts, err := os.ReadDir(b.Dir.Parts())
	if err != nil || len(parts) > 0 {
		t.Errorf("the parts left are %v: %v", parts, err)
	}
}

func TestPerformAndCommitStopsAtAnErrorRecord(t *testing.T) {
	b := newBench(t)
	b.upload("part", b.packed(1, -2))
	job, err := b.bulk.PerformAndCommit(t.Context(), access.Owner, "october")
	b.Must(err)
	b.Reach(job.ID, catalog.Failed)
	b.expectStatus(Ready)
	b.expectIDs("logs", "")
	b.Reach(b.commit(), catalog.Success)
	b.expectIDs("logs", "1")
}

func TestTheLedgerSettlesACommitThatWasCutOff(t *testing.T) {
	b := newBench(t)
	b.upload("part", b.packed(1, 2))
	job, err := b.bulk.PerformAndCommit(t.Context(), access.Owner, "october")
	b.Must(err)
	job = b.Reach(job.ID, catalog.Success)
	job.State = catalog.State{Status: catalog.Running}
	b.Must(b.Catalog.SaveJob(t.Context(), &job))

	b.Must(b.Queue.Recover(t.Context()))
	outcome := b.expectStatus(Committed).Outcome
	if outcome == nil || outcome.Counts.Loaded != 2 || outcome.ValidParts != 1 {
		t.Errorf("the recovered outcome is %+v", outcome)
	}
}

func TestACommitThatWaitedLoadsNoOtherTable(t *testing.T) {
	b := newBench(t)
	b.upload("part", b.packed(1))
	b.perform()
	writer := b.HoldWriter("shop")
	id := b.commit()
	b.Reach(id, catalog.Waiting)
	b.Must(writer.SwapTables(t.Context(), "logs", "other"))
	writer.Release()
	b.Reach(id, catalog.Failed)
	b.expectStatus(Ready)
	b.expectIDs("logs", "")
	b.expectIDs("other", "")
}

func TestACommitThatFailsAfterItsReplyIsToldToWhoeverWaits(t *testing.T) {
	b := newBench(t)
	b.upload("part", b.packed(1))
	b.perform()
	for _, replied := range []bool{false, true} {
		writer := b.HoldWriter("shop")
		id := b.commit()
		b.Reach(id, catalog.Waiting)
		if replied {
			b.Must(b.replyNow(id))
		}
		b.Must(writer.SwapTables(t.Context(), "logs", "other"))
		writer.Release()
		b.Reach(id, catalog.Failed)
		if err := b.told(access.Owner); (err != nil) != replied {
			t.Errorf("with the reply sent (%t), a failure is told as %v", replied, err)
		}
	}
	b.Must(b.told(access.Actor{Principal: catalog.Principal{UserID: 99}}))
	if b.bulk.Delete(t.Context(), access.Owner, b.expectStatus(Ready).Name) == nil {
		t.Fatal("the session is deleted with its failure untold")
	}

	// The failure waits for as long as a client may be waiting for another commit.
	failed := b.expectStatus(Ready)
	other := failed
	other.Status = Committing
	for range 5 {
		shown, err := b.bulk.ForWaitingClient(access.Owner, failed, other)
		b.Must(err)
		if shown[0].Status != Committing {
			t.Errorf("beside another commit, the failed one is %s", shown[0].Status)
		}
		b.Clock.Advance(longestPoll / 2)
	}
	if b.told(access.Owner) == nil {
		t.Error("the failure is not told once the other commit is gone")
	}
	b.Clock.Advance(longestPoll)
	b.Must(b.told(access.Owner))
}

// told is the error that a client gets which asks for the session, once that is ready.
func (b *bench) told(actor access.Actor) error {
	_, err := b.bulk.ForWaitingClient(actor, b.expectStatus(Ready))
	return err
}

func TestACommitOutlastsAStopOnlyIfItsReplyHasAcceptedIt(t *testing.T) {
	for _, c := range []struct{ replied, crash bool }{{false, false}, {false, true}, {true, false}, {true, true}} {
		b := newBench(t)
		b.upload("part", b.packed(1, 2))
		b.perform()
		writer := b.HoldWriter("shop")
		waiting := b.Reach(b.commit(), catalog.Waiting)
		if c.replied && !c.crash {
			b.Must(b.replyNow(waiting.ID))
		}
		gone, leave := context.WithCancel(t.Context())
		leave()
		if b.bulk.AwaitCommit(gone, waiting.ID) == nil {
			t.Error("a request that was cut short is accepted")
		}
		b.Queue.Stop()
		writer.Release()
		if !c.replied && b.replyNow(waiting.ID) == nil {
			t.Error("a commit that was cut off is accepted")
		}
		if c.crash {
			b.Must(b.Catalog.SaveJob(t.Context(), &waiting))
		}
		if c.replied && c.crash {
			b.Must(b.Catalog.PromiseJob(t.Context(), waiting.ID))
		}
		b.restart()
		if !c.replied {
			b.Must(b.told(access.Owner))
			continue
		}
		// A command that opens the directory meanwhile leaves the commit to the next server.
		b.restart()
		retry := b.expectStatus(Committing).Job.ID
		if c.crash {
			b.Clock.Advance(time.Minute)
			b.Queue.Start()
		} else {
			// A command that commits again without a server does the work itself.
			b.commit()
		}
		b.Reach(retry, catalog.Success)
		b.expectStatus(Committed)
		b.expectIDs("logs", "1 2")
	}
}

func TestATableTakesEachStreamedChunkOnce(t *testing.T) {
	b := newBench(t)
	for _, table := range []string{"logs", "logs", "other"} {
		_, err := b.bulk.Stream(t.Context(), access.Owner, Chunk{Database: "shop", Table: table, UniqueID: "a", Body: b.packed(1, 2)})
		b.Must(err)
	}
	b.expectIDs("logs", "1 2")
	b.expectIDs("other", "1 2")
	_, err := b.bulk.Stream(t.Context(), access.Owner, Chunk{Database: "shop", Table: "missing", Body: b.packed(1)})
	if fault.KindOf(err) != fault.NotFound {
		t.Errorf("a chunk for a missing table gives %v", err)
	}
}

func TestChunksSentTogetherShareOneJobForTheirInvalidRows(t *testing.T) {
	const chunks = 8
	b := newBench(t)
	var senders sync.WaitGroup
	for i := 1; i <= chunks; i++ {
		chunk := Chunk{Database: "shop", Table: "logs", UniqueID: fmt.Sprint(i), Body: b.packed(i, -i)}
		senders.Go(func() {
			if _, err := b.bulk.Stream(t.Context(), access.Owner, chunk); err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	b.expectIDs("logs", "1 2 3 4 5 6 7 8")
	kept, err := b.bulk.StreamRejects(t.Context(), access.Owner, chunks)
	b.Must(err)
	if len(kept) != 1 || kept[0].Counts.Rejected != chunks || b.Kinds.Target(kept[0]) != nil {
		t.Errorf("the jobs that keep invalid rows are %+v", kept)
	}
}
