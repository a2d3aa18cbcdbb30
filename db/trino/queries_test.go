package trino_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sluice/db/record"
	"sluice/db/record/recordtest"
	"sluice/db/storage"
)

var judge = flag.String("judge", "", "the address of a Trino with the catalogs memory and tpch, to ask for the answers that testdata lacks")

var stride = flag.Uint64("stride", 25, "one in so many of the written queries is run on Trino")

// writtenQueries returns the lines of a file, other than comments.
func writtenQueries(name string) (queries []string) {
	for line := range strings.Lines(string(must(os.ReadFile("testdata/" + name)))) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "--") {
			queries = append(queries, line)
		}
	}
	return queries
}

type recorded struct {
	SQL string `json:"sql"`
	answer
}

// recordedAnswers returns what Trino 434 answered to the queries in a schema. With -judge it first records those that are new.
func recordedAnswers(t *testing.T, name, schema string, queries []string) map[string]answer {
	answersFile, answers := "testdata/"+name, map[string]answer{}
	decoder := json.NewDecoder(strings.NewReader(string(must(os.ReadFile(answersFile)))))
	decoder.UseNumber()
	for next := (recorded{}); decoder.Decode(&next) == nil; next = (recorded{}) {
		answers[next.SQL] = next.answer
	}
	if *judge == "" {
		return answers
	}
	if err := createSamples(*judge); err != nil {
		t.Fatal(err)
	}
	var file strings.Builder
	encoder := json.NewEncoder(&file)
	encoder.SetEscapeHTML(false)
	for _, sql := range queries {
		if _, known := answers[sql]; !known {
			answers[sql] = askTrino(*judge, schema, sql)
		}
		if err := encoder.Encode(recorded{sql, answers[sql]}); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(answersFile, []byte(file.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return answers
}

func TestQueriesAnswerAsTrinoDid(t *testing.T) {
	t.Run("whole", func(t *testing.T) { answerAsTrinoDid(t, 0) })
	t.Run("split", func(t *testing.T) { answerAsTrinoDid(t, 1) })
}

func answerAsTrinoDid(t *testing.T, splitFrom int64) {
	s := newShop(t, "written", nil)
	s.splitFrom = splitFrom
	s.loadSamples()
	queries, mistakes := writtenQueries("queries.sql"), writtenQueries("mistakes.sql")
	answers := recordedAnswers(t, "answers.jsonl", samplesSchema, append(queries, mistakes...))
	for _, sql := range queries {
		want := answers[sql]
		if want.Types == nil {
			t.Errorf("%s\nhas no answer from Trino: %s", sql, want.Error)
		} else if difference := s.ask(sql).difference(sql, want); difference != "" {
			t.Errorf("%s\n%s", sql, difference)
		}
	}
	// Each mistake ends with a comment, which is a part of Sluice's message.
	for _, sql := range mistakes {
		_, message, _ := strings.Cut(sql, " -- ")
		err := s.ask(sql).err
		if answers[sql].Error == "" {
			t.Errorf("%s\nis no mistake to Trino", sql)
		}
		if err == nil || !strings.HasPrefix(err.Error(), "line 1:") || !strings.Contains(err.Error(), message) {
			t.Errorf("%s\ngot %v", sql, err)
		}
	}
}

// answersAlikeAfterAMove asks a database that has moved to Trino what it was asked in SQLite.
func answersAlikeAfterAMove(s *shop) {
	s.name = "moved_samples"
	must(s.Create(s.Context(), s.name))
	s.loadSamples()
	var queries []string
	for i, sql := range append(writtenQueries("queries.sql"), writtenQueries("lenient.sql")...) {
		// Each takes Trino most of a second, so a run has a part of them.
		if uint64(i)%*stride == *firstSeed%*stride {
			sql, _, _ = strings.Cut(sql, " -- ")
			queries = append(queries, sql)
		}
	}
	for seed := *firstSeed; seed < *firstSeed+*rounds; seed++ {
		expressions := generateExpressions(rand.New(rand.NewPCG(seed, 1)), 3)
		queries = append(queries, "SELECT try("+strings.Join(expressions, "), try(")+")"+ordersAndEvents+" ORDER BY o.id")
	}
	before := make([]result, len(queries))
	for i, sql := range queries {
		before[i] = s.ask(sql)
	}
	must(s.Move(s.Context(), s.name, "lake"))
	for i, sql := range queries {
		after := s.ask(sql)
		if got, want := after.text(sql), before[i].text(sql); got != want && (after.err == nil || before[i].err == nil) {
			s.Errorf("%s\nafter  %s\nbefore %s", sql, got, want)
		}
	}
}

// text has the columns and the rows, with doubles cut to the digits that the order of adding leaves alone.
func (r result) text(sql string) string {
	var rows []string
	for _, row := range r.rows {
		for i, value := range row {
			if f, err := strconv.ParseFloat(value.Text, 64); err == nil && value.Kind == record.Float {
				row[i].Text = strconv.FormatFloat(f+0, 'g', 10, 64)
			}
		}
		rows = append(rows, recordtest.Render(row))
	}
	if !sortsItsResult.MatchString(sql) {
		slices.Sort(rows)
	}
	if r.err != nil {
		return r.err.Error()
	}
	var kinds []string
	for _, column := range r.columns {
		kinds = append(kinds, string(column.Type))
	}
	return strings.Join(kinds, ",") + ": " + strings.Join(rows, ";")
}

// Each line ends with a comment, which is the answer or the start of the refusal.
func TestWhatTrinoLacks(t *testing.T) {
	s := newShop(t, "lenient", nil)
	s.loadSamples()
	for _, line := range writtenQueries("lenient.sql") {
		sql, want, _ := strings.Cut(line, " -- ")
		r := s.ask(sql)
		if got := r.text(sql); got != want && (r.err == nil || !strings.HasPrefix(got, want)) {
			t.Errorf("%s\ngot  %s\nwant %s", sql, got, want)
		}
	}
}

func answersTPCH(s *shop) {
	address := s.cluster.URL
	s = newShop(s.T, "tpch_here", nil)
	for _, table := range strings.Fields("region nation supplier customer part partsupp orders lineitem") {
		s.copyTPCH(address, table)
	}
	queries := writtenQueries("tpch.sql")
	answers := recordedAnswers(s.T, "tpch_answers.jsonl", "tpch.tiny", queries)
	for _, sql := range queries {
		want := answers[sql]
		if difference := s.ask(sql).difference(sql, want); difference != "" || len(want.Rows) == 0 {
			s.Errorf("%s\n%s (Trino has %d rows) %s", sql, difference, len(want.Rows), want.Error)
		}
	}
}

func (s *shop) copyTPCH(address, table string) {
	var spec []string
	for _, column := range askTrino(address, "tpch.tiny", "DESCRIBE "+table).Rows {
		spec = append(spec, fmt.Sprint(column[0], ":", storedType(column[1].(string))))
	}
	all := askTrino(address, "tpch.tiny", "SELECT *, 0 FROM "+table)
	for _, values := range all.Rows {
		for i, value := range values {
			if number, isNumber := value.(json.Number); isNumber && all.Types[i] == "double" {
				values[i] = must(number.Float64())
			} else if isNumber {
				values[i] = int(must(number.Int64()))
			}
		}
	}
	s.load(storage.Plan{Table: table, Mode: record.Append}, chunk{strings.Join(spec, " "), all.Rows})
}
