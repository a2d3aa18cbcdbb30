package setup

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/jobs/source/config"
)

// reader turns the files of an order into things.
type reader struct {
	*Service
	Order
}

// things returns what the files hold, in the order of kinds, or every mistake that shows without looking further.
func (r *reader) things() (all []thing, _ error) {
	names := keysOfBoth(r.Files, nil)
	if len(names) == 0 {
		return nil, fault.New(fault.Invalid, "there is no file of a set-up; those are in %s", strings.Join(folders(), ", "))
	}
	var problems []error
	for _, name := range names {
		if top, _, _ := strings.Cut(name, "/"); !slices.Contains(folders(), top) {
			problems = append(problems, inFile(name, nil, fault.New(fault.Invalid, "is in none of %s", strings.Join(folders(), ", "))))
		}
	}
	files := map[string]string{}
	for _, k := range kinds {
		for _, name := range names {
			if top, _, _ := strings.Cut(name, "/"); !slices.Contains(k.folders, top) {
				continue
			}
			t, err := k.read(r, name)
			if err != nil || t == nil {
				problems = append(problems, inFile(name, nil, err))
				continue
			}
			e := t.about()
			e.file = name
			if other, taken := files[e.key()]; taken {
				problems = append(problems, e.locate(fault.Field("name", "the %s is also in %s", e.title(), other)))
			}
			files[e.key()] = name
			all = append(all, t)
		}
	}
	return all, errors.Join(problems...)
}

// parse fills a struct from a YAML file.
func (r *reader) parse(file string, target any) (config.Lines, error) {
	if err := checkEnding(file, yamlEnding); err != nil {
		return nil, err
	}
	return config.ParseInto([]byte(r.Files[file]), target)
}

func checkEnding(file, ending string) error {
	if path.Ext(file) != ending {
		return fault.New(fault.Invalid, "the name of a file here must end in %s", ending)
	}
	return nil
}

// nameIn is the name that a file gives, or else that of the file itself.
func nameIn(file, given string) string {
	return cmp.Or(strings.TrimSpace(given), path.Base(stemOf(file)))
}

// tableIn returns the table that a file is named after, in the database that its folder is named after.
func tableIn(file string) (database, table string, err error) {
	parts := strings.Split(stemOf(file), "/")
	if len(parts) != 3 {
		return "", "", fault.New(fault.Invalid, "its path must be %s/DATABASE/TABLE%s", parts[0], path.Ext(file))
	}
	return parts[1], parts[2], nil
}

func (e *entry) locate(err error) error { return inFile(e.file, e.lines, err) }

// inFile gives each mistake a file, and the line of its field. It leaves alone one that has a file.
func inFile(file string, lines config.Lines, err error) error {
	return relocated(err, func(note *fault.Note) {
		if note.Position.File == "" {
			note.Position.File, note.Position.Line = file, cmp.Or(note.Position.Line, lines.Of(note.Field))
		}
	})
}

// inFolder is for mistakes that name their files from within a folder.
func inFolder(folder string, err error) error {
	return relocated(err, func(note *fault.Note) { note.Position.File = path.Join(folder, note.Position.File) })
}

func relocated(err error, move func(*fault.Note)) error {
	if err == nil || fault.KindOf(err) == fault.Internal {
		return err
	}
	notes := fault.NotesOf(err)
	for i := range notes {
		move(&notes[i])
	}
	return fault.ErrorOf(fault.Invalid, notes)
}
