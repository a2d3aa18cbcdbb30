package storage

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
)

func TestDatabaseLifecycle(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	s.load(into(record.Append), "", row{1}, row{2})
	_, err := s.Create(ctx, "shop")
	s.refused(err, fault.Conflict, "already exists")
	info := must(s.Databases(ctx))[0]
	s.equal(row{info.Name, info.Tables, info.Rows, info.Bytes > 0, info.CreatedAt.Equal(s.clock.Now()), info.Problem}, "[shop 1 2 true true ]")
	for _, file := range must(os.ReadDir(s.dir)) {
		if mode := must(file.Info()).Mode(); mode.Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s is %v", file.Name(), mode)
		}
	}
	s.close()
	s.equal(must(fs.Glob(os.DirFS(s.dir), "shop*")), "[shop.sqlite]")
	s.reopen()

	s.refused(s.Delete(ctx, "shop"), fault.Conflict, "being loaded")
	s.writer.Release()
	s.ok(s.Delete(ctx, "shop"))
	s.equal(row{must(fs.Glob(os.DirFS(s.dir), "shop*")), s.known("shop")}, "[[] false]")
	_, err = s.Database(ctx, "shop")
	s.refused(err, fault.NotFound, "Database 'shop' does not exist")
	_, err = s.db.Tables(ctx)
	s.refused(err, fault.NotFound, "Database 'shop' does not exist")
	s.equal(len(must(must(s.Ensure(ctx, "shop")).Tables(ctx))), "0")
}

func TestOneWriterAtATime(t *testing.T) {
	s := newShop(t)
	_, free := s.db.TryWriter()
	s.equal(free, "false")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.db.Writer(ctx); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	s.begin(into(record.Append), "", row{1})
	go s.writer.Release()
	s.writer = must(s.db.Writer(t.Context()))
	s.equal(s.load(into(record.Append), "", row{2}).RowsAfter, "1")
}

func TestBadFilesAreRefusedUntouched(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	must(s.Create(ctx, "newer"))
	s.close()
	s.ok(os.WriteFile(s.path("damaged"), bytes.Repeat([]byte("junk"), 5000), 0o600))
	s.ok(os.WriteFile(s.path("plain"), nil, 0o600))
	for name, sql := range map[string]string{"newer": "PRAGMA user_version = 99", "plain": "CREATE TABLE mine (a)"} {
		conn := must(sqlite.Open(s.path(name), sqlite.ReadWrite))
		s.ok(conn.Exec(sql))
		conn.Abandon()
	}
	s.reopen()
	for name, message := range map[string]string{"newer": "newer version", "plain": "did not make", "damaged": "damaged"} {
		before := must(os.ReadFile(s.path(name)))
		_, err := s.Ensure(ctx, name)
		s.refused(err, fault.Conflict, message)
		s.equal(bytes.Equal(before, must(os.ReadFile(s.path(name)))), "true")
	}
	var usable []bool
	for _, info := range must(s.Databases(ctx)) {
		usable = append(usable, info.Problem == "")
	}
	s.equal(usable, "[false false false true]")
	s.ok(s.Delete(ctx, "damaged"))
}

func TestAFileThatIsGoneEmptiedOrReplacedIsNotTakenForNew(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	for _, name := range []string{"emptied", "blank", "replaced", "lost", "gone", "renamed"} {
		s.clock.Advance(time.Second)
		must(s.Create(ctx, name))
	}
	s.close()
	s.ok(os.WriteFile(s.path("emptied")+walSuffix, []byte("commits"), 0o600))
	s.ok(errors.Join(os.Truncate(s.path("emptied"), 0), os.Truncate(s.path("blank"), 0), os.Remove(s.path("lost")), os.Remove(s.path("gone"))))
	blank := must(sqlite.Open(s.path("blank"), sqlite.ReadWrite))
	s.ok(blank.Exec("VACUUM"))
	blank.Close()
	s.ok(os.WriteFile(s.path("replaced"), must(os.ReadFile(s.path("shop"))), 0o600))
	s.reopen()
	for name, message := range map[string]string{"emptied": "been emptied", "blank": "been emptied", "replaced": "been replaced"} {
		before := must(os.ReadFile(s.path(name)))
		_, err := s.Ensure(ctx, name)
		s.refused(err, fault.Conflict, message)
		s.equal(bytes.Equal(before, must(os.ReadFile(s.path(name)))), "true")
	}
	s.equal(fileSize(s.path("emptied")+walSuffix), "7")
	_, err := s.Ensure(ctx, "lost")
	s.refused(err, fault.Conflict, "is missing")
	var usable []string
	infos := must(s.Databases(ctx))
	for _, info := range infos {
		if info.Problem == "" {
			usable = append(usable, info.Name)
		}
	}
	s.equal(row{len(infos), usable}, "[7 [renamed shop]]")

	// Each way out works.
	s.ok(errors.Join(s.Delete(ctx, "emptied"), s.Delete(ctx, "gone"), os.Remove(s.markPath("replaced")), s.Rename(ctx, "renamed", "lost")))
	for _, name := range []string{"emptied", "gone", "replaced", "lost", "renamed"} {
		must(s.Ensure(ctx, name))
	}
}

func TestOtherPrograms(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "", row{1})
	other := s.outside()
	s.ok(other.Exec("CREATE TABLE Mine (a)"))
	_, err := s.writer.Begin(t.Context(), Plan{Table: "mine", Mode: record.Replace})
	s.refused(err, fault.Conflict, "did not make")

	s.ok(other.Exec("BEGIN IMMEDIATE"))
	_, err = s.writer.Begin(t.Context(), into(record.Append))
	s.refused(err, fault.Temporary, "Another program has locked")
	s.ok(other.Rollback())
	s.equal(s.load(into(record.Append), "", row{2}).RowsAfter, "2")
}

func TestNothingIsCommittedToAMovedFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be moved")
	}
	s := newShop(t)
	load := s.begin(into(record.Append), "", row{1})
	s.ok(os.Rename(s.db.path, filepath.Join(s.dir, "elsewhere")))
	_, err := load.Commit(t.Context(), loaded(1))
	s.refused(err, fault.Conflict, "moved or replaced")
}

func TestAFullDisk(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "a:string", row{"kept", 1})

	s.freeSpace = func(string) (int64, error) { return 1 << 20, nil }
	_, err := s.begin(into(record.Replace), "a:string", bulky...).Commit(t.Context(), loaded(len(bulky)))
	s.refused(err, fault.Temporary, "disk is too full")
	s.freeSpace = datadir.FreeSpace

	load := s.begin(into(record.Replace), "a:string")
	load.exec("PRAGMA max_page_count = 60")
	s.refused(load.Write(t.Context(), columns("a:string"), batchOf(bulky...)), fault.Temporary, "disk is too full")
	_, err = load.Commit(t.Context(), loaded(len(bulky)))
	s.refused(err, fault.Temporary, "disk is too full")
	s.equal(row{s.query("SELECT a FROM t"), fileSize(s.db.path + walSuffix)}, "[kept 0]")
	s.equal(s.load(into(record.Append), "", row{2}).RowsAfter, "2")
}
