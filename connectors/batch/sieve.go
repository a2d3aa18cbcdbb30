package batch

import (
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"sluice/connectors"
	"sluice/db/record"
)

// sieve passes on the records of an export that the source asked for.
type sieve struct {
	run    *connectors.Run
	window record.Range
	// orchestrations are the wanted ids without their prefixes.
	orchestrations []string
	// filtered says that Batch has applied that filter, so an event that names
	// no orchestration belongs to one of them.
	filtered bool
}

func newSieve(run *connectors.Run, window record.Range, filtered bool) *sieve {
	s := &sieve{run: run, window: window, filtered: filtered}
	for _, id := range run.Options.List(orchestrationsOption) {
		s.orchestrations = append(s.orchestrations, withoutPrefix(id))
	}
	return s
}

// withoutPrefix makes orch_4mz8 and orchestration_4mz8 the same; Batch shows both.
func withoutPrefix(id string) string {
	return strings.TrimPrefix(strings.TrimPrefix(id, "orchestration_"), "orch_")
}

func (s *sieve) hasEnough(seen *tally) bool {
	return s.run.Sample > 0 && seen.Kept >= int64(s.run.Sample)
}

// copy writes one file's wanted records to a part, as JSON Lines.
func (s *sieve) copy(part io.Writer, file io.Reader, seen *tally) error {
	flat := &flattener{names: newNames(s.run.Options)}
	isLog := readsLog(s.run.Options)
	var line []byte
	err := eachRecord(file, func(decoder *jsontext.Decoder) (bool, error) {
		if err := flat.read(decoder); err != nil {
			return false, err
		}
		if isLog && (!s.inOrchestration(flat, seen) || !s.inWindow(flat, seen)) {
			return true, nil
		}
		seen.Kept++
		line = flat.appendLine(line[:0])
		_, err := part.Write(line)
		return !s.hasEnough(seen), err
	})
	for name, column := range flat.columns {
		if column.filled {
			seen.Filled[name] = true
		}
	}
	return err
}

var orchestrationNames = []string{"orchestration_id"}

func (s *sieve) inOrchestration(flat *flattener, seen *tally) bool {
	if len(s.orchestrations) == 0 {
		return true
	}
	id := flat.find(orchestrationNames, func(value jsontext.Value) bool { return value.Kind() != 'n' })
	if id == nil {
		seen.Unlabelled++
		return s.filtered
	}
	seen.Labelled++
	wanted := slices.Contains(s.orchestrations, withoutPrefix(unquote(id)))
	if !wanted {
		seen.Foreign++
	}
	return wanted
}

func (s *sieve) inWindow(flat *flattener, seen *tally) bool {
	at, found := flat.date()
	switch {
	case !found:
		seen.Undated++
		return true
	case at.Before(askedFrom(s.window)):
		// Batch chose it by some other time, such as its arrival, so the run
		// that read the record's own time has not seen it.
		seen.Early++
		if seen.Early == 1 || at.Before(seen.Earliest) {
			seen.Earliest = at
		}
		return true
	default:
		return s.window.Contains(at)
	}
}
