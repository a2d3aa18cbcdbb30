// Package jsonfile reads JSON and JSON Lines: a run of objects, arrays of
// them, or either inside an envelope. It has a tokenizer of its own so that it
// can go on after a bad line and keep nested text as written, without allocating.
package jsonfile

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"sluice/connectors/format/note"
	"sluice/connectors/format/object"
	"sluice/connectors/format/table"
	"sluice/connectors/format/text"
	"sluice/db/fault"
	"sluice/db/record"
)

// Layout says where a file's records are.
type Layout struct {
	// Lines says that each record has a line to itself, so a bad one spoils no other.
	Lines bool
	Root  Path
	// Flatten makes each item of an array a record.
	Flatten bool
	// IDName, if set, makes each member of an object a record, and names the field for its key.
	IDName string
	// Escapes is what becomes of invalid escapes; unless set they spoil the record.
	Escapes string
}

// Reader turns JSON into batches, holding one record at a time.
type Reader struct {
	window  *text.Window
	layout  Layout
	fields  object.Fields
	members []object.Member
	// open has the objects and arrays that the reader is inside, outermost first.
	open []container
	// rootMissing is set from the start of a document until its root is found.
	rootMissing bool
	notes       *note.List
	toldUnreal  bool
	// id is the key of the current record, if records are keyed.
	id string
	// row, if set, receives the next record, which is an array.
	row *table.Row
}

type container struct {
	bracket byte
	items   int
}

func NewReader(window *text.Window, layout Layout, notes *note.List) *Reader {
	return &Reader{window: window, layout: layout, notes: notes}
}

// Fill adds rows to an empty batch, and returns io.EOF with the last of them.
func (r *Reader) Fill(b *record.Batch) error {
	r.fields.Start(b)
	for !b.Full() {
		if r.atEnd() {
			return io.EOF
		}
		if err := r.advance(b); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) atEnd() bool {
	if len(r.open) > 0 || !r.window.AtEnd() {
		return false
	}
	c := r.cursor()
	c.peek()
	return c.at == len(c.in)
}

// advance takes one step, or reads more text so that the next try can.
func (r *Reader) advance(b *record.Batch) error {
	c, stored := r.cursor(), len(b.Data)
	c.peek()
	if err := r.step(b, &c); err != nil {
		b.Data = b.Data[:stored]
		return r.recover(b, &c, err)
	}
	r.window.Advance(c.at, c.lineEnds)
	return nil
}

func (r *Reader) cursor() cursor {
	return cursor{in: r.window.Bytes(), anyEscape: r.layout.Escapes != ""}
}

// step reads up to the end of the next record, bracket or value beside the
// root. It changes nothing if it fails, so it can be tried again on more text.
func (r *Reader) step(b *record.Batch, c *cursor) error {
	depth, root := len(r.open), r.layout.Root
	wanted := true
	if depth > 0 {
		inside := r.open[depth-1]
		if more, err := c.nextItem(inside.bracket, inside.items); err != nil {
			return err
		} else if !more {
			r.open = r.open[:depth-1]
			return r.checkRoot()
		}
		if depth <= len(root) || inside.bracket == '{' {
			name, err := c.itemName(inside.bracket, inside.items)
			if err != nil {
				return err
			}
			r.id, wanted = name, depth > len(root) || name == root[depth-1]
		}
	}
	first := c.peek()
	opens := wanted && (depth < len(root) && (first == '{' || first == '[') ||
		depth == len(root) && first == '[' && r.layout.Flatten && !r.layout.Lines ||
		depth == len(root) && first == '{' && r.layout.IDName != "")
	var err error
	switch {
	case opens:
		c.at++
	case wanted && depth >= len(root) && (first != 'n' || depth != len(root) || depth == 0):
		err = r.record(b, c)
	default:
		err = r.skip(c)
	}
	if err != nil {
		return err
	}
	if depth > 0 {
		r.open[depth-1].items++
	}
	if opens {
		r.open = append(r.open, container{bracket: first})
	}
	if wanted && (depth == 0 || depth == len(root)) {
		r.rootMissing = depth < len(root)
	}
	return r.checkRoot()
}

func (r *Reader) checkRoot() error {
	if r.rootMissing && len(r.open) == 0 {
		return fault.New(fault.Invalid, "the JSON that ends on line %d has nothing at %s", r.window.Line, r.layout.Root).
			WithRemedy(note.Set("Say where the records are", "root", ""))
	}
	return nil
}

func (r *Reader) skip(c *cursor) error {
	err := c.skipValue(0)
	if err == nil && c.at == len(c.in) && !r.window.AtEnd() {
		return errCutShort // a number may go on
	}
	return err
}

func (r *Reader) record(b *record.Batch, c *cursor) error {
	if r.row != nil {
		return r.readRow(b, c)
	}
	start, before := c.at, c.lineEnds
	line := r.window.Line + int64(before)
	var err error
	cause := ""
	switch c.peek() {
	case '{':
		r.members, err = c.members(b, r.members[:0])
		if (err == nil || errors.Is(err, errSurrogate)) && c.badEscapes > 0 {
			mended := cursor{in: mendEscapes(c.in[start:c.at], r.layout.Escapes)}
			r.members, err = mended.members(b, r.members[:0])
		}
		if errors.Is(err, errSurrogate) {
			cause, err = err.Error(), nil
		}
	case '[':
		cause, err = "is an array, not an object that names its values", r.skip(c)
	default:
		cause, err = "is not a JSON object", r.skip(c)
	}
	if err == nil && r.layout.Lines {
		err = r.checkLine(*c, before)
	}
	switch {
	case err != nil:
		return err
	case cause != "":
		reject(b, line, cause, c.in[start:c.at])
		return nil
	}
	if c.unreal > 0 && !r.toldUnreal {
		r.toldUnreal = true
		r.notes.Tell("", "Line %d has NaN or Infinity, which JSON lacks. NaN is read as null, and Infinity as a double.", line)
	}
	if n := len(r.open); r.layout.IDName != "" && n > 0 && r.open[n-1].bracket == '{' {
		r.members = slices.Insert(r.members, 0, object.Member{Name: []byte(r.layout.IDName), Value: b.Store(record.Bare, []byte(r.id))})
	}
	return r.fields.Add(b, line, r.members)
}

var errTrailing = errors.New("there is more text after the value")

// checkLine makes sure that nothing but another record follows on the line.
func (r *Reader) checkLine(c cursor, before int) error {
	if c.at < len(c.in) && c.in[c.at] == '\n' {
		return nil
	}
	before = max(before, c.lineEnds)
	switch next := c.peek(); {
	case c.lineEnds > before, next == '{':
		return nil
	case next == ',':
		return errors.New("a comma follows the record; remove the commas between lines, or put [ and ] around the file")
	case c.at < len(c.in):
		return errTrailing
	case !r.window.AtEnd():
		return errCutShort
	}
	return nil
}

// recover reads more text or rejects a line, unless the rest of the file is in doubt.
func (r *Reader) recover(b *record.Batch, c *cursor, cause error) error {
	line := r.window.Line + int64(c.lineEnds)
	switch _, isFault := errors.AsType[*fault.Error](cause); {
	case isFault:
		return cause
	case errors.Is(cause, errTooWide):
		return object.TooWide(line)
	case errors.Is(cause, errCutShort) && !r.window.AtEnd():
		return r.window.More()
	case r.layout.Lines:
		return r.rejectLine(b, cause)
	case errors.Is(cause, errCutShort):
		return cutOff(line)
	case errors.Is(cause, errTooDeep):
		return fault.New(fault.TooLarge, "line %d: %w", line, cause)
	}
	return invalid(line, cause)
}

func invalid(line int64, cause error) error {
	return fault.New(fault.Invalid, "line %d is not valid JSON: %w", line, cause).WithRemedy(remediesFor(cause)...)
}

func remediesFor(syntaxError error) []fault.Remedy {
	if errors.Is(syntaxError, errEscape) {
		return []fault.Remedy{note.Set("Say what becomes of such escapes", "invalid_string_escapes", "")}
	}
	return nil
}

func (r *Reader) rejectLine(b *record.Batch, cause error) error {
	c := r.cursor()
	c.peek()
	r.window.Advance(c.at, c.lineEnds)
	line, size, err := r.window.PeekLine()
	if err != nil {
		return err
	}
	// The cause may have been found on a later line, which is not at fault.
	if alone := (cursor{in: line, anyEscape: c.anyEscape}); errors.Is(alone.skipValue(0), errCutShort) {
		cause = errCutShort
		if size == len(line) {
			return cutOff(r.window.Line)
		}
	}
	reject(b, r.window.Line, "is not valid JSON: "+cause.Error(), bytes.TrimSpace(line), remediesFor(cause)...)
	r.window.Advance(size, 1)
	return nil
}

func cutOff(line int64) error {
	return fault.New(fault.Invalid, "the JSON is cut off on line %d; export or download the file again", line)
}

func reject(b *record.Batch, line int64, cause string, source []byte, remedies ...fault.Remedy) {
	b.Store(record.Text, source) // so that rejects fill the batch too
	b.Rejects = append(b.Rejects, record.Reject{Line: line, Cause: cause, Record: string(source), Remedies: remedies})
}
