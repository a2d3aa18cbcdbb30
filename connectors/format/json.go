package format

import (
	"bytes"
	"cmp"

	"sluice/connectors/format/jsonfile"
	"sluice/connectors/format/text"
)

func (r *Reader) openJSON(window *text.Window, kind string) (parser, error) {
	s, sample := &r.settings, window.Bytes()
	layout := jsonfile.Layout{
		Root: jsonfile.ParsePath(s.Root), Escapes: s.InvalidStringEscapes,
		Flatten: s.FlattenJSONArray == nil || *s.FlattenJSONArray,
	}
	// A line of JSON Lines is a record, and so is a value whose columns are declared.
	isDocument := kind == JSON && len(s.Columns) == 0
	if s.Root == "" && isDocument {
		layout.Root = jsonfile.GuessRoot(sample, &r.notes)
		if layout.Root != nil {
			s.Root = layout.Root.String()
		}
	}
	if s.RecordShape == "" && layout.Flatten {
		r.guessRecordShape(sample, layout.Root, isDocument && s.Root != "/")
	}
	switch s.RecordShape {
	case jsonfile.Keyed:
		layout.IDName = jsonfile.IDName(sample, layout.Root)
	case jsonfile.Columns:
		s.Type = cmp.Or(s.Type, kind)
		return jsonfile.NewColumnReader(window, layout)
	case jsonfile.Arrays:
		layout.Flatten = len(layout.Root) > 0 || !jsonfile.IsRunOfRows(sample)
	default:
		layout.Lines = len(layout.Root) == 0 && jsonfile.IsLines(sample, kind == JSONLines)
	}
	if s.Type == "" {
		// Saved as JSON Lines, a later file of one record is not taken for an envelope.
		s.Type = kind
		if layout.Lines && text.LineEnds(bytes.TrimSpace(sample)) > 0 {
			s.Type = JSONLines
		}
	}
	reader := jsonfile.NewReader(window, layout, &r.notes)
	if s.RecordShape != jsonfile.Arrays {
		return reader, nil
	}
	names := jsonfile.ColumnNames(sample, layout.Root)
	table := r.tableLayout()
	table.Sheet = true
	if len(names) > 0 {
		table.HeaderLine, table.FindTitles = 1, false
	}
	return r.openTable(reader.Rows(names), table)
}

func (r *Reader) guessRecordShape(sample []byte, root jsonfile.Path, isDocument bool) {
	switch {
	case jsonfile.HoldsRows(sample, root):
		r.settings.RecordShape = jsonfile.Arrays
	case !isDocument:
	case jsonfile.HoldsColumns(sample, root):
		r.settings.RecordShape = jsonfile.Columns
		r.notes.Tell(jsonfile.ShapeOption, "Each member of the object is a column.").Or("Load the object as one row", jsonfile.Objects)
	case jsonfile.HoldsKeyed(sample, root):
		r.settings.RecordShape = jsonfile.Keyed
		r.notes.Tell(jsonfile.ShapeOption, "Each member of the object is a row, with its key in the field %s.", jsonfile.IDName(sample, root)).
			Or("Load the object as one row", jsonfile.Objects)
	case r.Question() == nil:
		jsonfile.AskOfShape(sample, root, &r.notes)
	}
}
