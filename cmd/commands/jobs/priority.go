package jobs

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// priority is a job's, from -2 to 2.
type priority int

var priorityNames = []string{"VERY LOW", "LOW", "NORMAL", "HIGH", "VERY HIGH"}

func (p priority) String() string { return priorityNames[min(max(p, -2), 2)+2] }

func (p priority) Type() string { return "PRIORITY" }

func (p *priority) Set(value string) error {
	letters := strings.NewReplacer(" ", "", "_", "", "-", "").Replace
	n, err := strconv.Atoi(value)
	if err != nil {
		n = slices.IndexFunc(priorityNames, func(name string) bool { return strings.EqualFold(letters(name), letters(value)) }) - 2
	}
	*p = priority(n)
	if n < -2 || n > 2 {
		return errors.New("must be from -2 to 2, or one of " + strings.Join(priorityNames, ", "))
	}
	return nil
}
