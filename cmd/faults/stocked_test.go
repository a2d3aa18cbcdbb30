//go:build linux

package faults

import "regexp"

// stocked is a site whose databases "hurt" and "other" each have a table "it".
type stocked struct {
	*site
	*dice
	held map[string]rows
}

func (s *site) stock() *stocked {
	st := &stocked{s, newDice(1, 1), map[string]rows{}}
	for _, database := range []string{"hurt", "other"} {
		must(s, st.load(database, "append", 3000))
	}
	return st
}

// load adds to the model what Sluice acknowledges.
func (s *stocked) load(database, mode string, count int) error {
	input := s.rows(count)
	args := []string{"load", s.write("input.csv", input.csv()), database + ".it", "--mode", mode}
	if mode == "merge" {
		args = append(args, "--merge-keys", "id")
	}
	return s.acknowledge(database, mode, input, second(s.try(s.Context(), args...)))
}

func (s *stocked) acknowledge(database, mode string, input rows, err error) error {
	if err == nil {
		s.held[database] = s.held[database].loaded(mode, input)
	}
	return err
}

func second[T any](_ T, err error) error { return err }

// refused wants an error that names its cause.
func (s *site) refused(err error, pattern string) {
	s.Helper()
	if err == nil || !regexp.MustCompile(`(?s)`+pattern).MatchString(err.Error()) {
		s.Errorf("got %v\nwant an error that matches %q", err, pattern)
	} else {
		s.Log(err)
	}
}

// whole checks that a database holds what was acknowledged, and takes a load.
func (s *stocked) whole(database string) {
	s.Helper()
	must(s, s.load(database, "append", 10))
	if got, want := s.run("query", "-d", database, "-w", "-f", "csv", digestSQL+"it"), s.held[database].digest(); got != want {
		s.Errorf("%s has %s, want %s", database, got, want)
	}
}

// recovered checks everything once a fault is over.
func (s *stocked) recovered() {
	s.Helper()
	s.whileQuiet(func() {})
	s.whole("hurt")
	s.whole("other")
	s.checkFiles()
	eventually(s, s.strays)
}
