package sqlite

import (
	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// Function is an SQL function of any number of arguments. Those and its result are
// nil, an int64, a float64, a string or a []byte. Its error fails the statement as it is.
type Function struct {
	Name string
	// Volatile says that the result does not depend only on the arguments.
	Volatile bool
	// Call must not keep the slice.
	Call func(args []any) (any, error)
	// Quick, if set, is tried first when the one argument is text. It appends the result, which is text too.
	Quick func(out, text []byte) (_ []byte, done bool)
	// Start, in place of Call, makes it an aggregate and a window function.
	Start func() Aggregate
	// Take, in place of Call, makes it an aggregate that hands each row over and gives null. It must not keep the cells.
	Take func(args []Cell) error
}

// Aggregate takes the rows of one group or window.
type Aggregate interface {
	Add(args []any) error
	// Remove takes the oldest row out of a window.
	Remove()
	Value() (any, error)
	End()
}

// Define adds a function to a confined connection.
func (c *Conn) Define(f Function) error {
	g := guardOf(c.tls)
	name, index := c.cString(f.Name), uintptr(len(g.functions))
	defer c.free(name)
	g.functions = append(g.functions, f)
	flags := int32(lib.SQLITE_UTF8 | lib.SQLITE_DIRECTONLY)
	if !f.Volatile {
		flags |= lib.SQLITE_DETERMINISTIC
	}
	if f.Take != nil {
		return c.check(lib.Xsqlite3_create_function(c.tls, c.db, name, -1, flags, index, 0, cFunc(takeRow), cFunc(giveNull)))
	}
	if f.Start == nil {
		return c.check(lib.Xsqlite3_create_function(c.tls, c.db, name, -1, flags, index, cFunc(call), 0, 0))
	}
	return c.check(lib.Xsqlite3_create_window_function(c.tls, c.db, name, -1, flags, index,
		cFunc(addRow), cFunc(endAggregate), cFunc(aggregateValue), cFunc(removeRow), 0))
}

// DefineCollation gives a confined connection its one order of text besides SQLite's own.
func (c *Conn) DefineCollation(name string, compare func(a, b string) int) error {
	guardOf(c.tls).compare = compare
	text := c.cString(name)
	defer c.free(text)
	return c.check(lib.Xsqlite3_create_collation(c.tls, c.db, text, lib.SQLITE_UTF8, 0, cFunc(collate)))
}

func collate(tls *libc.TLS, _ uintptr, sizeA int32, a uintptr, sizeB int32, b uintptr) int32 {
	return int32(guardOf(tls).compare(string(libc.GoBytes(a, int(sizeA))), string(libc.GoBytes(b, int(sizeB)))))
}

func call(tls *libc.TLS, context uintptr, count int32, values uintptr) {
	g := guardOf(tls)
	f := &g.functions[lib.Xsqlite3_user_data(tls, context)]
	if f.Quick != nil && answerQuickly(g.conn, f, context, *at[uintptr](values)) {
		return
	}
	result, err := f.Call(g.arguments(count, values))
	g.answer(context, result, err)
}

// answerQuickly has a short result written on the connection's stack, from which SQLite copies it.
func answerQuickly(c *Conn, f *Function, context, value uintptr) bool {
	var cell Cell
	readCell(c.tls, value, &cell)
	if cell.Class != TextClass {
		return false
	}
	room := c.tls.Alloc(smallText)
	out, done := f.Quick(libc.GoBytes(room, smallText)[:0], cell.Bytes)
	switch {
	case done && len(out) <= smallText:
		lib.Xsqlite3_result_text(c.tls, context, room, int32(len(out)), transient)
	case done:
		answerCopy(c, lib.Xsqlite3_result_text, context, out)
	}
	c.tls.Free(smallText)
	return done
}

func takeRow(tls *libc.TLS, context uintptr, count int32, values uintptr) {
	g := guardOf(tls)
	if len(g.cells) != int(count) {
		g.cells = make([]Cell, count)
	}
	for i := range g.cells {
		readCell(tls, *at[uintptr](values + uintptr(i*pointerSize)), &g.cells[i])
	}
	if err := g.functions[lib.Xsqlite3_user_data(tls, context)].Take(g.cells); err != nil {
		g.answer(context, nil, err)
	}
}

func giveNull(*libc.TLS, uintptr) {}

// aggregate returns the Aggregate of a call, and its key. SQLite gives each group memory, whose address is that key.
func (g *guard) aggregate(context uintptr) (Aggregate, uintptr) {
	key := lib.Xsqlite3_aggregate_context(g.conn.tls, context, 1)
	if g.aggregates[key] == nil {
		g.aggregates[key] = g.functions[lib.Xsqlite3_user_data(g.conn.tls, context)].Start()
	}
	return g.aggregates[key], key
}

func addRow(tls *libc.TLS, context uintptr, count int32, values uintptr) {
	g := guardOf(tls)
	aggregate, _ := g.aggregate(context)
	if err := aggregate.Add(g.arguments(count, values)); err != nil {
		g.answer(context, nil, err)
	}
}

func removeRow(tls *libc.TLS, context uintptr, _ int32, _ uintptr) {
	aggregate, _ := guardOf(tls).aggregate(context)
	aggregate.Remove()
}

func aggregateValue(tls *libc.TLS, context uintptr) {
	g := guardOf(tls)
	aggregate, _ := g.aggregate(context)
	result, err := aggregate.Value()
	g.answer(context, result, err)
}

func endAggregate(tls *libc.TLS, context uintptr) {
	g := guardOf(tls)
	aggregateValue(tls, context)
	aggregate, key := g.aggregate(context)
	aggregate.End()
	delete(g.aggregates, key)
}

func (g *guard) arguments(count int32, values uintptr) []any {
	tls := g.conn.tls
	g.args = g.args[:0]
	for i := range int(count) {
		var cell Cell
		readCell(tls, *at[uintptr](values + uintptr(i*pointerSize)), &cell)
		g.args = append(g.args, cell.Value())
	}
	return g.args
}

// answer hands a function's result or its error to SQLite.
func (g *guard) answer(context uintptr, result any, err error) {
	c := g.conn
	if err != nil {
		lib.Xsqlite3_result_error_code(c.tls, context, g.fail(err))
		return
	}
	switch v := result.(type) {
	case int64:
		lib.Xsqlite3_result_int64(c.tls, context, v)
	case float64:
		lib.Xsqlite3_result_double(c.tls, context, v)
	case string:
		answerCopy(c, lib.Xsqlite3_result_text, context, v)
	case []byte:
		answerCopy(c, lib.Xsqlite3_result_blob, context, v)
	}
}

const smallText = 256

// answerCopy goes through the connection's stack where that has room, which costs no allocation.
func answerCopy[T string | []byte](c *Conn, set func(*libc.TLS, uintptr, uintptr, int32, uintptr), context uintptr, value T) {
	if len(value) > smallText {
		text := c.cString(string(value))
		defer c.free(text)
		set(c.tls, context, text, int32(len(value)), transient)
		return
	}
	text := c.tls.Alloc(smallText)
	defer c.tls.Free(smallText)
	copy(libc.GoBytes(text, smallText), value)
	set(c.tls, context, text, int32(len(value)), transient)
}
