package kit

import (
	"regexp"
	"strings"

	"sluice/db/fault"
)

// Errors holds a message for each field at fault; "" is the form as a whole.
type Errors map[string]string

// ErrorsOf sorts the faults in err by field, and puts prefix before each name.
// An error that is not a fault is not fit to show, and is left out.
func ErrorsOf(err error, prefix string) Errors {
	messages := Errors{}
	for _, problem := range fault.All(err) {
		name := problem.Field
		if name != "" {
			name = prefix + name
		}
		message := fault.Note{Text: problem.Message(), Position: problem.Position}.String()
		messages[name] = strings.TrimSpace(messages[name] + "\n" + Sentence(message))
	}
	return messages
}

// plainWord matches a first word that is no quoted value, file name or option name.
var plainWord = regexp.MustCompile(`^[a-z]+ `)

// Sentence gives a message the capital letter that it needs to stand alone.
func Sentence(message string) string {
	if plainWord.MatchString(message) {
		return Capital(message)
	}
	return message
}

// Capital starts one of Sluice's own words with a capital letter.
func Capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
