package load

import (
	"github.com/zeebo/xxh3"

	"sluice/db/record"
	"sluice/db/storage"
)

// latest is the last that a table knows of one name: the content that it loaded,
// which may be nil, and the version that it saw, which may be that content.
type latest struct{ content, seen *storage.LoadedFile }

func latestByName(held []storage.LoadedFile) map[string]latest {
	byName := make(map[string]latest, len(held))
	for i := range held {
		file := &held[i]
		if file.SetAside {
			byName[file.Name] = latest{byName[file.Name].content, file}
		} else {
			byName[file.Name] = latest{file, file}
		}
	}
	return byName
}

// Known returns connectors.Run's Known for a table's files. A file that was set
// aside is fetched again once the output would take it, or would ask about it.
func Known(held []storage.LoadedFile, output Output) func(name, version string) bool {
	// Only hashes are kept, since a table may hold millions of files.
	hash := func(name, version string) xxh3.Uint128 { return xxh3.HashString128(name + "\x00" + version) }
	known := make(map[xxh3.Uint128]struct{}, len(held))
	copies := setAsideCopies(held)
	for name, last := range latestByName(held) {
		staysAside := appendsOnce(output) && (output.SkipChangedFiles || copies[last.seen.Hash])
		if last.seen.Version != "" && (!last.seen.SetAside || staysAside) {
			known[hash(name, last.seen.Version)] = struct{}{}
		}
	}
	return func(name, version string) bool {
		_, found := known[hash(name, version)]
		return found
	}
}

// setAsideCopies says of each content that was set aside whether it was also loaded.
func setAsideCopies(held []storage.LoadedFile) map[storage.Identity]bool {
	copies := map[storage.Identity]bool{}
	for _, file := range held {
		if file.SetAside {
			copies[file.Hash] = false
		}
	}
	for _, file := range held {
		if _, found := copies[file.Hash]; found && !file.SetAside {
			copies[file.Hash] = true
		}
	}
	return copies
}

// appendsOnce reports an append that has no answer yet for rows that its table holds.
func appendsOnce(output Output) bool {
	return output.mode() == record.Append && !output.Force && !output.SkipHeldRows
}

// current returns what must be recorded again for a table to know its files as it does now.
func current(held []storage.LoadedFile) (files []storage.LoadedFile) {
	for _, last := range latestByName(held) {
		if last.content != nil && last.content != last.seen {
			files = append(files, *last.content)
		}
		files = append(files, *last.seen)
	}
	return files
}
