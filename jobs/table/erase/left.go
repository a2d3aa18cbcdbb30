package erase

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"sluice/db/catalog"
	"sluice/db/person"
	"sluice/db/storage"
	"sluice/jobs/export/destination"
	"sluice/jobs/query"
	"sluice/jobs/query/inputs"
)

// leftovers gathers what an erasure leaves alone.
type leftovers struct {
	*run
	// held is the reach of the tables that have the person, or had them when this request first ran.
	held *reach
	// wide has the same identifiers, wherever they may be.
	wide  *person.List
	lines []string
	seen  map[string]bool
}

func (l *leftovers) add(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if !l.seen[line] {
		l.lines, l.seen[line] = append(l.lines, line), true
	}
}

func (l *leftovers) mayName(database string) bool { return !slices.Contains(l.closed, database) }

// whatIsLeft describes each place that holds the person or may do so.
func (r *run) whatIsLeft(ctx context.Context, found copies) ([]string, error) {
	r.notePlaces()
	held, err := r.reach(ctx, r.request.Places)
	if err != nil {
		return nil, err
	}
	l := &leftovers{run: r, held: held, wide: r.widened(), lines: []string{}, seen: map[string]bool{}}
	for _, id := range found.doubtful {
		l.add("rejected lines of job %d, which have the value in a column that cannot be told", id)
	}
	steps := []func(context.Context) error{l.tables, l.derivedTables, l.copiesOfQueries, l.settings, l.uploads, l.imports, l.jobs, l.files}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return l.lines, nil
}

// widened lifts the identifiers' limits to a table, and for those that are telling to a column.
func (r *run) widened() *person.List {
	var rules []person.Rule
	for _, identifier := range r.order.Identifiers {
		wide := person.Identifier{Value: identifier.Value}
		if !identifier.Telling() {
			wide.Column = identifier.Column
		}
		rules = append(rules, person.Key("any").Rule(wide, r.request.Treatment))
	}
	return person.NewList(rules)
}

func (l *leftovers) tables(ctx context.Context) error {
	sightings := l.sightings
	limited := slices.ContainsFunc(l.order.Identifiers, func(i person.Identifier) bool { return i.Table != "" || i.Column != "" && i.Telling() })
	if limited {
		var err error
		if sightings, err = l.searchTables(ctx, l.wide); err != nil {
			return err
		}
	}
	for _, table := range sightings {
		name := "the table " + table.String()
		if table.Deleted {
			name = "the deleted table " + table.String()
		}
		if limited && l.outnumbersOrder(table) {
			l.add("%s, which has the value in %s", name, english.OxfordWordSeries(table.Columns, "and"))
		}
		if table.Mentions > 0 {
			l.add("%s or its undo data, where %s the value inside a longer text", name, english.Plural(int(table.Mentions), "row has", "rows have"))
		}
	}
	databases, err := l.databases(ctx, l.wide)
	if err != nil {
		return err
	}
	for _, db := range databases {
		remnants, err := db.Remnants(ctx, l.wide)
		if err != nil {
			return err
		}
		for _, remnant := range remnants {
			l.add("%s", remnant)
		}
	}
	for _, database := range l.unreachable {
		l.add("%s", database)
	}
	if len(l.closed) > 0 {
		l.add("restricted databases that you cannot write to, and their jobs")
	}
	return nil
}

// outnumbersOrder reports whether the wide search found rows in a table that the order does not take.
func (l *leftovers) outnumbersOrder(wide storage.Sighting) bool {
	rows := wide.Rows + wide.KeptRows
	if l.recorded {
		return rows > 0
	}
	for _, taken := range l.sightings {
		if taken.Place == wide.Place && taken.Deleted == wide.Deleted {
			rows -= taken.Rows + taken.KeptRows
		}
	}
	willBeRebuilt := slices.ContainsFunc(l.held.derived, func(table definedTable) bool { return table.place == wide.Place })
	return rows > 0 && !willBeRebuilt
}

func (l *leftovers) derivedTables(ctx context.Context) error {
	for _, table := range l.held.derived {
		behind := slices.ContainsFunc(table.Definition.Inputs, func(input storage.Input) bool {
			return input.Stamp != inputs.StampOf(l.Storage.Table(ctx, input.Place(table.place.Database)))
		})
		if behind && l.recorded && l.mayName(table.place.Database) {
			l.add("the derived table %s, which could not be rebuilt", table.place)
		}
	}
	return nil
}

// copiesOfQueries names where queries of the tables put their rows, perhaps without an identifier.
func (l *leftovers) copiesOfQueries(ctx context.Context) error {
	jobs, err := l.Catalog.JobsThatCopied(ctx)
	for _, job := range jobs {
		var sent struct {
			QueryJobID int64                    `json:"query_job_id"`
			To         *destination.Destination `json:"export"`
		}
		_ = json.Unmarshal(job.Spec, &sent) // The catalog has checked that it is JSON.
		if sent.QueryJobID != 0 {
			job, _ = l.Catalog.Job(ctx, sent.QueryJobID) // One that is gone reads nothing.
		}
		if !l.held.readBy(job) || !l.mayName(job.Database) {
			continue
		}
		if sent.To != nil {
			l.add("results that were sent to %s", sent.To.URL)
		}
		for _, place := range written(query.OrderOf(job.Work)) {
			table, missing := l.Storage.Table(ctx, place)
			if missing == nil && table.Definition == nil && !l.held.places[place] && l.mayName(place.Database) {
				l.add("the table %s, which a query filled from a table that had the person", place)
			}
		}
	}
	return err
}

func written(order query.Order) (places []storage.Place) {
	if order.DryRun {
		return nil
	}
	if order.Into != nil {
		places = append(places, storage.Place{Database: order.Into.Database, Table: order.Into.Table})
	}
	for _, write := range order.Writes {
		places = append(places, storage.Place{Database: cmp.Or(write.Database, order.Database), Table: write.Table})
	}
	return places
}

// thingNames words the catalog's tables. One that is missing here goes by its own name.
var thingNames = map[string]string{
	"saved_queries": "the saved query", "sources": "the source", "checks": "a check of the table", "users": "the account",
	"authentications": "the authentication", "uploads": "the name of the upload", "drafts": "a draft of a source", "audit": "the audit log",
}

// settings names what people have saved with the value in it. Editing it would change what it does.
func (l *leftovers) settings(ctx context.Context) error {
	matcher := l.wide.All()
	mentions, err := l.Catalog.Mentions(ctx, func(text string) bool { return matcher.Mentions([]byte(text)) })
	for _, mention := range mentions {
		if l.mayName(mention.Database) {
			thing := cmp.Or(thingNames[mention.Table], "among the "+strings.ReplaceAll(mention.Table, "_", " "))
			l.add("%s", strings.TrimSpace(thing+" "+mention.Name))
		}
	}
	return err
}

// uploads names the files that mention the person, or cannot be searched.
func (l *leftovers) uploads(ctx context.Context) error {
	uploads, err := l.Catalog.Uploads(ctx)
	if err != nil || len(uploads) == 0 {
		return err
	}
	loaded, err := l.wordsOfLoads(ctx)
	if err != nil {
		return err
	}
	strict := l.wide.All()
	loose := strict.Loose()
	buffer := make([]byte, searchBytes)
	for _, upload := range uploads {
		// A file's lines do not name their columns, so a short value counts only in a file that the tables were loaded from.
		matcher := strict
		if loaded[upload.ID] {
			matcher = loose
		}
		if mayHold(filepath.Join(l.Dir.Uploads(), upload.ID), matcher, buffer) {
			l.add("the upload %s (work/uploads/%s)", upload.Name, upload.ID)
		}
	}
	return nil
}

// wordsOfLoads returns the words in the specs of the jobs that loaded the tables, among which are the ids of their uploads.
func (l *leftovers) wordsOfLoads(ctx context.Context) (map[string]bool, error) {
	jobs, err := l.Catalog.Jobs(ctx, catalog.JobFilter{Kind: catalog.LoadJob})
	words := map[string]bool{}
	for _, job := range jobs {
		if l.held.fedBy(job) {
			for _, found := range word.FindAll(job.Spec, -1) {
				words[string(found)] = true
			}
		}
	}
	return words, err
}

const (
	// A file is searched in pieces that overlap by more than an identifier's longest spelling.
	searchBytes  = 1 << 20
	overlapBytes = 6 * person.MaxLength
)

// mayHold is also true of a file that is not UTF-8 text, such as a workbook or an archive.
func mayHold(path string, matcher *person.Matcher, buffer []byte) bool {
	file, err := os.Open(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	for offset := int64(0); ; offset += searchBytes - overlapBytes {
		n, err := file.ReadAt(buffer, offset)
		piece := buffer[:n]
		// A piece may start or end inside a character.
		spoilt := n - len(bytes.ToValidUTF8(piece, nil))
		if spoilt > 2*utf8.UTFMax || bytes.IndexByte(piece, 0) >= 0 || matcher.Mentions(piece) {
			return true
		}
		if err != nil {
			return !errors.Is(err, io.EOF)
		}
	}
}

// imports names the sessions that have parts, which are compressed.
func (l *leftovers) imports(ctx context.Context) error {
	sessions, err := l.Catalog.BulkImports(ctx)
	if err != nil {
		return err
	}
	for _, session := range sessions {
		parts, err := l.Catalog.BulkParts(ctx, session.ID)
		if err != nil {
			return err
		}
		if len(parts) > 0 && l.mayName(session.Database) {
			l.add("the bulk import session %s", session.Name)
		}
	}
	return nil
}

func (l *leftovers) jobs(ctx context.Context) error {
	unfinished, err := l.Catalog.UnfinishedJobs(ctx)
	for _, job := range unfinished {
		if l.mayName(job.Database) {
			l.add("job %d, which has not ended", job.ID)
		}
	}
	return err
}

// wholeCopies are the files and folders of the data directory that have data as it once was.
var wholeCopies = []struct{ pattern, what string }{
	{"backups/*", "the backup"},
	{"before-restore-*", "the data from before a restore,"},
	{"catalog.sqlite.v*", "the catalog from before an upgrade,"},
	{"databases/*.before-move", "the file from before a move to Trino,"},
}

func (l *leftovers) files(ctx context.Context) error {
	for _, copies := range wholeCopies {
		paths, err := fs.Glob(os.DirFS(string(l.Dir)), copies.pattern)
		if err != nil {
			return err
		}
		for _, path := range paths {
			name := filepath.Base(path)
			if database, _, _ := strings.Cut(name, "."); l.mayName(database) {
				l.add("%s %s", copies.what, name)
			}
		}
	}
	plan, err := l.Catalog.BackupPlan(ctx)
	if plan.Folder != "" {
		l.add("the backups in the folder for scheduled backups")
	}
	return err
}
