package dialect

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/db/fault"
	"sluice/db/sqlite"
)

// trinoLexeme is lexeme for Trino, where brackets quote nothing and a return ends a comment.
var trinoLexeme = regexp.MustCompile(`(?s)^(?:([ \t\n\r]+|--[^\r\n]*|/\*.*?\*/)|` +
	`'(?:[^']|'')*'|"(?:[^"]|"")*"|` + "`(?:[^`]|``)*`|" + `[A-Za-z_]\w*|\d+|.)`)

// maxNesting bounds TD functions within each other.
const maxNesting = 20

// Trino is a person's SQL, made ready for Trino.
type Trino struct {
	SQL string
	// Qualifiers are the names that come before a dot: databases, tables and aliases.
	Qualifiers []string
}

// ForTrino spells the TD functions as Trino's own. Calls with constant arguments
// are worked out here, so that a time range is two numbers that prune partitions.
func ForTrino(sql string, now time.Time) (Trino, error) {
	t := translator{Statement: parse(sql, trinoLexeme), functions: map[string]sqlite.Function{}}
	for _, f := range Functions(now) {
		t.functions[strings.ToLower(f.Name)] = f
	}
	var result Trino
	for i, token := range t.tokens {
		if strings.EqualFold(token.text, "table") && t.name(i+1) == "(" {
			return result, fault.New(fault.Invalid, "Table functions are not supported, since Trino does not say what they read")
		}
		if t.name(i+1) == "." {
			result.Qualifiers = append(result.Qualifiers, t.name(i))
		}
	}
	last := len(t.tokens) - 1
	for t.name(last) == ";" {
		last--
	}
	if last < 0 {
		return result, fault.New(fault.Invalid, "The query is empty")
	}
	result.SQL = sql[:t.tokens[0].start] + t.translate(0, last, 0)
	return result, t.err
}

type translator struct {
	Statement
	functions map[string]sqlite.Function
	err       error
}

// translate returns the SQL from one token up to and including another.
func (t *translator) translate(first, last, depth int) string {
	if first > last {
		return ""
	}
	var out strings.Builder
	copied := t.tokens[first].start
	for i := first; i <= last && t.err == nil; i++ {
		f, known := t.functions[t.name(i)]
		end := t.call(i)
		if !known || end == 0 {
			continue
		}
		if depth == maxNesting {
			t.err = fault.New(fault.TooLarge, "TD functions nest at most %d deep", maxNesting)
			break
		}
		call, err := t.spell(f, t.arguments(i+2, end, depth+1))
		if err != nil && t.err == nil {
			t.err = fault.New(fault.Invalid, "%s: %w", f.Name, err)
		}
		out.WriteString(t.sql[copied:t.tokens[i].start] + call)
		copied, i = t.tokens[end].end, end
	}
	return out.String() + t.sql[copied:t.tokens[last].end]
}

func (t *translator) arguments(first, end, depth int) (args []string) {
	for i := first; i <= end && first < end; i = max(i, t.tokens[i].closes) + 1 {
		if i == end || t.name(i) == "," {
			args, first = append(args, t.translate(first, i-1, depth)), i+1
		}
	}
	return args
}

var textLiteral = regexp.MustCompile(`^'((?:[^']|'')*)'$`)

// constants reads arguments that are all literals, as a worked-out call is too.
func constants(args []string) (values []value, all bool) {
	for _, arg := range args {
		if n, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimPrefix(arg, "BIGINT '"), "'"), 10, 64); err == nil {
			values = append(values, sqlite.IntValue(n))
		} else if text := textLiteral.FindStringSubmatch(arg); text != nil {
			values = append(values, sqlite.TextValue(strings.ReplaceAll(text[1], "''", "'")))
		} else if strings.EqualFold(arg, "null") {
			values = append(values, value{})
		} else {
			return nil, false
		}
	}
	return values, true
}

func literal(v value) string {
	switch v.Kind {
	case sqlite.Integer:
		return fmt.Sprintf("BIGINT '%d'", v.Int)
	case sqlite.Text:
		return "'" + strings.ReplaceAll(v.Text, "'", "''") + "'"
	}
	return "NULL"
}

func (t *translator) spell(f sqlite.Function, args []string) (string, error) {
	if len(args) < f.Least || len(args) > f.Most {
		return "", fmt.Errorf("it takes %d to %d arguments", f.Least, f.Most)
	}
	if f.Name == "TD_TIME_RANGE" || f.Name == "TD_INTERVAL" {
		return t.spellRange(f.Name, args[0], args[1:])
	}
	if values, all := constants(args); all {
		result, err := f.Call(values)
		return literal(result), err
	}
	return spellOnColumn(f, args)
}

func (t *translator) spellRange(name, subject string, args []string) (string, error) {
	var ends [2]string
	for i, suffix := range []string{startSuffix, endSuffix} {
		given := args
		if name == "TD_TIME_RANGE" && i < len(args) {
			// Each end stands alone, so the other may be arithmetic, which Trino works out.
			if _, constant := constants(args[i : i+1]); !constant {
				ends[i] = "(" + args[i] + ")"
				continue
			}
		}
		if name == "TD_TIME_RANGE" && 1-i < len(args) {
			given = slices.Clone(args)
			given[1-i] = "NULL"
		}
		values, all := constants(given)
		if !all {
			return "", errNotConstant
		}
		end, err := t.functions[strings.ToLower(name+suffix)].Call(values)
		if err != nil {
			return "", err
		}
		ends[i] = literal(end)
	}
	return fmt.Sprintf("((%s) BETWEEN %s AND %s - 1)", subject, ends[0], ends[1]), nil
}
