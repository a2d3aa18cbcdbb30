//go:build linux

package faults

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"sluice/cmd/client"
	"sluice/connectors/option"
)

// Every value of the person who is erased has the word "marked", and nobody else's does.
const (
	markedEmail = "ann.marked@example.com"
	markedPhone = "tel-marked"
)

// people is a file in which the person has an address.
func people(address string) string {
	var text strings.Builder
	text.WriteString("id,email,phone,total\n")
	for id := 1; id <= 300; id++ {
		if id == 7 {
			fmt.Fprintf(&text, "7,%s,%s,70\n", address, markedPhone)
		} else {
			fmt.Fprintf(&text, "%d,p%[1]d@example.com,tel-%[1]d,%[1]d0\n", id)
		}
	}
	return text.String()
}

type planted struct {
	*site
	// undoable are the jobs to undo, in order.
	undoable []string
}

func (p *planted) sql(query string) string {
	p.Helper()
	id, err := p.issue(p.Context(), "/v3/job/issue/presto/a", client.Params{"query": query})
	must(p, err)
	must(p, p.await(p.Context(), id))
	return id
}

func (p *planted) load(file, content, database, table string, out client.Params) {
	p.Helper()
	in := client.Params{"type": "file", "path_prefix": p.write(file, content)}
	must(p, p.complete(p.Context(), "/api/loads", client.Params{"database": database, "table": table, "in": in, "out": out}))
}

func (p *planted) undoLater() {
	p.undoable = slices.Insert(p.undoable, 0, p.value(p.catalog(), "SELECT max(id) FROM jobs WHERE kind IN ('load', 'query')"))
}

// plant takes the person through every feature that stores data.
func plant(t *testing.T) *planted {
	p, ctx := &planted{site: newSite(t)}, t.Context()
	p.start()
	now, before := people(markedEmail), people("old.marked@example.com")
	merge := client.Params{"mode": "merge", "merge_keys": []string{"id"}}

	for table, out := range map[string]client.Params{"replaced": {"mode": "replace"}, "merged": merge} {
		p.load("people.csv", before, "a", table, out)
		p.load("people.csv", now, "a", table, out)
		p.undoLater()
	}
	p.load("people.csv", people(" Ann.MARKED@example.com "), "a", "people", nil)
	p.load("events.jsonl", `{"n":1,"by":[{"mail":"ann.marked\u0040example.com"}]}`+"\n"+`{"n":2,"by":[{"mail":"p1@example.com"}]}`, "b", "events", nil)
	p.load("broken.jsonl", `{"n":3}`+"\n"+`{"n":4,"by":"ann.marked\u0040example.com`+"\n", "b", "events", client.Params{"stop_on_invalid_record": false})
	misfit := "id,email,phone,total\n" + markedEmail + ",x," + markedPhone + ",1\n"
	if p.upload(ctx, "misfit.csv", misfit, "a", "people", nil) == nil {
		t.Fatal("a load of an address into a column of numbers should fail, and quote it")
	}
	must(t, p.upload(ctx, "others.csv", "id,email\n1,p1@example.com\n", "b", "others", nil))
	must(t, p.upload(ctx, "people.csv", now, "b", "uploaded", nil))
	must(t, p.complete(ctx, "/api/previews", client.Params{"in": client.Params{"type": "file", "path_prefix": p.write("people.csv", now)}}))

	p.saveSource("b", "synced", "", option.Values{"type": "file", "path_prefix": p.write("synced/people.csv", now)}, client.Params{"mode": "replace"})
	must(t, p.complete(ctx, "/v3/bulk_loads/synced/jobs", nil))
	p.run("table:import", "b", "streamed", "--json", "--auto-create-table", p.write("stream.jsonl", `{"time":1,"email":"`+markedEmail+`"}`+"\n"))
	p.run("import:create", "late", "a", "people")
	p.run("import:upload", "late", p.write("late.csv", misfit+"7,"+markedEmail+","+markedPhone+",70\n1000,late@example.com,tel-1000,0\n"))
	p.run("import:perform", "late", "-w")

	p.load("people.csv", now, "a", "swapped", nil)
	p.load("one.csv", "id\n1\n", "a", "staging", nil)
	p.run("table:swap", "a", "swapped", "staging")
	p.run("table:delete", "a", "staging", "-f")

	p.sql("CREATE VIEW contacts AS SELECT id, phone FROM people")
	p.sql("CREATE MATERIALIZED VIEW phones AS SELECT phone FROM contacts")
	p.sql("CREATE TABLE copied AS SELECT id, email, phone FROM people")
	p.sql("CREATE TABLE totals AS SELECT sum(total) AS total FROM people")
	p.sql("CREATE TABLE second_hand AS SELECT total FROM totals")
	p.run("table:rename", "a", "totals", "sums")
	p.sql("DELETE FROM copied WHERE id < 10")
	p.undoLater()
	p.sql("SELECT phone FROM contacts")
	p.sql("SELECT count(*) FROM people WHERE email = '" + markedEmail + "'")
	p.run("check:add", "a", "people", "--unique", "id")
	p.run("query", "-w", "-d", "a", "-r", "file://"+p.path("out/sent.csv"), "SELECT * FROM people")
	p.run("workflow", "run", p.write("flow/look.dig", "+look:\n  td>:\n  database: a\n  store_last_results: true\n  query: SELECT email FROM merged WHERE id = 7\n"+
		"+say:\n  echo>: found ${td.last_results.email}\n"))
	p.run("workflow", "push", filepath.Dir(p.write("pushed/greet.dig", "+say:\n  echo>: hello "+markedEmail+"\n")))
	p.run("sched:create", "hers", "", "-d", "a", "SELECT * FROM people WHERE email = '"+markedEmail+"'")
	p.run("backup", p.path("backup.tar.gz"))
	return p
}

// holders returns the files of the data directory that have a text in any case, also once they are unzipped.
func (p *planted) holders(text string) (names []string) {
	must(p, fs.WalkDir(os.DirFS(p.data), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, _ := os.ReadFile(filepath.Join(p.data, name)) // A log may have gone meanwhile.
		if unzipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, _ = io.ReadAll(unzipped) // What can be read is searched.
		}
		if bytes.Contains(bytes.ToLower(data), []byte(text)) {
			names = append(names, name)
		}
		return nil
	}))
	return names
}

// expectOnlyListed fails if a file has the person, unless the report names it.
func (p *planted) expectOnlyListed(report string) {
	p.Helper()
	for _, name := range p.holders("marked") {
		folder, _, _ := strings.Cut(name, "/")
		switch {
		case strings.Contains(report, "("+name+")"):
		case strings.HasPrefix(name, "work/parts/") && strings.Contains(report, "the bulk import session late"):
		case strings.HasPrefix(folder, "before-restore-") && strings.Contains(report, folder):
		default:
			p.Errorf("%s has the person, and is not listed in:\n%s", name, report)
		}
	}
}

// everyoneElse returns the rows of the others, table by table.
func (p *planted) everyoneElse() (rows []string) {
	for _, table := range []string{"a.replaced", "a.merged", "a.people", "a.copied", "b.uploaded", "b.synced"} {
		database, name, _ := strings.Cut(table, ".")
		rows = append(rows, p.value(p.database(database), "SELECT id || email || phone FROM "+name+" WHERE id NOT IN (7, 1000) ORDER BY id"))
	}
	return append(rows, p.value(p.database("a"), "SELECT phone FROM phones WHERE phone NOT IN (?, 'tel-1000') ORDER BY 1", markedPhone),
		p.value(p.database("b"), "SELECT n FROM events WHERE n > 1"))
}

// killWhile kills the server in the middle of an erasure, which another program holds up in database b.
func (p *planted) killWhile(obstacle string, reached func() bool) {
	other := p.shell(p.database("b"))
	other.do(obstacle)
	ctx, cancel := context.WithCancel(p.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		ended <- p.post(ctx, "/api/erasures", client.Params{"identifiers": []string{markedEmail}, "confirm": true})
	}()
	eventually(p, func() error {
		if !reached() {
			return fmt.Errorf("the erasure has not come to %s", obstacle)
		}
		return nil
	})
	p.stop(syscall.SIGKILL)
	if <-ended == nil {
		p.Fatal("the erasure ended before the kill")
	}
	other.quit()
	p.start()
}

func TestAnErasedPersonIsGoneAndStaysGone(t *testing.T) {
	t.Parallel()
	for name, killed := range map[string]bool{"at once": false, "after two kills": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := plant(t)
			others := p.everyoneElse()
			if killed {
				p.killWhile("BEGIN IMMEDIATE;", func() bool { return p.value(p.database("a"), "SELECT count(*) FROM people WHERE id = 7") == "0" })
				p.killWhile("BEGIN; SELECT count(*) FROM uploaded;", func() bool { return p.value(p.catalog(), "SELECT count(*) FROM rejects") == "0" })
			}
			report := p.eraseAndCheckTheList()
			if !slices.Equal(p.everyoneElse(), others) {
				t.Error("the erasure changed other people's rows")
			}
			p.tryToBringBack()
			p.expectOnlyListed(report)
			if !killed {
				p.restoreAndLift()
			}
		})
	}
}

func (p *planted) eraseAndCheckTheList() (report string) {
	report = p.run("erase", markedEmail, "-f")
	for _, listed := range []string{
		"Erased " + markedEmail, "the saved query hers", "the upload people.csv", "the upload misfit.csv", "sent.csv", "Request 1 ",
		"the table a.sums", "the table a.second_hand", "the workflow project pushed", "the errors and logs of jobs",
	} {
		if !strings.Contains(report, listed) {
			p.Errorf("%q is missing from:\n%s", listed, report)
		}
	}
	if strings.Contains(report, "others.csv") {
		p.Errorf("an upload without the person is listed:\n%s", report)
	}
	// The catalog has the person only in the saved query.
	p.run("sched:delete", "hers")
	report = p.run("erase", markedEmail, "-f")
	p.expectOnlyListed(report)
	return report
}

// tryToBringBack changes the secret key, runs every source, and undoes what can be undone.
func (p *planted) tryToBringBack() {
	p.stop(syscall.SIGTERM)
	p.run("secret:rotate")
	p.start()
	p.write("synced/people.csv", people("ANN.marked@example.com"))
	must(p, p.complete(p.Context(), "/v3/bulk_loads/synced/jobs", nil))
	if counted := p.value(p.catalog(), "SELECT counts ->> 'erased' FROM jobs WHERE kind = 'load' ORDER BY id DESC LIMIT 1"); counted != "1" {
		p.Errorf("the run counts %q rows of erased people", counted)
	}
	p.run("import:commit", "late", "-w")
	p.run("table:import", "b", "streamed", "--json", "--force", p.path("stream.jsonl"))
	p.load("broken.jsonl", `{"n":0}`+"\n"+`{"by":"`+markedEmail+"\n", "b", "events", client.Params{"stop_on_invalid_record": false})
	for _, job := range p.undoable {
		p.run("job:undo", job)
	}
	p.run("table:restore", "a", "staging")
	for _, table := range []string{"replaced", "merged", "copied", "staging"} {
		if rows := p.value(p.database("a"), "SELECT count(*) FROM "+table); rows != "299" {
			p.Errorf("after undoing, %s has %s rows of the 299 others", table, rows)
		}
	}
}

func (p *planted) restoreAndLift() {
	p.stop(syscall.SIGTERM)
	p.run("restore", p.path("backup.tar.gz"))
	for _, name := range p.holders(markedEmail) {
		if strings.HasPrefix(name, "databases/") {
			p.Errorf("the restore brought the person back to %s", name)
		}
	}
	p.run("sched:delete", "hers")
	p.expectOnlyListed(p.run("erase", markedEmail, "-f"))

	const hers = "SELECT count(*) FROM fresh WHERE id = 7"
	file := p.write("people.csv", people(markedEmail))
	p.run("load", file, "b.fresh", "--mode", "replace")
	before := p.value(p.database("b"), hers)
	p.run("erase:lift", "1")
	p.run("load", file, "b.fresh", "--mode", "replace")
	if after := p.value(p.database("b"), hers); before != "0" || after != "1" {
		p.Errorf("a load brought %s of the person's rows before the request was lifted, and %s after", before, after)
	}
}

func TestErasingSeesThroughFilters(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start()
	const phonesOf = "SELECT count(*) || ' rows, ' || count(phone) || ' phones' FROM "
	load := func(table string, filter client.Params) string {
		in := client.Params{"type": "file", "path_prefix": s.write("people.csv", people(markedEmail))}
		must(t, s.complete(t.Context(), "/api/loads", client.Params{
			"database": "a", "table": table, "in": in, "filters": []client.Params{filter}, "out": client.Params{"mode": "replace"},
		}))
		return s.value(s.database("a"), phonesOf+table)
	}
	hash := client.Params{"type": "hash", "columns": []client.Params{{"name": "id"}, {"name": "email"}}}
	load("hashed", hash)
	s.run("erase", strings.ToUpper(markedEmail), "id=8", "-f")
	s.run("erase", "p9@example.com", "--blank", "phone", "-f")
	for when, got := range map[string]string{"after the erasure": s.value(s.database("a"), phonesOf+"hashed"), "in a later load": load("hashed", hash)} {
		if got != "298 rows, 297 phones" {
			t.Errorf("%s, the hashed table has %s", when, got)
		}
	}
	if got := load("thinned", client.Params{"type": "remove_columns", "remove": []string{"email"}}); got != "298 rows, 297 phones" {
		t.Errorf("a load that drops the addresses brings %s", got)
	}
}

func TestErasingListsAColumnThatIsNamedAfterThePerson(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run("load", s.write("visits.jsonl", `{"day":1,"`+markedEmail+`":3}`+"\n"), "a.visits")
	if report := s.run("erase", markedEmail, "-f"); !strings.Contains(report, "the name of a column that a.visits has or had") {
		t.Errorf("the column is missing from:\n%s", report)
	}
}
