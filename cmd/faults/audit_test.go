//go:build linux

package faults

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// observation is what the files say of one table.
type observation struct {
	digest                          string
	successes, undone, loadedByJobs int

	// These are for the table of an incremental source.
	ids       []string
	idSet     map[string]bool
	position  time.Time
	heldFiles int
}

// observe reads a table; idColumn is "" unless an incremental source fills it.
func (s *site) observe(database, table, idColumn string) observation {
	file := s.database(database)
	number := func(file, query string) int {
		n, err := strconv.Atoi(s.value(file, query, table))
		must(s, err)
		return n
	}
	const succeeded = ` FROM jobs WHERE table_name = ? AND kind IN ('load', 'commit') AND status = 'success'`
	seen := observation{
		digest:       rows{}.digest(),
		successes:    number(s.catalog(), `SELECT count(*)`+succeeded),
		loadedByJobs: number(s.catalog(), `SELECT coalesce(sum(counts ->> 'loaded'), 0)`+succeeded),
	}
	jobs := s.value(s.catalog(), `SELECT json_group_array(id)`+succeeded, table)
	seen.undone = len(s.list(file, `SELECT id FROM _sluice_ledger WHERE undone AND job_id IN (SELECT value FROM json_each(?))`, jobs))
	count := "0"
	if number(file, `SELECT count(*) FROM sqlite_schema WHERE name = ?`) > 0 {
		count = s.value(file, `SELECT count(*) FROM `+table)
	}
	if idColumn == "" {
		if count != "0" {
			seen.digest = s.value(file, digestSQL+table)
		}
		return seen
	}
	if count != "0" {
		seen.ids, seen.idSet = s.list(file, `SELECT `+idColumn+` FROM `+table), map[string]bool{}
	}
	for _, id := range seen.ids {
		seen.idSet[id] = true
	}
	const ofTable = ` WHERE table_id = (SELECT id FROM _sluice_tables WHERE name = ?)`
	seen.heldFiles = number(file, `SELECT count(DISTINCT name) FROM _sluice_files`+ofTable)
	position := number(file, `SELECT coalesce((SELECT unixepoch(cursor ->> 'position') FROM _sluice_ledger`+ofTable+` AND cursor IS NOT NULL ORDER BY id DESC), 0)`)
	if position != 0 {
		seen.position = time.Unix(int64(position), 0)
	}
	return seen
}

// whileQuiet calls look with no job at work: once, unless a retry starts meanwhile.
func (s *site) whileQuiet(look func()) {
	const (
		busy = `SELECT id || ' is ' || status FROM jobs WHERE status IN ('running', 'waiting') OR status = 'queued' AND wait_until IS NULL`
		all  = `SELECT count(*) || ' ' || sum(status = 'queued') FROM jobs`
	)
	eventually(s, func() error {
		before := s.value(s.catalog(), all)
		if jobs := s.value(s.catalog(), busy); jobs != "" {
			return errors.New("job " + jobs)
		}
		look()
		if s.value(s.catalog(), all) != before {
			return errors.New("jobs keep starting")
		}
		return nil
	})
}

// checkFiles checks the structure of every SQLite file.
func (s *site) checkFiles() {
	s.Helper()
	databases, err := filepath.Glob(s.database("*"))
	must(s, err)
	for _, file := range append(databases, s.catalog()) {
		if verdict := s.value(file, `PRAGMA integrity_check`); verdict != "ok" {
			s.Fatalf("%s: %s", file, verdict)
		}
	}
}

// checkRowCounts compares the count that Sluice shows for each table with the true one.
func (s *site) checkRowCounts(database string) {
	file := s.database(database)
	for _, pair := range s.list(file, `SELECT name || ' ' || coalesce(description ->> 'rows', 0) FROM _sluice_tables
		WHERE name IS NOT NULL AND (description -> 'definition' IS NULL OR description ->> '$.definition.materialized')`) {
		table, shown, _ := strings.Cut(pair, " ")
		if count := s.value(file, `SELECT count(*) FROM `+table); count != shown {
			s.Fatalf("%s has %s rows, and Sluice shows %s", table, count, shown)
		}
	}
}

// strays returns an error that names the files in work/ that no catalog row owns.
func (s *site) strays() error {
	owned := s.list(s.catalog(), `
		SELECT 'uploads/' || id FROM uploads
		UNION ALL SELECT 'parts/' || file FROM bulk_parts
		UNION ALL SELECT 'results/' || id FROM jobs WHERE kind IN ('query', 'preview')
		UNION ALL SELECT 'spool/' || load_id FROM jobs WHERE status IN ('queued', 'running', 'waiting') OR kind = 'preview'`)
	found, err := fs.Glob(os.DirFS(filepath.Join(s.data, "work")), "*/*")
	must(s, err)
	found = slices.DeleteFunc(found, func(name string) bool { return slices.Contains(owned, name) })
	if len(found) > 0 {
		return fmt.Errorf("nothing owns these in work/: %q", found)
	}
	return nil
}
