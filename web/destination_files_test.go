package web_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"sluice/connectors/conformance/store"
	"sluice/connectors/option"
	"sluice/web/webtest/prereq"
)

const everyTypeAsCSV = `id,whole,fraction,truth,words,day,moment,doc
1,9223372036854775807,0.30000000000000004,true,"é😀 'q' ""d"" \N \ ,` + "\t\r\n" + `",1000-01-01,2026-09-21 23:13:20.123+09:00,"{""n"":9100000000000000001}"
2,-9223372036854775807,-1.5e+300,false,"",9999-12-31,1969-12-31 23:59:59,"[true,null,""a\\b""]"
3,0,2.0,false,=1+1,2026-09-21,2026-09-21 00:00:00,"""text"""
4,,,,,,,
`

func fileIn(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func asJSON(options option.Values) string {
	text, _ := json.Marshal(options)
	return string(text)
}

// writesEachFormat exports to the folder "out" of a store, whose files lie in dir.
func writesEachFormat(t *testing.T, dir string, to func(name string) string) {
	e, dir := newExporter(t), filepath.Join(dir, "out")
	scheduled := time.Date(2026, 9, 21, 14, 13, 20, 0, time.UTC)
	for _, sql := range []string{"SELECT 'the first'", everyType} {
		order := object{"query": sql, "result": to("{year}/a-{date}-{time}.csv"), "scheduled_time": scheduled.Unix()}
		e.Await(t, e.Call(t, e.OwnerKey, "POST /v3/job/issue/presto/shop", order).Field(t, "job_id")).Expect(t, 200, `"status":"success"`)
	}
	if got := string(fileIn(t, dir, "2026", "a-2026-09-21-141320.csv")); got != everyTypeAsCSV {
		t.Errorf("got %q", got)
	}

	e.mustSend(everyType, to("a.jsonl.gz"))
	unzipped, err := gzip.NewReader(bytes.NewReader(fileIn(t, dir, "a.jsonl.gz")))
	if err != nil {
		t.Fatal(err)
	}
	const second = `{"id":2,"whole":-9223372036854775807,"fraction":-1.5e+300,"truth":false,"words":"","day":"9999-12-31","moment":"1969-12-31 23:59:59","doc":[true,null,"a\\b"]}`
	if lines, _ := io.ReadAll(unzipped); strings.Split(string(lines), "\n")[1] != second {
		t.Errorf("got %s", lines)
	}

	e.mustSend(everyType, to("a.xlsx"))
	checkWorkbook(t, fileIn(t, dir, "a.xlsx"))
	e.mustFail("SELECT rpad('x', 40000, 'x') AS long", to("a.xlsx"), "32,767 characters")
	checkWorkbook(t, fileIn(t, dir, "a.xlsx"))
	e.mustSend(everyType, to("a.parquet"))
	checkParquet(t, filepath.Join(dir, "a.parquet"))
	if left, _ := os.ReadDir(dir); len(left) != 4 {
		t.Errorf("the folder has %v", left)
	}
}

func checkWorkbook(t *testing.T, content []byte) {
	book, err := excelize.OpenReader(bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := book.GetRows("Sheet1")
	want := [][]string{
		{"id", "whole", "fraction", "truth", "words", "day", "moment", "doc"},
		{"1", "9223372036854775807", "0.3", "TRUE", awkwardWords, "1000-01-01", "2026-09-21 23:13:20.123+09:00", `{"n":9100000000000000001}`},
		{"2", "-9223372036854775807", "-1.5E+300", "FALSE", "", "9999-12-31", "1969-12-31 23:59:59", `[true,null,"a\\b"]`},
		{"3", "0", "2", "FALSE", "=1+1", "2026-09-21", "2026-09-21 00:00:00", `"text"`},
		{"4"},
	}
	if !reflect.DeepEqual(rows, want) {
		t.Errorf("got %q, %v", rows, err)
	}
	if exact, _ := book.GetCellValue("Sheet1", "C2", excelize.Options{RawCellValue: true}); exact != "0.30000000000000004" {
		t.Errorf("a double is stored as %s", exact)
	}
}

// checkParquet has DuckDB read the file, since Sluice reads Parquet with the library that writes it.
func checkParquet(t *testing.T, path string) {
	sql := `SELECT string_agg(column_name || ' ' || column_type, ', ') FROM (DESCRIBE FROM '` + path + `');
		SELECT id, whole, fraction, truth, hex(words), day, epoch_us(moment), doc FROM '` + path + `'`
	got, err := exec.Command(prereq.Program(t, "duckdb"), "-no-init", "-list", "-noheader", "-nullvalue", "NULL", "-c", sql).CombinedOutput()
	const want = `id BIGINT, whole BIGINT, fraction DOUBLE, truth BOOLEAN, words VARCHAR, day DATE, moment TIMESTAMP WITH TIME ZONE, doc JSON
1|9223372036854775807|0.30000000000000004|true|C3A9F09F98802027712720226422205C4E205C202C090D0A|1000-01-01|1790000000123000|{"n":9100000000000000001}
2|-9223372036854775807|-1.5e+300|false||9999-12-31|-1000000|[true,null,"a\\b"]
3|0|2.0|false|3D312B31|2026-09-21|1789948800000000|"text"
4|NULL|NULL|NULL|NULL|NULL|NULL|NULL
`
	if string(got) != want {
		t.Errorf("DuckDB read (%v):\n%s", err, got)
	}
}

func TestExportToS3(t *testing.T) {
	t.Parallel()
	server := store.S3(t, prereq.Program(t, "rclone"))
	if err := os.Mkdir(filepath.Join(server.Dir, "reports"), 0o700); err != nil {
		t.Fatal(err)
	}
	writesEachFormat(t, filepath.Join(server.Dir, "reports"), func(name string) string {
		return "s3://AKIASLUICE:s3cret%2Fand%2Bmore@/reports/out/" + name + "?endpoint=" + server.Options["endpoint"]
	})
}

func TestExportToSFTP(t *testing.T) {
	t.Parallel()
	server := store.SSH(t, prereq.Program(t, "sshd", "/usr/sbin/sshd"))
	writesEachFormat(t, server.Dir, func(name string) string {
		return asJSON(server.Options.With(option.Values{"type": "sftp", "path_prefix": "out/" + name}))
	})
}

func TestExportToAFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	abandoned := filepath.Join(dir, "out", ".sluice-KILLED.part")
	for _, err := range []error{os.Mkdir(filepath.Dir(abandoned), 0o700), os.WriteFile(abandoned, nil, 0o600), os.Chtimes(abandoned, time.Time{}, time.Unix(1, 0))} {
		if err != nil {
			t.Fatal(err)
		}
	}
	writesEachFormat(t, dir, func(name string) string { return "file://" + filepath.ToSlash(dir) + "/out/" + name })
}

func TestAFolderTakesExportsOnlyIfAnAdminSaysSo(t *testing.T) {
	t.Parallel()
	e, dir, elsewhere := newExporter(t), t.TempDir(), t.TempDir()
	admin := join(t, e.Server, "second", "admin")
	if err := os.Symlink(elsewhere, filepath.Join(dir, "link")); err != nil {
		t.Skip(err)
	}
	send := func(to string, want string) {
		t.Helper()
		e.Await(t, e.issue(admin.key, "SELECT 1", to).Expect(t, 200).Field(t, "job_id")).Expect(t, 200, want)
	}
	name := func(name, writable string) {
		e.Call(t, admin.key, "POST /v3/result/create/"+name, object{"url": asJSON(option.Values{"type": "file", "folder": dir, "writable": writable})}).Expect(t, 200)
	}
	name("reading", "false")
	send("reading:a.csv", "opened to exports")
	name("writing", "true")
	send("writing:new/a.csv", `"status":"success"`)
	send("writing:../a.csv", "opened to exports")
	send("writing:link/a.csv", "cannot write")
	e.mustFail("SELECT 1", "file://"+string(e.Config.Dir)+"/databases/new/a.csv", "data directory")
	if left, _ := os.ReadDir(elsewhere); len(left) > 0 {
		t.Errorf("a link led out of the folder, to %v", left)
	}
}
