package sqlite

import (
	"cmp"
	"math"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// Value is an argument or the result of a Function. The zero Value is null.
type Value struct {
	Kind ValueKind
	// Int has a number, rounded down.
	Int  int64
	Text string
}

type ValueKind uint8

const (
	Null ValueKind = iota
	Integer
	Text
)

func IntValue(n int64) Value      { return Value{Kind: Integer, Int: n} }
func TextValue(text string) Value { return Value{Kind: Text, Text: text} }

// Function is an SQL function whose result depends only on its arguments.
type Function struct {
	Name string
	// Title, if set, names it in errors.
	Title       string
	Least, Most int
	// Call must not keep the slice.
	Call func(args []Value) (Value, error)
}

// Define adds a function to a confined connection.
func (c *Conn) Define(f Function) error {
	g := guardOf(c.tls)
	name, index := c.cString(f.Name), uintptr(len(g.functions))
	defer c.free(name)
	g.functions = append(g.functions, f)
	const flags = lib.SQLITE_UTF8 | lib.SQLITE_DETERMINISTIC | lib.SQLITE_INNOCUOUS
	for count := f.Least; count <= f.Most; count++ {
		if err := c.check(lib.Xsqlite3_create_function(c.tls, c.db, name, int32(count), flags, index, cFunc(call), 0, 0)); err != nil {
			return err
		}
	}
	return nil
}

func call(tls *libc.TLS, context uintptr, count int32, values uintptr) {
	g := guardOf(tls)
	g.args = g.args[:0]
	for i := range int(count) {
		g.args = append(g.args, argument(tls, *at[uintptr](values + uintptr(i*pointerSize))))
	}
	f := &g.functions[lib.Xsqlite3_user_data(tls, context)]
	switch result, err := f.Call(g.args); {
	case err != nil:
		message := g.conn.cString(cmp.Or(f.Title, f.Name) + ": " + err.Error())
		lib.Xsqlite3_result_error(tls, context, message, -1)
		g.conn.free(message)
	case result.Kind == Integer:
		lib.Xsqlite3_result_int64(tls, context, result.Int)
	case result.Kind == Text:
		text := g.conn.cString(result.Text)
		lib.Xsqlite3_result_text(tls, context, text, int32(len(result.Text)), transient)
		g.conn.free(text)
	}
}

func argument(tls *libc.TLS, value uintptr) Value {
	switch lib.Xsqlite3_value_type(tls, value) {
	case lib.SQLITE_NULL:
		return Value{}
	case lib.SQLITE_INTEGER:
		return IntValue(lib.Xsqlite3_value_int64(tls, value))
	case lib.SQLITE_FLOAT:
		const largest = 1 << 62
		return IntValue(int64(min(max(math.Floor(lib.Xsqlite3_value_double(tls, value)), -largest), largest)))
	}
	return TextValue(libc.GoString(lib.Xsqlite3_value_text(tls, value)))
}
