//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"sluice/cmd/client"
	"sluice/connectors/batch/fake"
	"sluice/connectors/conformance/store"
	"sluice/connectors/option"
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

// served times a client of a server, whose processor time and memory count too.
func (b *bench) served(name string, use func(s *server, in input) usage) tool {
	t := b.sluiceLoad(name)
	t.run = func(dir string, in input) usage {
		s := b.serve(dir)
		user, own := use(s, in), s.stop()
		return usage{wall: user.wall, cpu: user.cpu + own.cpu, peak: max(user.peak, own.peak)}
	}
	return t
}

func (b *bench) throughServer() tool {
	return b.served("sluice load, with a server", func(s *server, in input) usage {
		_, u := b.cli(s.dir, loadArguments(in)...)
		return u
	})
}

// upload sends the file as one request's body, as the browser does.
func (b *bench) upload() tool {
	return b.served("upload", func(s *server, in input) usage {
		_, u := b.cli(s.dir, append([]string{"-e", s.url, "-k", s.key()}, loadArguments(in)...)...)
		return u
	})
}

func (b *bench) download() tool {
	t := b.served("a table's download", func(s *server, in input) usage {
		file, err := os.Create(exported(s.dir, in).path)
		b.must(err)
		api := client.New(s.url, s.key())
		began := time.Now()
		content, err := api.Download(b.Context(), "/api/databases/bench/t/export")
		b.must(err)
		_, err = io.Copy(file, content)
		b.must(errors.Join(err, content.Close(), file.Close()))
		return usage{wall: time.Since(began)}
	})
	t.fill, t.digest = b.sluiceLoad("").run, b.digestExport
	return t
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
		once.Do(func() { maps.Copy(options, offer(in)); b.settleDisk() })
		return issueArguments(b.config(dir, options))
	})
}

func issueArguments(config string) []string {
	return []string{"connector:issue", config, "--database", "bench", "--table", "t", "--time-column", timeField, "--auto-create-table", "-w"}
}

func (b *bench) config(dir string, in option.Values) (path string) {
	content, err := json.Marshal(map[string]option.Values{"in": in})
	b.must(err)
	path = filepath.Join(dir, "load.yml")
	b.must(os.WriteFile(path, content, 0o600))
	return path
}

// folder reads a CSV input without line breaks in its values, cut into a file for each row.
func (b *bench) folder() tool {
	return b.connector("a file for each row", "file", func(in input) option.Values {
		content, err := os.ReadFile(in.path)
		b.must(err)
		header, rows, _ := strings.Cut(string(content), "\n")
		dir, n := b.scratch()+"/", 0
		for row := range strings.Lines(rows) {
			n++
			b.must(os.WriteFile(fmt.Sprintf("%s%09d.csv", dir, n), []byte(header+"\n"+row), 0o600))
		}
		return option.Values{"path_prefix": dir}
	})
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

// batchExport has the fake's export ready at once, with one download link that leads to the input.
func (b *bench) batchExport() tool {
	return b.connector("Batch export", "batch", func(in input) option.Values {
		files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, in.path) }))
		b.Cleanup(files.Close)
		service := fake.New(time.Now)
		service.Files, service.Store, service.Takes = []string{""}, files.URL, 0
		api := httptest.NewServer(service)
		b.Cleanup(api.Close)
		return fake.Credentials().With(option.Values{"endpoint": api.URL, "profile_source": "ATTRIBUTES", "native_attributes": "$city"})
	})
}
