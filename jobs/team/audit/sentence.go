package audit

import (
	"strings"

	"sluice/db/catalog"
)

// Sentence words an entry, as in "Change the role of ana@example.com: role from viewer to editor".
func Sentence(entry catalog.AuditEntry) string {
	sentence := strings.TrimSpace(entry.Action + " " + entry.Target)
	if sentence == "" {
		return ""
	}
	// An action is Sluice's own text, so it starts with an ASCII letter.
	sentence = strings.ToUpper(sentence[:1]) + sentence[1:]
	if len(entry.Fields) == 0 {
		return sentence
	}
	clauses := make([]string, len(entry.Fields))
	for i, field := range entry.Fields {
		clauses[i] = clause(field)
	}
	return sentence + ": " + strings.Join(clauses, ", ")
}

func clause(field catalog.AuditField) string {
	setting := strings.ReplaceAll(field.Setting, "_", " ")
	if field.From == "" {
		return setting + " " + quoted(field.To)
	}
	return setting + " from " + quoted(field.From) + " to " + quoted(field.To)
}

// quoted marks where a value of several words starts and ends.
func quoted(value string) string {
	switch {
	case value == "":
		return "nothing"
	case strings.ContainsAny(value, " ,\n"):
		return "“" + value + "”"
	default:
		return value
	}
}
