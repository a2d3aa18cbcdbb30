package fileset_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/connectors/conformance"
	"sluice/connectors/fileset"
	"sluice/connectors/option"
	"sluice/db/fault"
)

// shelf is a store, and its connector, whose files repeat the byte x.
type shelf struct {
	entries []fileset.Entry
	broken  string
	copied  []string
	bytes   int64
}

func open(t *testing.T, paths ...string) (*shelf, *conformance.Harness) {
	s := &shelf{}
	s.add(paths...)
	return s, conformance.New(t, s)
}

func (s *shelf) add(paths ...string) {
	for _, path := range paths {
		s.entries = append(s.entries, fileset.Entry{Path: path, Size: 1, Modified: conformance.Epoch.Add(-time.Hour)})
	}
}

func (*shelf) Spec() connectors.Spec {
	return connectors.Spec{Source: fileset.Options("all"), CheckSource: fileset.Check}
}
func (*shelf) Test(context.Context, *connectors.Run) error { return nil }
func (*shelf) Close() error                                { return nil }

func (s *shelf) Fetch(ctx context.Context, run *connectors.Run) (connectors.Result, error) {
	s.copied = nil
	return fileset.Select(run, "").Fetch(ctx, func(context.Context) (fileset.Store, error) { return s, nil })
}

func (s *shelf) List(_ context.Context, selection *fileset.Selection) error {
	for _, entry := range s.entries {
		if !selection.Full() && selection.Wants(entry.Path) {
			selection.Add(entry)
		}
	}
	return nil
}

func (s *shelf) Copy(_ context.Context, to io.Writer, entry fileset.Entry, start, end int64) error {
	if entry.Path == s.broken {
		return errors.New("broken")
	}
	s.copied, s.bytes = append(s.copied, entry.Path), s.bytes+end-start
	_, err := io.WriteString(to, strings.Repeat("x", int(end-start)))
	return err
}

func TestChoiceAndOrder(t *testing.T) {
	paths := []string{"b.csv", "a/2.json", "a/1.csv", "a/.3.csv", "a/~$4.xlsx", "a/5.csv.part", "a/_SUCCESS", "a/_temporary/6.csv", "a/_7.csv", ".git/8", ".git/.9"}
	for want, options := range map[string]option.Values{
		"a/1.csv a/2.json a/_7.csv b.csv": {},
		"a/1.csv a/_7.csv":                {"path_prefix": "a", "path_match_pattern": `\.csv$`},
		"a/_7.csv b.csv":                  {"last_path": "a/2.json"},
		"a/.3.csv":                        {"path_prefix": "a/."},
		".git/8":                          {"path_prefix": ".git/"},
		"":                                {"path_prefix": "a/5", "incremental": "true"},
	} {
		_, h := open(t, paths...)
		h.Set(options)
		if strings.Join(h.MustFetch().Names, " ") != want {
			t.Errorf("%v: got %q", options, h.MustFetch().Names)
		}
	}
}

func TestNoMatchIsNeverAnEmptyRead(t *testing.T) {
	_, h := open(t, "a.csv")
	for _, options := range []option.Values{{"path_prefix": "b"}, {"path_match_pattern": "json"}, {"last_path": "a.csv"}} {
		h.Options = options
		h.MustRefuse(fault.NotFound, "no file")
	}
	h.Options = option.Values{"path_match_pattern": "*.csv"}
	h.MustRefuse(fault.Invalid, "must be a regular expression")
}

func TestOnlyNewAndFreshFilesAreFetched(t *testing.T) {
	s, h := open(t, "m", "n", "fresh")
	s.entries[2].Modified, h.Options["incremental"] = h.Now(), "true"
	h.MustFetch()
	s.add("a")
	s.entries[1].Size++
	h.Clock.Advance(time.Hour)
	for _, want := range [][]string{{"a", "fresh", "n"}, nil} {
		h.MustFetch()
		if !slices.Equal(s.copied, want) {
			t.Errorf("fetched %q, want %q", s.copied, want)
		}
	}
}

func TestARetryKeepsWhatStillHolds(t *testing.T) {
	for name, c := range map[string]struct {
		incremental, copied, spooled string
		meanwhile                    func(*shelf)
	}{
		"a later file":                 {"false", "d e", "b c d e", func(s *shelf) { s.add("e") }},
		"an earlier file":              {"false", "a b c d", "a b c d", func(s *shelf) { s.add("a") }},
		"an earlier file, incremental": {"true", "a d", "b c a d", func(s *shelf) { s.add("a") }},
		"a changed file":               {"true", "b c d", "b c d", func(s *shelf) { s.entries[0].Size++ }},
		"a removed file":               {"true", "c d", "c d", func(s *shelf) { s.entries = s.entries[1:] }},
	} {
		s, h := open(t, "b", "c", "d")
		s.broken, h.Options["incremental"] = "d", c.incremental
		if _, err := h.Fetch(t.Context()); err == nil {
			t.Fatal("the first attempt succeeded")
		}
		s.broken = ""
		c.meanwhile(s)
		if got := h.MustFetch().Names; strings.Join(got, " ") != c.spooled || strings.Join(s.copied, " ") != c.copied {
			t.Errorf("%s: fetched %q, and has %q", name, s.copied, got)
		}
	}
}

func TestAPreviewFetchesLittle(t *testing.T) {
	s, h := open(t, "a", "b", "c")
	h.Sample, s.entries[1].Size = 100, 1<<40
	h.MustFetch()
	if !slices.Equal(s.copied, []string{"a"}) {
		t.Errorf("fetched %q", s.copied)
	}

	h.Options["path_prefix"], s.bytes = "b", 0
	run, _ := h.Run()
	result, err := s.Fetch(t.Context(), run)
	if err != nil {
		t.Fatal(err)
	}
	content, _ := result.Files[0].Open()
	defer content.Close()
	across, end := make([]byte, 4), make([]byte, 4)
	_, err = content.ReadAt(across, 1<<20-2)
	if n, atEnd := content.ReadAt(end, 1<<40-3); err != nil || string(across) != "xxxx" || n != 3 || !errors.Is(atEnd, io.EOF) || s.bytes != 3<<20 {
		t.Errorf("read %q (%v) and %d bytes (%v) by fetching %d", across, err, n, atEnd, s.bytes)
	}
}

func TestPathsThatDifferOnlyInNumbersLoadInTheirOrder(t *testing.T) {
	for _, want := range []string{"1/e_9.csv 1/e_10.csv 2/e_1.csv 10/e_1.csv", "01H10Z.csv 01H9AZ.csv", "a.csv e_9.csv e_10.csv", ""} {
		paths := strings.Fields(want)
		slices.Reverse(paths)
		fileset.Sort(paths, func(path string) string { return path })
		if got := strings.Join(paths, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
