package option

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice/db/fault"
)

// placeholder matches what documentation leaves to be filled in.
var placeholder = regexp.MustCompile(`^(\{[\w -]+\}|<[\w -]+>)$`)

// resolve returns the standard spelling of a value. Its errors never quote a secret.
func (f Field) resolve(value string) (string, error) {
	value = strings.TrimSpace(value)
	if value == "" {
		value = f.Default
	}
	switch {
	case value == "" && f.Required:
		return "", errors.New("this is required")
	case value == "" && f.Kind == Bool:
		return "false", nil
	case value == "":
		return "", nil
	case placeholder.MatchString(value):
		return "", errors.New("is still a placeholder; put the real value in its place")
	}
	switch f.Kind {
	case Bool:
		return resolveBool(value)
	case Int:
		return f.resolveInt(value)
	case Choice, Text:
		return f.resolveItem(value)
	case List:
		return f.resolveList(value)
	case Time, TimeOrNow:
		if f.Kind == TimeOrNow && strings.EqualFold(value, now) {
			return now, nil
		}
		_, err := ParseTime(value)
		return value, err
	case Duration:
		_, err := ParseDuration(value)
		return value, err
	case URL:
		return resolveURL(value)
	default:
		return value, nil
	}
}

func resolveBool(value string) (string, error) {
	switch strings.ToLower(value) {
	case "true", "yes", "on":
		return "true", nil
	case "false", "no", "off":
		return "false", nil
	}
	return "", fmt.Errorf("must be true or false, not %q", value)
}

func (f Field) resolveInt(value string) (string, error) {
	n, err := strconv.ParseInt(value, 10, 64)
	switch {
	case err != nil:
		return "", fmt.Errorf("must be a whole number, not %q", value)
	case n < f.Min:
		return "", fmt.Errorf("must be at least %d", f.Min)
	case f.Max != 0 && n > f.Max:
		return "", fmt.Errorf("must be at most %d", f.Max)
	}
	return strconv.FormatInt(n, 10), nil
}

func (f Field) resolveList(value string) (string, error) {
	var items []string
	for _, item := range splitList(value, ",") {
		item, err := f.resolveItem(item)
		if err != nil {
			return "", err
		}
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	if len(items) == 0 {
		return f.resolve("")
	}
	return strings.Join(items, ","), nil
}

func (f Field) resolveItem(item string) (string, error) {
	if f.Pattern != nil && !f.Pattern.MatchString(item) {
		return "", fmt.Errorf("%q is not valid: %s", item, f.Rule)
	}
	if len(f.Choices) == 0 {
		return item, nil
	}
	same := func(spelling string) bool { return strings.EqualFold(spelling, strings.ReplaceAll(item, " ", "_")) }
	values := make([]string, len(f.Choices))
	for i, choice := range f.Choices {
		if same(choice.Value) || slices.ContainsFunc(choice.Aliases, same) {
			return choice.Value, nil
		}
		values[i] = choice.Value
	}
	return "", fmt.Errorf("%q is not one of %s%s", item, strings.Join(values, ", "), fault.Suggest(item, values))
}

func resolveURL(value string) (string, error) {
	address, err := url.Parse(value)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return "", errors.New("must be an address that starts with https:// or http://")
	}
	if address.User != nil {
		return "", errors.New("must not hold a user name or password")
	}
	return value, nil
}
