package erase

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"sluice/db/catalog"
	"sluice/db/person"
	"sluice/db/storage"
	"sluice/jobs/query/inputs"
)

// leftovers gathers what an erasure leaves alone.
type leftovers struct {
	*run
	// held is the reach of the tables that have the person, or had them when this request first ran.
	held *reach
	// wide has the same identifiers, wherever they may be.
	wide *person.List
	// everyTable is what the search for those has seen.
	everyTable []storage.Sighting
	lines      []string
	seen       map[string]bool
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
	quoting := catalog.JobsQuoting(found.edits)
	if r.resumed && r.recorded {
		// The run that was cut short may have made the edits, and they do not say whose value they took.
		if quoting, err = r.Catalog.JobsWithMark(ctx, person.Mark); err != nil {
			return nil, err
		}
	}
	if len(quoting) > 0 {
		l.add("what stands beside the value in the errors and logs of %s", jobNames(quoting))
	}
	steps := []func(context.Context) error{l.tables, l.derivedTables, l.copiesOfQueries, l.settings, l.workflows, l.uploads, l.imports, l.jobs, l.files}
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
		rules = append(rules, r.rulesFor("any", wide)...)
	}
	return person.NewList(rules)
}

func (l *leftovers) tables(ctx context.Context) error {
	l.everyTable = l.sightings
	limited := slices.ContainsFunc(l.order.Identifiers, func(i person.Identifier) bool { return i.Table != "" || i.Column != "" && i.Telling() })
	if limited {
		var err error
		if l.everyTable, err = l.searchTables(ctx, l.wide); err != nil {
			return err
		}
	}
	for _, table := range l.everyTable {
		name := nameOf(table)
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

func nameOf(table storage.Sighting) string {
	if table.Deleted {
		return "the deleted table " + table.String()
	}
	return "the table " + table.String()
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
	return rows > 0 && !l.held.rebuilds(wide.Place)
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

// workflows names the files and variables that have the value. They are encrypted, so settings cannot see it.
func (l *leftovers) workflows(ctx context.Context) error {
	matcher := l.wide.All()
	bundles, err := l.Catalog.Bundles(ctx)
	for _, bundle := range bundles {
		// What the key does not open is of no use to anyone.
		files, _ := l.Box.Open(bundle.Files)
		params, _ := l.Box.Open(bundle.Params)
		texts := slices.Collect(maps.Values(files))
		for name, value := range params {
			texts = append(texts, name+"="+value)
		}
		switch {
		case !slices.ContainsFunc(texts, func(text string) bool { return matcher.Mentions([]byte(text)) }):
		case bundle.RunID == 0:
			l.add("the files or variables of the workflow project %s", bundle.Project)
		default:
			l.add("the files or variables of workflow run %d", bundle.RunID)
		}
	}
	return err
}

// jobNames names the first few of some jobs.
func jobNames(ids []int64) string {
	const mostNamed = 10
	var names []string
	for _, id := range ids[:min(len(ids), mostNamed)] {
		names = append(names, fmt.Sprint(id))
	}
	if len(ids) > mostNamed {
		names = append(names, fmt.Sprint(len(ids)-mostNamed, " more"))
	}
	return english.PluralWord(len(ids), "job", "") + " " + english.OxfordWordSeries(names, "and")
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
	if len(plan.EarlierFolders) > 0 {
		l.add("the backups in the folders that were used before")
	}
	return err
}
