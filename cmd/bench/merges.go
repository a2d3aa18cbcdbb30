//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"sluice/db/record"
)

// merges times a whole file merged into a new table and merged again, and a few rows merged into many.
func (b *bench) merges() {
	scattered := column{"code", record.String, func(_ *rand.Rand, row int) string {
		return fmt.Sprintf("%016x", rand.NewPCG(1, uint64(row)).Uint64())
	}}
	for _, by := range []struct {
		key string
		shape
	}{{"id", orders}, {"code", shape{"coded", 1, append(slices.Clip(orders.columns), scattered)}}} {
		in := b.sized(by.shape, "csv", 1)
		tools := []tool{b.shellMerge(by.key), b.sluiceLoad("sluice load --merge-keys", "--merge-keys", by.key)}
		work := "merge on " + by.key
		b.compare(work+", new table", input{}, in, tools...)
		b.compare(work+", nothing changed", in, in, tools...)
		b.compare(work+", 1% changed", in, edited(in, 100), tools...)
		b.compare(work+", all changed", in, edited(in, 1), tools...)
	}

	all, fewer := b.sized(orders, "csv", 1), b.sized(orders, "csv", 0.99)
	fewer.whole = true
	b.compare("following deletes, 1% gone", all, fewer, b.shellMerge("id"), b.followingDeletes())

	merge, changes := b.sluiceLoad("sluice load --merge-keys", "--merge-keys", "id"), b.sized(orders, "csv", 0.05)
	changes.first = 1
	for _, table := range []input{b.sized(orders, "csv", 0.5), b.sized(orders, "csv", 5)} {
		for _, step := range []int{1, table.rows / changes.rows} {
			changes.step = step
			b.compare(fmt.Sprintf("merge into %s, keys %d apart", humanize.Comma(int64(table.rows)), step), table, changes, merge)
		}
	}
}

func (b *bench) followingDeletes() tool {
	return b.sluiceTool("a source that merges", func(dir string, in input) []string {
		path := filepath.Join(dir, "load.yml")
		config := fmt.Sprintf("in: {type: file, path_prefix: %q}\nout: {mode: merge, merge_keys: [id], follow_deletes: true}", in.path)
		b.must(os.WriteFile(path, []byte(config), 0o600))
		return issueArguments(path)
	})
}

// lateType compares a load whose last row changes a type with one that is told the type.
func (b *bench) lateType(in input, last string, kind record.Type) {
	told := b.sluiceLoad("sluice load, told the type", "--column-type", "quantity:"+string(kind))
	b.compare("last row makes a "+string(kind), input{}, endingIn(in, last, kind), told, b.sluiceLoad("sluice load"))
}

// edited returns an input in which one row in so many has another quantity.
func edited(in input, every int) input {
	return withQuantity(in, fmt.Sprint("edited", every), record.Long, func(value string, row int) string {
		if row%every != 0 {
			return value
		}
		n, _ := strconv.Atoi(value)
		return strconv.Itoa(n + 1)
	})
}

// endingIn returns an input whose last quantity gives that column another type.
func endingIn(in input, last string, kind record.Type) input {
	return withQuantity(in, "ending"+last, kind, func(value string, row int) string {
		if row == in.rows-1 {
			return last
		}
		return value
	})
}

func withQuantity(in input, name string, kind record.Type, change func(value string, row int) string) input {
	in.name, in.columns = in.name+"-"+name, slices.Clone(in.columns)
	i := slices.IndexFunc(in.columns, func(c column) bool { return c.name == "quantity" })
	value := in.columns[i].value
	in.columns[i].kind = kind
	in.columns[i].value = func(random *rand.Rand, row int) string { return change(value(random, row), row) }
	return in
}

// shellMerge imports into a temporary table and upserts from there. It keeps nothing for undo.
func (b *bench) shellMerge(key string) tool {
	merge := b.shell()
	merge.name = "sqlite3, upsert"
	merge.run = func(dir string, in input) usage {
		updates := in.join(func(c column) string { return c.name + " = excluded." + c.name })
		var deletion string
		if in.whole {
			deletion = fmt.Sprintf("DELETE FROM t WHERE %s NOT IN (SELECT %[1]s FROM input);", key)
		}
		_, u := b.sql(shellFile(dir), fmt.Sprintf(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; BEGIN;
			CREATE TABLE IF NOT EXISTS t (%[1]s, time INTEGER AS (unixepoch(%s)) STORED, UNIQUE (%s));
			CREATE TEMP TABLE input (%[1]s);`+"\n.import --csv --skip 1 %[4]q input\n"+
			`INSERT INTO t SELECT * FROM input WHERE true ON CONFLICT DO UPDATE SET %s; %s
			CREATE INDEX IF NOT EXISTS by_time ON t (time); COMMIT;`, declarations(in), timeField, key, in.path, updates, deletion))
		return u
	}
	return merge
}
