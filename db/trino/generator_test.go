package trino_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sluice/db/sql/emit"
	"sluice/db/sql/library"
	"sluice/db/storage/sandbox"
)

var (
	firstSeed     = flag.Uint64("seed", 1, "the first seed of the generated queries")
	callsInARound = flag.Int("calls", 40, "how many functions to call for each seed")
	rounds        = flag.Uint64("rounds", 2, "how many seeds to generate queries from")
)

// grammar has the ways to write an expression of each type over orders o and events e.
// Those before the bar hold no other expression. No list of IN has a null, since
// Trino 434 sometimes overlooks it.
var grammar = map[string]string{
	"int": `o.id; o.qty; o.customer_id; o.time; 0; 1; 2; (-3); 7; 2147483647; 9223372036854775807; CAST(NULL AS bigint) |
		({int} + {int}); ({int} - {int}); ({int} * {int}); ({int} / {int}); ({int} % {int}); (- {int}); abs({int}); sign({int}); round({int}, -1);
		length({text}); strpos({text}, {text}); CAST({double} AS bigint); CAST({text} AS bigint); TRY_CAST({int} AS integer); CAST({bool} AS bigint);
		year({time}); quarter({time}); month({date}); week({time}); day_of_week({time}); day_of_year({date}); hour({time}); year_of_week({date});
		date_diff({unit}, {time}, {time}); date_diff({dateunit}, {date}, {date}); cardinality({texts}); array_position({ints}, {int}); element_at({ints}, {small});
		{ints}[{small}]; array_max({ints}); reduce({ints}, BIGINT '0', (s, x) -> s + x, s -> s); json_array_length(o.doc); levenshtein_distance({text}, {text});
		greatest({int}, {int}); nullif({int}, {int}); coalesce({int}, {int}); if({bool}, {int}, {int}); CASE {int} WHEN {int} THEN {int} ELSE {int} END`,
	"double": `o.price; 0.5E0; (-2.5E0); 1E3; 3E0; CAST(NULL AS double) |
		({double} + {int}); ({double} - {double}); ({double} * {double}); ({int} / nullif({double}, 0)); ({double} % nullif({int}, 0)); round({double}); round({double}, 2);
		floor({double}); ceil({double}); truncate({double}); abs({double}); sqrt(abs({double})); ln(1 + abs({double})); power({double}, 2); CAST({int} AS double);
		CAST({text} AS double); to_unixtime({time}); least({double}, {int}); coalesce({double}, {int}); CASE WHEN {bool} THEN {double} WHEN {bool} THEN {int} END`,
	"text": `o.status; o.amount; e.kind; ''; 'a'; 'paid'; ' É '; '12'; '2026-03-04'; ','; CAST(NULL AS varchar) |
		({text} || {text}); upper({text}); lower({text}); trim({text}); rtrim({text}, {text}); reverse(CAST({text} AS varchar)); substr({text}, {small}); substr({text}, {small}, {small});
		replace({text}, {text}, {text}); lpad({text}, {small}, {text}); split_part({text}, {text}, {small}); concat_ws({text}, {text}, {text}); translate({text}, {text}, {text});
		CAST({int} AS varchar); CAST({double} AS varchar); CAST({bool} AS varchar); CAST({date} AS varchar); CAST(CAST({time} AS timestamp(3)) AS varchar); CAST({text} AS varchar(2));
		regexp_replace({text}, {regexp}, '<$0>'); regexp_extract({text}, {regexp}); date_format({time}, '%Y-%m-%d %H:%i %a %j'); format_datetime({time}, 'yy/M/d h a w');
		array_join({texts}, {text}); array_join({ints}, '+', '?'); element_at({texts}, {small}); json_extract_scalar(o.doc, {path}); json_format(json_extract(o.doc, {path}));
		json_format(CAST({texts} AS json)); to_hex(md5(to_utf8({text}))); url_encode({text}); format('%s/%d', {text}, {int}); coalesce({text}, {text}); greatest({text}, {text})`,
	"bool": `o.paid; true; false; CAST(NULL AS boolean) |
		({int} {compare} {int}); ({int} {compare} {double}); ({text} {compare} {text}); ({date} {compare} {time}); ({time} {compare} {time}); ({bool} = {bool}); ({ints} = {ints});
		({bool} AND {bool}); ({bool} OR {bool}); (NOT {bool}); ({text} IS NULL); ({time} IS DISTINCT FROM {time}); ({int} BETWEEN {int} AND {double}); ({date} NOT BETWEEN {date} AND {date});
		({int} IN (1, o.id, {small})); ({text} NOT IN ('paid', concat_ws('', {text}))); ({text} LIKE {like}); ({text} LIKE {text} || '%'); regexp_like({text}, {regexp}); starts_with({text}, {text});
		contains({texts}, {text}); any_match({ints}, x -> x > {int}); arrays_overlap({ints}, {ints}); CAST({int} AS boolean)`,
	"date": `o.day; DATE '2026-03-31'; DATE '2024-02-29'; CAST(NULL AS date) |
		date({time}); CAST({text} AS date); date_add({dateunit}, {small}, {date}); date_trunc({dateunit}, {date}); last_day_of_month({time});
		({date} + INTERVAL '1' MONTH); ({date} - INTERVAL '45' DAY); coalesce({date}, {date}); least({date}, {date})`,
	"time": `o.created_at; e.seen_at; TIMESTAMP '2026-03-08 02:30:00'; TIMESTAMP '2026-10-31 23:00:00.125 Asia/Kolkata' |
		CAST({date} AS timestamp); CAST({time} AS timestamp); from_unixtime(o.time); from_unixtime(e.time, {zone}); ({time} AT TIME ZONE {zone}); date_trunc({unit}, {time});
		date_add({unit}, {small}, {time}); ({time} + INTERVAL '36' HOUR); ({time} - INTERVAL '1' YEAR); ({time} + INTERVAL '1' MINUTE * {small}); if({bool}, {time}, {time})`,
	"ints": `ARRAY[1, 2, 3]; ARRAY[o.qty, NULL, o.id]; sequence(1, o.id) |
		ARRAY[{int}, {int}]; ({ints} || {ints}); array_sort({ints}); array_distinct({ints}); array_remove({ints}, {int}); slice({ints}, {small}, {small}); array_except({ints}, {ints});
		transform({texts}, t -> length(t)); filter({ints}, x -> x % 2 = {small})`,
	"texts": `CAST(o.tags AS array(varchar)); ARRAY['a', 'paid'] |
		split({text}, {text}); regexp_split({text}, {regexp}); regexp_extract_all({text}, {regexp}); ARRAY[{text}, {text}]; transform({ints}, x -> CAST(x AS varchar) || {text}); array_union({texts}, {texts})`,
	"bytes":    `to_utf8(o.status); X''; X'00ff10'; X'0102030405060708' |`,
	"map":      `map(ARRAY[1, o.id + 1], ARRAY[o.qty, 2]); map(ARRAY[o.id], ARRAY[o.id]) |`,
	"odd":      `'a b+c%21'; 'a%2'; 'http://u:p@a.b:80/c/d.e?a=1&a=2#f'; '//a/b?a'; 'mailto:a@b'; '6869'; 'aGk'; 'a=1,b=2'; '='; '[1, "a", 2.0]'; '{"a": [1]}'; 'ǅßİ😀'; 'Ashcraft'; '2026-03-04T05:06+0100'; '2026-03' |`,
	"small":    `0; 1; 2; 5; (-1); (-2); o.id |`,
	"compare":  `=; <>; <; <=; >; >= |`,
	"dateunit": `'day'; 'week'; 'month'; 'quarter'; 'year' |`,
	"unit":     `'second'; 'minute'; 'hour'; 'day'; 'week'; 'month'; 'year' |`,
	"zone":     `'Asia/Tokyo'; 'America/Los_Angeles'; 'Europe/London'; '-03:30'; 'UTC' |`,
	"regexp":   `'a'; '\d+'; '^p.*d$'; '[, ]+'; '(?i)P\w'; 'i?' |`,
	"like":     `'p%'; '%a_d'; '%'; '_'; '%[%'; '%É%' |`,
	"path":     `'$.a'; '$.b'; '$[1]'; '$.z.y[0]'; '$' |`,

	"key": `o.paid; o.customer_id; e.kind | try({int} % 3); try({bool}); try(length({text})); try(year({time}))`,
	"aggregate": `count(*) | count({key}); count(DISTINCT {key}); count_if(try({bool})); sum(try({int} % 1000)); avg(try({double})); min(try({text})); max(try({date})); bool_or(try({bool}));
		stddev(try({int} % 1000)); max_by(try({text}), o.id); sum(o.price) FILTER (WHERE try({bool})); array_agg(try({int}) ORDER BY o.id); to_unixtime(max(try({time})))`,
	"mergeable": `count(*) | count({key}); count(DISTINCT try({text})); count(DISTINCT try({time})); count_if(try({bool})); sum(try({int} % 1000)); avg(try({double})); min(try({text}));
		max(try({double})); bool_and(try({bool})); min_by(try({ints}), o.id); count(*) FILTER (WHERE try({bool})); to_unixtime(max(try({time})))`,
	"window": `row_number() OVER (ORDER BY o.id) | rank() OVER (PARTITION BY {key} ORDER BY {key} {direction}); dense_rank() OVER (ORDER BY try({time}) {direction});
		lag(try({text})) OVER (PARTITION BY {key} ORDER BY o.id {direction}); sum(try({int} % 1000)) OVER (ORDER BY {key} {direction});
		max(try({date})) OVER (ORDER BY o.id {frame}); array_agg(o.id) OVER (ORDER BY o.id {direction} {frame}); last_value(try({int})) IGNORE NULLS OVER (ORDER BY o.id {frame})`,
	"direction": `ASC; DESC; ASC NULLS FIRST; DESC NULLS FIRST |`,
	"frame":     `ROWS 1 PRECEDING; ROWS BETWEEN 1 FOLLOWING AND 3 FOLLOWING; RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING; ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING |`,
	"join":      `JOIN; LEFT JOIN; RIGHT JOIN; FULL JOIN |`,
	"set":       `UNION; UNION ALL; INTERSECT; INTERSECT ALL; EXCEPT; EXCEPT ALL |`,
	"sets":      `k1, k2; ROLLUP (k1, k2); CUBE (k1, k2); GROUPING SETS ((k1), (k2), ()) |`,
}

const ordersAndEvents = " FROM orders o LEFT JOIN events e ON e.id = o.id"

var queryShapes = []string{
	"SELECT {key}, {aggregate}, {aggregate}, {aggregate}, {aggregate}" + ordersAndEvents + " WHERE try({bool}) OR o.id > 2 GROUP BY 1 ORDER BY 1 {direction}",
	"SELECT o.id, {window}, {window}, {window}, {window}" + ordersAndEvents + " ORDER BY {key} {direction}, o.id OFFSET 1 LIMIT 6",
	"SELECT k1, k2, grouping(k1, k2), count(*), min(id) FROM (SELECT {key} AS k1, {key} AS k2, o.id" + ordersAndEvents + ") GROUP BY {sets}",
	"SELECT o.id, e.id, try({text}) FROM orders o {join} events e ON e.customer_id = o.customer_id AND (try({bool}) OR e.id > o.id)",
	"SELECT try({int} % 4)" + ordersAndEvents + " {set} SELECT try({int} % 4)" + ordersAndEvents + " {set} SELECT qty FROM orders",
	"SELECT o.id, try({int}) IN (SELECT qty FROM orders WHERE id {compare} 4), try({int}) {compare} ALL (SELECT id FROM customers), " +
		"(SELECT count(*) FROM orders i WHERE i.customer_id = o.customer_id)" + ordersAndEvents,
}

// splittable groups the rows of one table, with aggregates that can be worked out in parts.
const splittable = "SELECT {key}, try({time}) IS NULL, {mergeable}, {mergeable}, {mergeable}, {mergeable} FROM orders o WHERE try({bool}) OR o.id > 2 GROUP BY 1, 2"

// ordersAlone puts columns of orders in place of those of events.
var ordersAlone = strings.NewReplacer("e.kind", "o.status", "e.time", "o.time", "e.seen_at", "(o.created_at AT TIME ZONE 'America/New_York')")

var hole = regexp.MustCompile(`\{[a-z]+\}`)

// generate fills each hole with an expression that is at most so deep.
func generate(random *rand.Rand, template string, depth int) string {
	return hole.ReplaceAllStringFunc(template, func(hole string) string {
		choices, deeper, _ := strings.Cut(grammar[strings.Trim(hole, "{}")], " |")
		if depth > 0 && deeper != "" && (template == hole || random.IntN(4) > 0) {
			choices = deeper
		}
		all := strings.Split(choices, ";")
		return generate(random, strings.TrimSpace(all[random.IntN(len(all))]), depth-1)
	})
}

// generateExpressions returns so many of each type.
func generateExpressions(random *rand.Rand, count int) (expressions []string) {
	for range count {
		for _, kind := range strings.Fields("int double text bool date time ints texts") {
			expressions = append(expressions, generate(random, "{"+kind+"}", 1+random.IntN(3)))
		}
	}
	return expressions
}

// holes has what to pass for the parameters of a signature, by name or else by type.
var holes = map[string]string{
	"unit": "{unit}", "zone": "{zone}", "regexp": "{regexp}", "path": "{path}", "mysql": "'%Y-%m-%d'", "joda": "'yyyy-MM-dd'", "digits": "2",
	"varchar": "{text} {odd}", "bigint": "{small}", "integer": "2", "double": "{double}", "boolean": "{bool}", "varbinary": "{bytes}",
	"N": "{int} {double}", "T": "{int}", "K": "{small}", "any": "{int}", "D": "{time}", "date": "{date}", "timestamp": "o.created_at", "timestamptz": "{time}",
	"days": "INTERVAL'40'DAY*{small}", "months": "INTERVAL'5'MONTH*{small}", "json": "json_parse(o.doc)",
	"array(T)": "{ints}", "array(U)": "{texts}", "array(K)": "{ints}", "array(V)": "{texts}", "array(varchar)": "{texts}", "map(K,V)": "{map}",
}

// callsOfEveryFunction writes a call of each of Trino's scalar functions that the reference lists, other than those that take a lambda.
func callsOfEveryFunction(random *rand.Rand) (calls []string) {
	for _, group := range library.Groups() {
		for _, f := range group.Functions {
			ofTrino := !group.Hive && !strings.Contains(group.Title, "'s")
			if !ofTrino || f.Help == "" || f.Kind != library.Scalar || f.Volatile || slices.Contains([]string{"now", "typeof", "format", "codepoint", "sequence", "version"}, f.Name) {
				continue
			}
			if args, known := argumentsFor(random, f.Signature[len(f.Name)+1:strings.LastIndex(f.Signature, ") ")]); known {
				calls = append(calls, generate(random, f.Name+"("+args+")", 0))
			}
		}
	}
	return calls
}

func argumentsFor(random *rand.Rand, parameters string) (sql string, known bool) {
	var args []string
	for parameter := range strings.SplitSeq(strings.ReplaceAll(parameters, "K, V", "K,V"), ", ") {
		if parameter == "" || strings.HasSuffix(parameter, "?") && random.IntN(2) == 0 {
			break
		}
		name, kind, _ := strings.Cut(strings.TrimRight(parameter, "?."), " ")
		choices := strings.Fields(cmp.Or(holes[name], holes[kind]))
		if len(choices) == 0 {
			return "", false
		}
		args = append(args, choices[random.IntN(len(choices))])
	}
	return strings.Join(args, ", "), true
}

func answersGeneratedQueries(s *shop) {
	address := s.cluster.URL
	s = samplesInSQLite(s, "generated_here")
	for seed := *firstSeed; seed < *firstSeed+*rounds; seed++ {
		random := rand.New(rand.NewPCG(seed, 0))
		calls := callsOfEveryFunction(random)
		random.Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
		s.judgeExpressions(address, generateExpressions(random, 8))
		for batch := range slices.Chunk(calls[:min(*callsInARound, len(calls))], 60) {
			s.judgeExpressions(address, batch)
		}
		for _, shape := range queryShapes[seed%2*3:][:3] {
			s.judgeQuery(address, generate(random, shape, 3))
		}
		split := *s
		split.splitFrom = 1
		split.judgeQuery(address, ordersAlone.Replace(generate(random, splittable, 3)))
	}
}

func (s *shop) judgeQuery(address, sql string) {
	if difference := s.ask(sql).difference(sql, askTrino(address, samplesSchema, sql)); difference != "" {
		s.Errorf("%s\n%s", sql, difference)
	}
}

func TestGeneratedQueriesAnswerAlikeWhenSplit(t *testing.T) {
	whole := newShop(t, "generated", nil)
	whole.loadSamples()
	split := *whole
	split.splitFrom = 1
	random := rand.New(rand.NewPCG(*firstSeed, 2))
	for range 100 {
		sql := ordersAlone.Replace(generate(random, splittable, 3))
		if got, want := split.ask(sql).text(sql), whole.ask(sql).text(sql); got != want {
			t.Errorf("%s\nsplit %s\nwhole %s", sql, got, want)
		}
		checked, err := whole.CheckQuery(t.Context(), sandbox.Query{Database: whole.name, SQL: sql})
		if err == nil && !strings.Contains(sql, "o.time") && must(emit.ForSQLite(checked, checked.Env(t.Context(), 0), 1)).Helpers() == 0 {
			t.Errorf("%s\nis not split", sql)
		}
	}
}

// samplesInSQLite returns a database of the samples in SQLite, and gives them to Trino too.
func samplesInSQLite(s *shop, name string) *shop {
	s.ok(createSamples(s.cluster.URL))
	s = newShop(s.T, name, nil)
	s.loadSamples()
	return s
}

var refusedByDesign = regexp.MustCompile(`^refused: .*(is not a number, as after|is not supported|is not ISO 8601|only the letters A to Z)`)

// judgeExpressions asks Trino once, with each value in an array that is null where it fails.
// Sluice runs each expression bare, so that SQLite's own operators are judged too.
func (s *shop) judgeExpressions(address string, expressions []string) {
	all := askTrino(address, samplesSchema, "SELECT try(ARRAY["+strings.Join(expressions, "]), try(ARRAY[")+"])"+ordersAndEvents+" ORDER BY o.id")
	if half := len(expressions) / 2; all.Error != "" && half > 0 {
		// Some failures are past TRY.
		s.judgeExpressions(address, expressions[:half])
		s.judgeExpressions(address, expressions[half:])
		return
	}
	for i, expression := range expressions {
		sql := "SELECT " + expression + ordersAndEvents
		if all.Error != "" {
			if s.ask(sql).err == nil {
				s.Errorf("%s\nanswered, but Trino says: %s", expression, all.Error)
			}
			continue
		}
		for id, row := range all.Rows {
			want := answer{Error: "it fails"}
			if values, worked := row[i].([]any); worked {
				want = answer{Types: []string{all.Types[i][len("array(") : len(all.Types[i])-1]}, Rows: [][]any{values}}
			}
			got := s.ask(fmt.Sprint(sql, " WHERE o.id = ", id+1))
			// Which operands are worked out is not defined, so a failure may be passed over or not where the answer is null.
			passedOver := got.err == nil && want.Error != "" && got.rows[0][0].Text == "" || got.err != nil && want.Error == "" && want.Rows[0][0] == nil
			if difference := got.difference(sql, want); difference != "" && !passedOver && !refusedByDesign.MatchString(difference) {
				s.Errorf("%s, for order %d\n%s", expression, id+1, difference)
				break
			}
		}
	}
}
