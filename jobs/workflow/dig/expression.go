package dig

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja/ast"
	js "github.com/dop251/goja/parser"
	"github.com/dop251/goja/token"
)

// An expression is parsed as JavaScript, but never run as such. It has no loops,
// functions or assignments, so its time and memory are bounded by its length.
const maxExpressionBytes = 2000

// largestExact is the size past which a float loses digits, which would alter an id.
const largestExact = 1 << 53

var (
	errUnsupported = errors.New("an expression can hold only names, values, operators and some functions, such as moment")
	errSecret      = errors.New("a secret cannot be part of an expression")
	errTooLong     = errors.New("a value is longer than 1 MiB")
)

// undefinedError is the use of a variable that has no value.
type undefinedError struct{ name string }

func (e undefinedError) Error() string { return e.name + " is not defined" }

// calculate works out the text between ${ and }.
func (s Scope) calculate(source string) (Value, error) {
	if variableName.MatchString(source) && !slices.Contains([]string{"true", "false", "null"}, source) {
		return s.variable(source)
	}
	if len(source) > maxExpressionBytes {
		return Value{}, fmt.Errorf("an expression may have at most %d characters", maxExpressionBytes)
	}
	program, err := js.ParseFile(nil, "", "("+source+"\n)", 0, js.WithDisableSourceMaps)
	if err != nil || len(program.Body) != 1 {
		return Value{}, errors.New("this is not an expression; check its quotes and brackets")
	}
	statement, isExpression := program.Body[0].(*ast.ExpressionStatement)
	if !isExpression {
		return Value{}, errUnsupported
	}
	return s.evaluate(statement.Expression)
}

func (s Scope) evaluate(expression ast.Expression) (Value, error) {
	value, err := s.evaluateNode(expression)
	switch {
	case err != nil:
		return Value{}, err
	case value.origin() == fromSecret:
		return Value{}, errSecret
	case value.size > maxFileBytes:
		return Value{}, errTooLong
	}
	return value, nil
}

func (s Scope) evaluateNode(expression ast.Expression) (Value, error) {
	if name := dottedName(expression); name != "" {
		return s.variable(name)
	}
	switch e := expression.(type) {
	case *ast.StringLiteral:
		return written(e.Value.String()), nil
	case *ast.NumberLiteral:
		return typed(fromFile, fmt.Sprint(e.Value)), nil
	case *ast.BooleanLiteral:
		return boolean(e.Value), nil
	case *ast.NullLiteral:
		return null, nil
	case *ast.RegExpLiteral:
		return patternOf(e)
	case *ast.ArrayLiteral:
		items, err := s.evaluateAll(e.Value...)
		return collection(listShape, items), err
	case *ast.DotExpression:
		return s.index(e.Left, &ast.StringLiteral{Value: e.Identifier.Name})
	case *ast.BracketExpression:
		return s.index(e.Left, e.Member)
	case *ast.CallExpression:
		return s.call(e)
	case *ast.UnaryExpression:
		return s.unary(e)
	case *ast.BinaryExpression:
		return s.binary(e)
	case *ast.ConditionalExpression:
		return s.conditional(e)
	default:
		return Value{}, errUnsupported
	}
}

func (s Scope) evaluateAll(expressions ...ast.Expression) ([]Value, error) {
	values := make([]Value, len(expressions))
	for i, expression := range expressions {
		var err error
		if values[i], err = s.evaluate(expression); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// dottedName returns a name such as td.database, or "" for any other expression.
func dottedName(expression ast.Expression) string {
	switch e := expression.(type) {
	case *ast.Identifier:
		return e.Name.String()
	case *ast.DotExpression:
		if left := dottedName(e.Left); left != "" {
			return left + "." + e.Identifier.Name.String()
		}
	}
	return ""
}

func patternOf(literal *ast.RegExpLiteral) (Value, error) {
	source := literal.Pattern
	if flags := strings.ReplaceAll(literal.Flags, "g", ""); flags != "" {
		source = "(?" + flags + ")" + source
	}
	pattern, err := regexp.Compile(source)
	return Value{shape: patternShape, pattern: pattern, global: strings.Contains(literal.Flags, "g")}, err
}

func (s Scope) index(container, key ast.Expression) (Value, error) {
	values, err := s.evaluateAll(container, key)
	if err != nil {
		return Value{}, err
	}
	if values[1].Pending {
		return pending(originOf(values...)), nil
	}
	name := strings.TrimPrefix(dottedName(container)+"."+values[1].String(), ".")
	return values[0].member(values[1].String(), name)
}

// member returns an item of a list or an object, or a length. fullName is for errors.
func (v Value) member(key, fullName string) (Value, error) {
	switch {
	case v.Pending:
		return v, nil
	case v.shape == textShape && v.origin() == fromSecret:
		return Value{}, errSecret
	case v.isNothing():
		return Value{}, undefinedError{fullName}
	case key == "length" && v.shape == listShape:
		return number(float64(len(v.items))).from(v.origin()), nil
	case key == "length" && v.shape == textShape:
		return number(float64(len([]rune(v.String())))).from(v.origin()), nil
	}
	for i, item := range v.items {
		if v.keyOf(i) == key {
			return item, nil
		}
	}
	return Value{shape: undefinedShape, key: fullName}, nil
}

func (v Value) keyOf(i int) string {
	if v.shape == listShape {
		return strconv.Itoa(i)
	}
	return v.items[i].key
}

func originOf(values ...Value) origin {
	least := fromFile
	for _, value := range values {
		least = max(least, value.origin())
	}
	return least
}

// mustBeDefined keeps a mistyped name from turning into the word undefined, or into a comparison that is never true.
func mustBeDefined(values ...Value) error {
	for _, value := range values {
		if value.shape == undefinedShape {
			return undefinedError{value.key}
		}
	}
	return nil
}

func (s Scope) conditional(e *ast.ConditionalExpression) (Value, error) {
	test, err := s.evaluate(e.Test)
	switch {
	case err != nil, test.Pending:
		return test, err
	case test.truth():
		return s.evaluate(e.Consequent)
	default:
		return s.evaluate(e.Alternate)
	}
}

func (s Scope) unary(e *ast.UnaryExpression) (Value, error) {
	operand, err := s.evaluate(e.Operand)
	if _, undefined := errors.AsType[undefinedError](err); undefined && e.Operator == token.TYPEOF {
		return written("undefined"), nil
	}
	switch {
	case err != nil, operand.Pending:
		return operand, err
	case e.Operator == token.NOT:
		return boolean(!operand.truth()), nil
	case e.Operator == token.TYPEOF:
		names := map[shape]string{textShape: "string", numberShape: "number", boolShape: "boolean", undefinedShape: "undefined"}
		return written(cmp.Or(names[operand.shape], "object")), nil
	default:
		return arithmetic(e.Operator, number(0), operand)
	}
}

func (s Scope) binary(e *ast.BinaryExpression) (Value, error) {
	left, err := s.evaluate(e.Left)
	if err != nil {
		return Value{}, err
	}
	logical := e.Operator == token.LOGICAL_AND || e.Operator == token.LOGICAL_OR
	if logical && (left.Pending || left.truth() == (e.Operator == token.LOGICAL_OR)) {
		return left, nil
	}
	right, err := s.evaluate(e.Right)
	switch {
	case err != nil, logical:
		return right, err
	case left.Pending, right.Pending:
		return pending(originOf(left, right)), nil
	case e.Comparison:
		truth, err := compare(e.Operator, left, right)
		return boolean(truth), err
	case e.Operator == token.PLUS && (left.joinsAsText() || right.joinsAsText()):
		var joined Value
		joined.add(left)
		joined.add(right)
		return joined, mustBeDefined(left, right)
	default:
		return arithmetic(e.Operator, left, right)
	}
}

func (v Value) joinsAsText() bool { return v.shape == textShape || v.isCollection() }

func arithmetic(operator token.Token, left, right Value) (Value, error) {
	if err := mustBeDefined(left, right); err != nil {
		return Value{}, err
	}
	a, b := left.asNumber(), right.asNumber()
	results := map[token.Token]float64{token.PLUS: a + b, token.MINUS: a - b, token.MULTIPLY: a * b, token.SLASH: a / b, token.REMAINDER: math.Mod(a, b)}
	result, supported := results[operator]
	if !supported {
		return Value{}, fmt.Errorf("the operator %s is not supported", operator)
	}
	if math.IsNaN(result) || max(math.Abs(a), math.Abs(b), math.Abs(result)) >= largestExact {
		return Value{}, fmt.Errorf("%.40q %s %.40q does not give an exact number", left, operator, right)
	}
	return number(result).from(originOf(left, right)), nil
}

func compare(operator token.Token, left, right Value) (bool, error) {
	negated := operator == token.NOT_EQUAL || operator == token.STRICT_NOT_EQUAL
	strict := operator == token.STRICT_EQUAL || operator == token.STRICT_NOT_EQUAL
	equality := negated || strict || operator == token.EQUAL
	if !left.isNothing() || !right.isNothing() {
		// Only a test against null or undefined may name what does not exist.
		for _, side := range []Value{left, right} {
			if side.shape == undefinedShape && side.key != undefinedName {
				return false, undefinedError{side.key}
			}
		}
	}
	switch {
	case strict && left.shape != right.shape:
		return negated, nil
	case equality && (left.isNothing() || right.isNothing()):
		return (left.isNothing() && right.isNothing()) != negated, nil
	}
	order, ordered := orderOf(left, right)
	if equality {
		return (ordered && order == 0) != negated, nil
	}
	holds := map[token.Token]bool{token.LESS: order < 0, token.LESS_OR_EQUAL: order <= 0, token.GREATER: order > 0, token.GREATER_OR_EQUAL: order >= 0}
	truth, supported := holds[operator]
	if !supported {
		return false, fmt.Errorf("the operator %s is not supported", operator)
	}
	return ordered && truth, nil
}

// orderOf compares two texts as texts, and all else as numbers. Long whole numbers keep every digit.
func orderOf(left, right Value) (order int, ordered bool) {
	switch {
	case left.joinsAsText() && right.joinsAsText():
		return strings.Compare(left.String(), right.String()), true
	case left.shape == textShape && right.shape == boolShape, left.shape == boolShape && right.shape == textShape:
		return strings.Compare(strings.ToLower(left.String()), strings.ToLower(right.String())), true
	}
	a, b := left.asNumber(), right.asNumber()
	if a == b {
		wholeA, isWholeA := new(big.Int).SetString(left.String(), 10)
		wholeB, isWholeB := new(big.Int).SetString(right.String(), 10)
		if isWholeA && isWholeB {
			return wholeA.Cmp(wholeB), true
		}
	}
	return cmp.Compare(a, b), !math.IsNaN(a) && !math.IsNaN(b)
}
