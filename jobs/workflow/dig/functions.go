package dig

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/tidwall/gjson"
)

// arguments are those of a call. A method's first is the value that it is called on.
type arguments []Value

// at returns an argument, or null if it was left out.
func (a arguments) at(i int) Value {
	if i < len(a) {
		return a[i]
	}
	return null
}

type function func(s Scope, a arguments) (Value, error)

// tests may be asked about a member that does not exist.
var tests = map[string]func(Value) Value{
	"Array.isArray": func(v Value) Value { return boolean(v.shape == listShape) },
	"Object.prototype.toString.call": func(v Value) Value {
		names := map[shape]string{
			textShape: "String", numberShape: "Number", boolShape: "Boolean", nullShape: "Null", undefinedShape: "Undefined",
			listShape: "Array", objectShape: "Object", timeShape: "Object", patternShape: "RegExp",
		}
		return written("[object " + names[v.shape] + "]")
	},
}

var functions = map[string]function{
	"moment": newMoment, "moment.utc": newUTCMoment, "moment.unix": newUnixMoment,
	"JSON.parse": parseJSON, "Object.keys": keysOf,
	"JSON.stringify": func(_ Scope, a arguments) (Value, error) { return a.at(0).json().asText(), nil },
	"String":         func(_ Scope, a arguments) (Value, error) { return a.at(0).asText(), nil },
	"encodeURIComponent": onText(func(text string) string {
		return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	}),
	"Number":     onNumber(func(n float64) float64 { return n }),
	"parseInt":   onNumber(math.Trunc),
	"Math.floor": onNumber(math.Floor), "Math.ceil": onNumber(math.Ceil), "Math.abs": onNumber(math.Abs),
	"Math.round": onNumber(func(n float64) float64 { return math.Floor(n + 0.5) }),
}

var methods = map[string]function{
	"toString":    functions["String"],
	"toLowerCase": onText(strings.ToLower), "toUpperCase": onText(strings.ToUpper), "trim": onText(strings.TrimSpace),
	"startsWith": onTwoTexts(strings.HasPrefix), "endsWith": onTwoTexts(strings.HasSuffix),
	"includes": includes, "replace": replace, "split": split, "join": join, "slice": slice, "substring": substring,
}

func (s Scope) call(e *ast.CallExpression) (Value, error) {
	name, expressions := dottedName(e.Callee), e.ArgumentList
	test, do := tests[name], functions[name]
	method, isMethod := e.Callee.(*ast.DotExpression)
	isMethod = isMethod && test == nil && do == nil
	if isMethod {
		name = method.Identifier.Name.String()
		expressions = slices.Concat([]ast.Expression{method.Left}, expressions)
		do = methods[name]
	}
	if test == nil && do == nil && (!isMethod || !isMomentMethod(name)) {
		return Value{}, fmt.Errorf("the function %s is not supported", name)
	}
	given, err := s.evaluateAll(expressions...)
	switch {
	case err != nil:
		return Value{}, err
	case slices.ContainsFunc(given, Value.HoldsPending):
		return pending(originOf(given...)), nil
	case test != nil:
		return test(arguments(given).at(0)), nil
	}
	if err := mustBeDefined(given...); err != nil {
		return Value{}, err
	}
	if do == nil {
		result, err := s.momentMethod(name, given)
		return result.from(originOf(given...)), err
	}
	return do(s, given)
}

func (v Value) asText() Value { return Value{Pending: v.Pending, parts: v.parts, size: v.size} }

func onText(change func(string) string) function {
	return func(_ Scope, a arguments) (Value, error) {
		return textFrom(originOf(a...), change(a.at(0).String())), nil
	}
}

func onTwoTexts(holds func(a, b string) bool) function {
	return func(_ Scope, a arguments) (Value, error) {
		return boolean(holds(a.at(0).String(), a.at(1).String())), nil
	}
}

func onNumber(change func(float64) float64) function {
	return func(_ Scope, a arguments) (Value, error) {
		n := change(a.at(0).asNumber())
		if math.IsNaN(n) || math.Abs(n) >= largestExact {
			return Value{}, fmt.Errorf("%.40q is not an exact number", a.at(0))
		}
		return number(n).from(originOf(a...)), nil
	}
}

func parseJSON(_ Scope, a arguments) (Value, error) {
	text := a.at(0).String()
	if !gjson.Valid(text) {
		return Value{}, errors.New("JSON.parse was given text that is not JSON")
	}
	return fromJSON(originOf(a...), gjson.Parse(text), 0), nil
}

func keysOf(_ Scope, a arguments) (Value, error) {
	object := a.at(0)
	if !object.isCollection() {
		return Value{}, errors.New("Object.keys needs a block or a list")
	}
	keys := make([]Value, len(object.items))
	for i := range keys {
		keys[i] = textFrom(object.origin(), object.keyOf(i))
	}
	return collection(listShape, keys), nil
}

func includes(_ Scope, a arguments) (Value, error) {
	wanted := a.at(1).String()
	if a[0].shape == listShape {
		return boolean(slices.ContainsFunc(a[0].items, func(item Value) bool { return item.String() == wanted })), nil
	}
	return boolean(strings.Contains(a[0].String(), wanted)), nil
}

// groupReference is $1 in a replacement, which Go would read on into the letters after it.
var groupReference = regexp.MustCompile(`\$(\d)`)

func replace(_ Scope, a arguments) (Value, error) {
	text, old, replacement := a[0].String(), a.at(1), a.at(2).String()
	if old.shape != patternShape {
		return textFrom(originOf(a...), strings.Replace(text, old.String(), replacement, 1)), nil
	}
	most := 1
	if old.global {
		most = -1
	}
	template := groupReference.ReplaceAllString(replacement, "$${$1}")
	var result []byte
	done := 0
	for _, match := range old.pattern.FindAllStringSubmatchIndex(text, most) {
		if len(result)+strings.Count(template, "$")*(match[1]-match[0]) > maxFileBytes {
			return Value{}, errTooLong
		}
		result = append(result, text[done:match[0]]...)
		result = old.pattern.ExpandString(result, template, text, match)
		done = match[1]
	}
	return textFrom(originOf(a...), string(result)+text[done:]), nil
}

func split(_ Scope, a arguments) (Value, error) {
	pieces := strings.Split(a[0].String(), a.at(1).String())
	if separator := a.at(1); separator.shape == patternShape {
		pieces = separator.pattern.Split(a[0].String(), -1)
	}
	if len(pieces) > maxNodes {
		return Value{}, errTooLong
	}
	from := originOf(a...)
	items := make([]Value, len(pieces))
	for i, piece := range pieces {
		items[i] = textFrom(from, piece)
	}
	return collection(listShape, items), nil
}

func join(_ Scope, a arguments) (Value, error) {
	if a[0].shape != listShape {
		return Value{}, errors.New("join needs a list")
	}
	separator := written(",")
	if len(a) > 1 {
		separator = a[1]
	}
	var joined Value
	for i, item := range a[0].items {
		if i > 0 {
			joined.add(separator)
		}
		joined.add(item)
		if joined.size > maxFileBytes {
			return Value{}, errTooLong
		}
	}
	return joined, nil
}

func slice(_ Scope, a arguments) (Value, error) {
	if a[0].shape == listShape {
		return collection(listShape, between(a[0].items, a)), nil
	}
	return textFrom(originOf(a...), string(between([]rune(a[0].String()), a))), nil
}

// between cuts from the second argument up to the third. A negative one counts from the end.
func between[T any](all []T, a arguments) []T {
	position := func(given Value, otherwise int) int {
		if given.isNothing() {
			return otherwise
		}
		n := int(given.asNumber())
		if n < 0 {
			n += len(all)
		}
		return min(max(n, 0), len(all))
	}
	start, end := position(a.at(1), 0), position(a.at(2), len(all))
	return all[start:max(start, end)]
}

// substring is slice, with its bounds in either order and none below zero.
func substring(s Scope, a arguments) (Value, error) {
	start, end := max(a.at(1).asNumber(), 0), float64(maxFileBytes)
	if len(a) > 2 {
		end = max(a[2].asNumber(), 0)
	}
	return slice(s, arguments{a[0], number(min(start, end)), number(max(start, end))})
}
