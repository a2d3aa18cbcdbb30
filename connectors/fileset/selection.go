package fileset

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sluice/connectors"
	"sluice/db/fault"
)

const (
	maxListed   = 2_000_000
	sampleFiles = 10
	// settleTime is longer than the step of any file system's clock.
	settleTime = 2 * time.Second
)

// Entry is a file as a listing shows it.
type Entry struct {
	// Path has slashes between its parts.
	Path     string
	Size     int64
	Modified time.Time
	// Tag is the store's own mark of the content, if it has one.
	Tag string
}

// version changes whenever the file does.
func (e Entry) version() string {
	return fmt.Sprintf("%d %d %s", e.Modified.UnixNano(), e.Size, e.Tag)
}

// Selection gathers, from a listing, the files that a run reads.
type Selection struct {
	// Prefix and After start as the options give them.
	Prefix, After string

	run *connectors.Run
	// base comes before a path to make the name that people and tables know a file by.
	base    string
	pattern *regexp.Regexp
	chosen  []Entry

	listed, hidden, matched int
}

// Select starts an empty selection, for options that have passed Check.
func Select(run *connectors.Run, base string) *Selection {
	return &Selection{
		Prefix: run.Options[PrefixOption], After: run.Options[LastPathOption],
		run: run, base: base, pattern: regexp.MustCompile(run.Options[patternOption]),
	}
}

// Name is what people and tables know a file by.
func (s *Selection) Name(entry Entry) string { return s.base + entry.Path }

// Wants counts a listed file, and reports whether the options ask for it.
func (s *Selection) Wants(path string) bool {
	s.listed++
	if s.listed%1000 == 0 {
		s.run.Progress(humanize.Comma(int64(s.listed))+" files listed", 0, 0)
	}
	if !strings.HasPrefix(path, s.Prefix) || path <= s.After || !s.pattern.MatchString(path) {
		return false
	}
	if s.hides(path) {
		s.hidden++
		return false
	}
	return true
}

// IsHidden knows what editors, systems and Spark leave beside the data, and
// the names that copies have while they are under way.
func IsHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || slices.Contains([]string{"_SUCCESS", "_temporary", "_metadata", "_common_metadata", "Thumbs.db", "desktop.ini"}, name) ||
		strings.HasPrefix(name, "_started_") || strings.HasPrefix(name, "_committed_") ||
		strings.HasSuffix(name, "_$folder$") || slices.Contains([]string{".part", ".partial", ".filepart", ".crdownload", ".tmp"}, path.Ext(name))
}

// hides reports whether a path has a hidden part that the prefix does not ask for.
func (s *Selection) hides(path string) bool {
	folder, start := split(s.Prefix)
	parts := strings.Split(path[len(folder):], "/")
	if IsHidden(start) {
		parts = parts[1:]
	}
	return slices.ContainsFunc(parts, IsHidden)
}

// split parts a prefix into a folder, with its slash, and the start of a name.
func split(prefix string) (folder, start string) {
	at := strings.LastIndexByte(prefix, '/') + 1
	return prefix[:at], prefix[at:]
}

// Add takes a wanted file, unless the table knows it.
func (s *Selection) Add(entry Entry) {
	s.matched++
	if !s.run.Known(s.Name(entry), entry.version()) && (s.run.Sample == 0 || entry.Size > 0) {
		s.chosen = append(s.chosen, entry)
	}
}

// Full reports that the listing should stop.
func (s *Selection) Full() bool {
	return s.listed > maxListed || s.run.Sample > 0 && len(s.chosen) >= sampleFiles
}

// Entries ends the listing, and returns the files to read in the order of their paths.
func (s *Selection) Entries() ([]Entry, error) {
	place := s.base + s.Prefix
	if s.listed > maxListed {
		return nil, fault.New(fault.TooLarge, "more than the limit of %s files start with %s", humanize.Comma(maxListed), place).
			WithRemedy(fault.Choose("Give a longer prefix", "in."+PrefixOption))
	}
	if s.hidden > 0 {
		s.run.Logf("Hidden or unfinished files left out: %d", s.hidden)
	}
	// A mistyped prefix or an unmounted disk must not pass for "no data" and empty a table.
	if s.matched == 0 && (s.run.Sample > 0 || !s.run.Options.Bool(connectors.Incremental)) {
		if s.listed == 0 && s.After == "" {
			return nil, fault.New(fault.NotFound, "no file's path starts with %s", place).WithRemedy(fault.Choose("Correct the prefix", "in."+PrefixOption))
		}
		return nil, fault.New(fault.NotFound, "no file that starts with %s is left to read; hidden files are left out, and those up to the last path", place).
			WithRemedy(fault.Choose("Correct the pattern", "in."+patternOption))
	}
	if s.run.Sample == 0 {
		s.run.Logf("Files found under %s: %d. Files to read: %d", place, s.matched, len(s.chosen))
	}
	Sort(s.chosen, func(e Entry) string { return e.Path })
	// A folder that changes while it is listed may show a file twice.
	return slices.CompactFunc(s.chosen, func(a, b Entry) bool { return a.Path == b.Path }), nil
}

// Version is that of an entry, unless the file is so fresh that it could still
// change without its time doing so.
func (s *Selection) Version(entry Entry) string {
	if settled := entry.Modified.Unix() > 0 && entry.Modified.Before(s.run.Start.Add(-settleTime)); settled || entry.Tag != "" {
		return entry.version()
	}
	return ""
}
