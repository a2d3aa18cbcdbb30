package option

import (
	"errors"
	"maps"
	"regexp"
	"slices"

	"sluice/db/fault"
)

// Environment has the variables that a command sent beside a config. Sluice never reads its own for one.
type Environment map[string]string

var (
	reference = regexp.MustCompile(`\$\{env:([A-Za-z_]\w*)\}`)
	// misspelt matches a value that was meant as a reference.
	misspelt = regexp.MustCompile(`^\$\{(env[:.])? *[\w-]* *\}$`)
)

// Reference is how a config names a variable.
func Reference(variable string) string { return "${env:" + variable + "}" }

// Variables lists those that a text names.
func Variables(text string) (names []string) {
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// Lacks returns a variable that a value names and that has no value, or "".
func (e Environment) Lacks(value string) string {
	for _, name := range Variables(value) {
		if e[name] == "" {
			return name
		}
	}
	return ""
}

// Fill returns credentials with each variable's value in the place of its reference.
func (e Environment) Fill(credentials Values) (Values, error) {
	filled := Values{}
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(credentials)) {
		value := credentials[name]
		switch lacking := e.Lacks(value); {
		case lacking != "" && e == nil:
			problems = append(problems, fault.Field(name, "names the environment variable %s, which only a command can fill in; give the value itself", lacking))
		case lacking != "":
			problems = append(problems, fault.Field(name, "names the environment variable %s, which is not set", lacking))
		case misspelt.MatchString(value) && !reference.MatchString(value):
			problems = append(problems, fault.Field(name, "would be sent as it is; an environment variable is written %s", Reference("NAME")))
		}
		filled[name] = reference.ReplaceAllStringFunc(value, func(match string) string { return e[Variables(match)[0]] })
	}
	return filled, errors.Join(problems...)
}

// RefuseVariables is for options other than credentials, which are stored and shown as they are.
func RefuseVariables(values Values) error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if reference.MatchString(values[name]) {
			problems = append(problems, fault.Field(name, "cannot come from the environment, since anyone may read it here; only credentials can"))
		}
	}
	return errors.Join(problems...)
}
