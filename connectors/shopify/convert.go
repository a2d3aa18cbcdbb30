package shopify

import (
	"encoding/json"
	"fmt"
	"math/big"
	"path"
	"strconv"
	"strings"
)

// conversion turns a GraphQL value into its REST form.
type conversion func(value any) (any, error)

func fromText(convert func(string) (any, error)) conversion {
	return func(value any) (any, error) { return convert(fmt.Sprint(value)) }
}

func lowerCase(value string) (any, error) { return strings.ToLower(value), nil }

// renamed lower-cases an enum, except for the values that REST spells differently.
func renamed(names map[string]string) conversion {
	return fromText(func(value string) (any, error) {
		if name, ok := names[value]; ok {
			return name, nil
		}
		return lowerCase(value)
	})
}

// wholeNumber also takes text, which is how an UnsignedInt64 arrives.
func wholeNumber(value any) (any, error) { return strconv.ParseInt(fmt.Sprint(value), 10, 64) }

// legacyID returns the number that ends an id such as gid://shopify/Order/12?key=value.
func legacyID(gid string) (any, error) {
	address, _, _ := strings.Cut(gid, "?")
	return wholeNumber(path.Base(address))
}

// amount makes a number of a decimal string, unless a double would round it.
func amount(decimal string) (any, error) {
	number, err := strconv.ParseFloat(decimal, 64)
	if err != nil {
		return nil, err
	}
	shortest := strconv.FormatFloat(number, 'f', -1, 64)
	given, isDecimal := new(big.Rat).SetString(decimal)
	if kept, _ := new(big.Rat).SetString(shortest); !isDecimal || kept.Cmp(given) != 0 {
		return nil, fmt.Errorf("the amount %s has more digits than a double keeps", decimal)
	}
	return json.Number(shortest), nil
}

// sumOfAmounts adds decimals exactly, before they become a double.
func sumOfAmounts(list any) (any, error) {
	total := new(big.Rat)
	for _, item := range items(list) {
		term, ok := new(big.Rat).SetString(fmt.Sprint(item))
		if !ok {
			return nil, fmt.Errorf("%v is not an amount", item)
		}
		total.Add(total, term)
	}
	digits, _ := total.FloatPrec()
	return amount(total.FloatString(digits))
}

func joinTags(list any) (any, error) {
	var tags []string
	for _, tag := range items(list) {
		tags = append(tags, fmt.Sprint(tag))
	}
	return strings.Join(tags, ", "), nil
}

func nth(n int) conversion {
	return func(list any) (any, error) {
		if all := items(list); n < len(all) {
			return all[n], nil
		}
		return nil, nil
	}
}

func fulfillmentStatus(status string) (any, error) {
	return map[string]any{"FULFILLED": "fulfilled", "PARTIALLY_FULFILLED": "partial", "RESTOCKED": "restocked"}[status], nil
}

// unquoteJSON opens the JSON that some gateways wrap in a string.
func unquoteJSON(value any) (any, error) {
	if quoted, ok := value.(string); ok && json.Valid([]byte(quoted)) {
		return json.RawMessage(quoted), nil
	}
	return value, nil
}

// shortID returns what follows the type in a record's id: 12 for gid://shopify/Order/12.
func shortID(n node) string { return path.Base(fmt.Sprint(n["id"])) }

// typeOf returns the type in a record's id.
func typeOf(n node) string { return path.Base(path.Dir(fmt.Sprint(n["id"]))) }

// nodes returns the objects in a list.
func nodes(list any) []node {
	var objects []node
	for _, item := range items(list) {
		n, _ := item.(node)
		objects = append(objects, n)
	}
	return objects
}

func items(list any) []any {
	all, _ := list.([]any)
	return all
}
