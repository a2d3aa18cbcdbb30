package web_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/cmd/client"
	"sluice/connectors/conformance"
	"sluice/connectors/conformance/store"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/handlers/api"
	"sluice/handlers/httpio"
	"sluice/web/webtest/prereq"
)

// dropFolder is a source of files, with the folder behind it.
type dropFolder struct {
	*sluice
	in     option.Values
	folder string
	writes int
}

// put writes a file, at a later time than any before.
func (d *dropFolder) put(name, content string) {
	path := filepath.Join(d.folder, name)
	conformance.WriteFile(d, path, content)
	d.writes++
	d.must(os.Chtimes(path, time.Time{}, conformance.Epoch.Add(time.Duration(d.writes)*time.Minute)))
}

func (d *dropFolder) change(in option.Values, out client.Params) {
	d.must(d.update(client.Params{"in": d.in.With(in), "out": out, "force": true}))
}

// runLeaves runs the source, and checks the table's id and v, and the log. A
// line that starts with ! must have flagged the job.
func (s *sluice) runLeaves(rows, logged string) {
	s.Helper()
	job := s.succeeded(s.run())
	logged, flagged := strings.CutPrefix(logged, "!")
	if job.Flagged != flagged || !slices.ContainsFunc(job.Log, func(line api.LogLine) bool { return strings.Contains(line.Text, logged) }) {
		s.Errorf("flagged is %v; want %q in %v", job.Flagged, logged, job.Log)
	}
	if got := strings.Join(s.query("SELECT CAST(id AS varchar) || v FROM it ORDER BY 1"), " "); got != rows {
		s.Errorf("the table has %q, want %q", got, rows)
	}
}

func TestFileSources(t *testing.T) {
	// Each case starts a server, and returns its folder and the in block for a folder within.
	for name, start := range map[string]func(*testing.T) (string, func(string) option.Values){
		"file": func(t *testing.T) (string, func(string) option.Values) {
			dir := t.TempDir()
			return dir, func(folder string) option.Values {
				return option.Values{"path_prefix": filepath.Join(dir, folder) + "/"}
			}
		},
		"s3": func(t *testing.T) (string, func(string) option.Values) {
			s3 := store.S3(t, prereq.Program(t, "rclone"))
			return s3.Dir, func(folder string) option.Values { return s3.Options.With(option.Values{"bucket": folder}) }
		},
		"sftp": func(t *testing.T) (string, func(string) option.Values) {
			ssh := store.SSH(t, prereq.Program(t, "sshd", "/usr/sbin/sshd"))
			return ssh.Dir, func(folder string) option.Values { return ssh.Options.With(option.Values{"path_prefix": folder + "/"}) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, in := start(t)
			for mode, story := range map[string]func(*dropFolder){
				"append": appendsEachFileOnce, "merge": mergesChanges, "replace": replacesOnlyWithFiles, "folders": makesColumnsOfFolders,
			} {
				t.Run(mode, func(t *testing.T) {
					story(&dropFolder{sluice: open(t), in: in(mode).With(option.Values{"type": name, "incremental": "true"}), folder: filepath.Join(dir, mode)})
				})
			}
		})
	}
}

func appendsEachFileOnce(d *dropFolder) {
	d.put("m.csv", "id,v\n1,a\n")
	preview, err := client.Post[httpio.Preview](d.Context(), d.Client, "/v3/bulk_loads/preview", client.Params{"in": d.in})
	d.must(err)
	if len(preview.Records) != 1 {
		d.Errorf("the preview is %v", preview)
	}
	d.save(d.in, nil)
	d.put("started.csv", "id,v\n")
	d.runLeaves("1a", "2. Files to read: 2")
	d.restart()
	d.runLeaves("1a", "2. Files to read: 0")
	d.put("a.csv", "id;v\n2;b\n")
	d.put("started.csv", "id,v\n3,c\n")
	d.runLeaves("1a 2b 3c", "3. Files to read: 2")
	d.put("m.csv", "id,v\n1,a\n")
	d.runLeaves("1a 2b 3c", "Passed over 1 file")
	d.put("m.csv", "id,v\n1,a\n4,d\n")
	d.runLeaves("1a 2b 3c 4d", "only its new rows")
	d.put("copy.csv", "id;v\n2;b\n")
	d.runLeaves("1a 2b 3c 4d", "!under another name")
	d.runLeaves("1a 2b 3c 4d", "4. Files to read: 0")
	d.put("copy.csv", "id;v\n2;b\n5;e\n")
	d.stopped(d.run(), "Changed since it was loaded")
	d.change(nil, client.Params{"mode": "merge", "merge_keys": "id"})
	d.runLeaves("1a 2b 3c 4d 5e", "4. Files to read: 1")
}

func makesColumnsOfFolders(d *dropFolder) {
	d.put("day=2026-09-21/v=eu/part-0.csv", "id\n1\n")
	d.put("day=2026-09-22/v=us/part-0.csv", "id\n1\n")
	d.put("_SUCCESS", "")
	d.save(d.in, nil)
	d.succeeded(d.run())
	d.expectRows("SELECT id, day, v FROM it ORDER BY day", "1,2026-09-21,eu", "1,2026-09-22,us")
}

func mergesChanges(d *dropFolder) {
	d.save(d.in, client.Params{"mode": "merge", "merge_keys": "id"})
	// Content that comes back, under either name, is news to a merge.
	for _, step := range [][2]string{{"x.csv", "a"}, {"x.csv", "b"}, {"x.csv", "a"}, {"y.csv", "b"}} {
		d.put(step[0], "id,v\n1,"+step[1])
		d.runLeaves("1"+step[1], "Files to read: 1")
	}
	// An old file that is only moved is not.
	d.must(os.Rename(filepath.Join(d.folder, "x.csv"), filepath.Join(d.folder, "x-done.csv")))
	d.runLeaves("1b", "Passed over 1 file")
	d.runLeaves("1b", "Files to read: 0")
}

func replacesOnlyWithFiles(d *dropFolder) {
	d.save(d.in, nil)
	replace := client.Params{"mode": "replace"}
	d.change(nil, replace)
	d.put("1.csv", "id,v\n1,a\n")
	d.runLeaves("1a", "Files to read: 1")
	d.put("2.csv", "id,v\n2,b\n")
	d.runLeaves("2b", "Files to read: 1")
	d.runLeaves("2b", "Files to read: 0")
	d.change(option.Values{"incremental": "false"}, replace)
	d.runLeaves("1a 2b", "Files to read: 2")
	d.change(option.Values{"incremental": "false", "path_match_pattern": "typo"}, replace)
	if job := d.run(); job.Status == catalog.Success || len(d.query("SELECT id FROM it")) != 2 {
		d.Errorf("a pattern that matches nothing gave %+v", job)
	}
}

func TestAFileAtAURLIsLoadedWhenItChanges(t *testing.T) {
	s, sheet := open(t), "id,v\n1,a\n"
	in := s.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, sheet) }),
		option.Values{"type": "http", "path": "pub?output=csv", "incremental": "true"})
	s.save(in, client.Params{"mode": "merge", "merge_keys": "id"})
	s.runLeaves("1a", "1 loaded")
	s.runLeaves("1a", "No file is new")
	sheet = "id,v\n1,b\n"
	s.runLeaves("1b", "loaded again")
}

func TestAnAPIsRecordsArriveOnceWithEveryDigit(t *testing.T) {
	s := open(t)
	var records []string
	add := func(v string, age time.Duration) {
		records = append(records, fmt.Sprintf(`{"id":910000000000000000%d,"v":%q,"meta":{"at":%d}}`, len(records), v, s.clock.Now().Add(-age).UnixMilli()))
	}
	s.save(s.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var offset int
		_, _ = fmt.Sscan(r.FormValue("offset"), &offset)
		fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(records[offset:min(offset+1, len(records))], ""))
	}), option.Values{
		"type": "http", "content": "api", "records_path": "data", "paging": "offset", "incremental": "true", "time_field": "meta.at", "key": "id",
	}), nil)
	add("a", 100*time.Hour)
	add("b", time.Second)
	s.runLeaves("9100000000000000000a 9100000000000000001b", "time comes from column meta_at")
	add("c", time.Hour)
	for _, pause := range []time.Duration{time.Minute, 100 * time.Hour, time.Minute} {
		s.clock.Advance(pause)
		s.runLeaves("9100000000000000000a 9100000000000000001b 9100000000000000002c", "Pages read: 4")
	}
}
