package file

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"sluice/connectors"
	"sluice/connectors/conformance"
	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/db/fault"
)

func TestConformance(t *testing.T) {
	conformance.Suite{
		New: func() connectors.Connector { return Local{} }, Many: 30,
		Setup: func(h *conformance.Harness, records int) {
			folder := h.T.TempDir()
			conformance.WriteRecords(h.T, folder, records)
			h.Disk = connectors.Disk{Folders: []string{folder}, DataDir: h.T.TempDir()}
			h.Set(option.Values{"folder": folder, "incremental": "true"})
		},
	}.Run(t)
}

// tree makes an opened folder with the data directory inside it, beside a private one.
func tree(t *testing.T) (root string, disk connectors.Disk) {
	if runtime.GOOS == "windows" {
		t.Skip("making links needs a privilege on Windows")
	}
	root = t.TempDir()
	for _, name := range []string{
		"open/a/1.csv", "open/a/2.csv", "open/a/.2.csv.part", "open/a/deep/3.csv", "open/ab.csv",
		"open/data/catalog.sqlite", "open-not/x.csv", "private/secret.csv", "open/links/keep",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"out.csv": "../../private/secret.csv", "db.csv": "../data/catalog.sqlite"} {
		if err := os.Symlink(target, filepath.Join(root, "open/links", link)); err != nil {
			t.Fatal(err)
		}
	}
	return root, connectors.Disk{Folders: []string{filepath.Join(root, "open")}, DataDir: filepath.Join(root, "open/data")}
}

func fetch(t *testing.T, disk connectors.Disk, options option.Values) ([]format.File, error) {
	h := conformance.New(t, Local{})
	h.Disk, h.Options = disk, options.With(option.Values{"folder": disk.Folders[0]})
	run, err := h.Run()
	if err != nil {
		return nil, err
	}
	result, err := Local{}.Fetch(t.Context(), run)
	return result.Files, err
}

func read(file format.File) (string, error) {
	content, err := file.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	text, err := io.ReadAll(content)
	return string(text), err
}

func TestPrefixMatchesInOrder(t *testing.T) {
	_, disk := tree(t)
	for want, options := range map[string]option.Values{
		"open/a/1.csv open/a/2.csv open/a/deep/3.csv":             {"path_prefix": "a/"},
		"open/a/1.csv open/a/2.csv open/a/deep/3.csv open/ab.csv": {"path_prefix": "a"},
		"open/a/deep/3.csv":        {"path_prefix": "a/", "last_path": "a/2.csv"},
		"open/ab.csv open/a/1.csv": {"paths": "ab.csv\na/1.csv"},
		"":                         {"path_prefix": "none", "incremental": "true"},
	} {
		files, err := fetch(t, disk, options)
		var got []string
		for _, file := range files {
			text, _ := read(file)
			got = append(got, text)
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%v: got %q, %v", options, got, err)
		}
	}
}

func TestOnlyOpenedFoldersAreRead(t *testing.T) {
	root, disk := tree(t)
	for prefix, want := range map[string]string{
		root + "/private/":    "not in a folder that an admin has opened",
		root + "/open-not/":   "not in a folder that an admin has opened",
		"../private/secret":   "not in a folder that an admin has opened",
		"links/out":           "escapes",
		"links/db":            "data directory",
		"data/catalog.sqlite": "data directory",
		"data":                "no file's path starts with",
		"missing/":            "no such file",
	} {
		if _, err := fetch(t, disk, option.Values{"path_prefix": prefix}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", prefix, err, want)
		}
	}
}

func TestOwnerReadsAnythingButTheDataDirectory(t *testing.T) {
	root, disk := tree(t)
	disk.Anywhere = true
	if files, err := fetch(t, disk, option.Values{"path_prefix": root + "/private/"}); err != nil || len(files) != 1 {
		t.Errorf("private folder: %v, %v", files, err)
	}
	if _, err := fetch(t, disk, option.Values{"paths": root + "/open/links/db.csv"}); err == nil {
		t.Error("a link into the data directory was followed")
	}
}

func TestFileThatGrowsIsNotLoaded(t *testing.T) {
	root, disk := tree(t)
	files, err := fetch(t, disk, option.Values{"path_prefix": "ab"})
	if err == nil {
		err = os.WriteFile(filepath.Join(root, "open/ab.csv"), []byte("now it is longer"), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := read(files[0]); fault.KindOf(err) != fault.Temporary {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatBecomesALinkIsCheckedAgain(t *testing.T) {
	root, disk := tree(t)
	files, err := fetch(t, disk, option.Values{"path_prefix": "a/"})
	second := filepath.Join(root, "open/a/2.csv")
	if err := errors.Join(err, os.Remove(second), os.Symlink("../data/catalog.sqlite", second)); err != nil {
		t.Fatal(err)
	}
	if _, err := read(files[0]); err != nil {
		t.Fatal(err)
	}
	if _, err := read(files[1]); !errors.Is(err, errDataDir) {
		t.Errorf("got %v", err)
	}
}
