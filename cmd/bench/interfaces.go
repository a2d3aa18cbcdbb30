//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"time"

	"sluice/connectors/batch/fake"
	"sluice/connectors/conformance/store"
	"sluice/connectors/option"
	"sluice/connectors/relational/testserver"
	"sluice/db/record"
)

// cli runs a command on a data directory.
func (b *bench) cli(dir string, args ...string) (string, usage) {
	return b.execute("", b.sluice, append([]string{"--data", dir}, args...)...)
}

// sluiceTool times one command, which fills bench.t.
func (b *bench) sluiceTool(name string, command func(dir string, in input) []string) tool {
	return tool{
		name: name,
		run: func(dir string, in input) usage {
			_, u := b.cli(dir, command(dir, in)...)
			return u
		},
		digest: func(dir string, in input) string {
			return b.digestSQLite(filepath.Join(dir, "databases", "bench.sqlite"), in)
		},
	}
}

func loadArguments(in input) []string {
	return []string{"load", in.path, "bench.t", "--time-column", timeField}
}

func (b *bench) sluiceLoad(name string, flags ...string) tool {
	return b.sluiceTool(name, func(_ string, in input) []string { return append(loadArguments(in), flags...) })
}

// served times a command beside a server, whose processor time and memory count too.
func (b *bench) served(name string, before func(s *server) []string) tool {
	t := b.sluiceLoad(name)
	t.run = func(dir string, in input) usage {
		s := b.serve(dir)
		_, client := b.cli(dir, append(before(s), loadArguments(in)...)...)
		own := s.stop()
		return usage{wall: client.wall, cpu: client.cpu + own.cpu, peak: max(client.peak, own.peak)}
	}
	return t
}

func (b *bench) throughServer() tool {
	return b.served("sluice load, with a server", func(*server) []string { return nil })
}

// upload sends the file as one request's body, as the browser does.
func (b *bench) upload() tool {
	return b.served("upload", func(s *server) []string {
		key, _ := b.cli(s.dir, "apikey:create", "bench")
		return []string{"-e", s.url, "-k", key}
	})
}

func (b *bench) bulkImport() tool {
	return b.sluiceTool("import:upload --auto-*", func(_ string, in input) []string {
		return []string{"import:upload", "--auto-create", "bench.t", "--auto-perform", "--auto-commit", "-t", timeField, in.path}
	})
}

func (b *bench) streamingImport() tool {
	return b.sluiceTool("table:import", func(_ string, in input) []string {
		return []string{"table:import", "bench", "t", "--auto-create-table", "-t", timeField, in.path}
	})
}

func (b *bench) sluiceExport() tool {
	t := b.sluiceTool("sluice query", func(dir string, in input) []string {
		return []string{"query", "-d", "bench", "-w", "-f", "csv", "-c", "--null", "", "-o", exported(dir, in).path, selectAll(in)}
	})
	t.fill, t.digest = b.sluiceLoad("").run, b.digestExport
	return t
}

// connector times a load from a service, which offer starts and gives the input.
func (b *bench) connector(name, kind string, offer func(in input) option.Values) tool {
	var once sync.Once
	options := option.Values{"type": kind}
	return b.sluiceTool(name, func(dir string, in input) []string {
		once.Do(func() { maps.Copy(options, offer(in)); settleDisk() })
		return []string{"connector:issue", b.config(dir, options), "--database", "bench", "--table", "t", "--time-column", timeField, "--auto-create-table", "-w"}
	})
}

func (b *bench) config(dir string, in option.Values) (path string) {
	content, err := json.Marshal(map[string]option.Values{"in": in})
	b.must(err)
	path = filepath.Join(dir, "load.yml")
	b.must(os.WriteFile(path, content, 0o600))
	return path
}

func (b *bench) s3() tool {
	t := b.connector("S3", "s3", func(in input) option.Values {
		s := store.S3(b, b.rclone)
		b.must(os.Mkdir(filepath.Join(s.Dir, "bench"), 0o700))
		b.must(os.Link(in.path, filepath.Join(s.Dir, "bench", in.fileName())))
		return s.Options.With(option.Values{"bucket": "bench", "path_prefix": in.fileName()})
	})
	t.needs = b.rclone
	return t
}

func (b *bench) postgreSQL() tool {
	t := b.connector("PostgreSQL", "postgresql", func(in input) option.Values {
		s := testserver.PostgreSQL(b)
		in.path = filepath.Join(s.Dir, in.fileName())
		b.must(in.write())
		s.Connect(b)(fmt.Sprintf("CREATE TABLE t (%s); COPY t FROM %s (FORMAT csv, HEADER, FREEZE); ANALYZE t", in.join(func(c column) string {
			return c.name + " " + map[record.Type]string{
				record.Long: "bigint", record.Double: "float8", record.Boolean: "boolean", record.String: "text", record.Timestamp: "timestamptz", record.Date: "date",
			}[c.kind]
		}), literal(in.path)))
		return s.Login.With(option.Values{"table": "t"})
	})
	t.needs = "postgres"
	return t
}

// batchExport has the fake's one download link lead to the input.
func (b *bench) batchExport() tool {
	return b.connector("Batch export", "batch", func(in input) option.Values {
		files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, in.path) }))
		b.Cleanup(files.Close)
		service := fake.New(time.Now)
		service.Files, service.Store = []string{""}, files.URL
		api := httptest.NewServer(service)
		b.Cleanup(api.Close)
		return fake.Credentials().With(option.Values{"endpoint": api.URL, "profile_source": "ATTRIBUTES", "native_attributes": "$language"})
	})
}
