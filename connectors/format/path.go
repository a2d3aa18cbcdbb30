package format

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"sluice/db/record"
)

// pathColumn is a value that a file's path gives to each of its rows.
type pathColumn struct {
	name, value string
	kind        record.Kind
}

// partition matches a folder such as day=2026-09-21, as Hive, Spark and DuckDB name them.
var partition = regexp.MustCompile(`^[\pL_][\pL\pN_ %.-]*=`)

// nullPartitions are how those programs spell a null.
var nullPartitions = []string{"", "__HIVE_DEFAULT_PARTITION__", "NULL"}

// Partitions returns the name=value folders in a file's path, unless the settings leave them out.
func (s Settings) Partitions(file string) []string {
	if s.FolderColumns != nil && !*s.FolderColumns || !strings.Contains(file, "=") {
		return nil
	}
	folders := strings.FieldsFunc(file, func(r rune) bool { return r == '/' || r == '\\' })
	return slices.DeleteFunc(folders[:len(folders)-1], func(folder string) bool { return !partition.MatchString(folder) })
}

func (r *Reader) findPathColumns() {
	for _, folder := range r.settings.Partitions(r.file.Name) {
		name, value, _ := strings.Cut(folder, "=")
		column := pathColumn{name: unescapeFolder(name), value: unescapeFolder(value), kind: record.Bare}
		if slices.Contains(nullPartitions, value) {
			column.kind = record.Null
		}
		// Of two folders with one name, the inner one counts.
		r.fromPath = slices.DeleteFunc(r.fromPath, func(outer pathColumn) bool { return outer.name == column.name })
		r.fromPath = append(r.fromPath, column)
	}
	if name := r.settings.FileNameColumn; name != "" {
		r.fromPath = append(r.fromPath, pathColumn{name: name, value: r.file.Name, kind: record.Text})
	}
}

func unescapeFolder(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	return strings.ToValidUTF8(text, "_")
}

// addPathColumns gives the rows their path's values. A file that has a field of a folder's name keeps its own.
func (r *Reader) addPathColumns(b *record.Batch) {
	for _, column := range r.fromPath {
		isOwn := func(v record.Vector) bool { return strings.EqualFold(v.Name, column.name) }
		if column.name != r.settings.FileNameColumn && slices.ContainsFunc(b.Vectors, isOwn) {
			continue
		}
		at := b.AddVector(record.Field{Name: column.name})
		if column.kind == record.Null {
			continue
		}
		cell := b.Store(column.kind, []byte(column.value))
		for row := range b.Len() {
			b.Vectors[at].Cells[row] = cell
		}
	}
}
