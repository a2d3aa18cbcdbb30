package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// repacked edits an archive's manifest and files, and packs them again as a valid .tar.gz.
func (s site) repacked(archive []byte, edit func(manifest *Manifest, contents [][]byte)) []byte {
	var contents [][]byte
	manifest, err := read(s.Context(), bytes.NewReader(archive), func(_ string, write func(io.Writer) error) error {
		var content bytes.Buffer
		defer func() { contents = append(contents, content.Bytes()) }()
		return write(&content)
	})
	s.ok(err)
	edit(&manifest, contents)
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	files := tar.NewWriter(zipped)
	add := func(name string, content []byte) {
		s.ok(files.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
		_, err := files.Write(content)
		s.ok(err)
	}
	list, err := json.Marshal(manifest)
	s.ok(err)
	add(manifestName, list)
	for i, member := range manifest.Files {
		add(member.Name, contents[i])
	}
	s.ok(files.Close())
	s.ok(zipped.Close())
	return out.Bytes()
}

func TestWhatIsNotWholeIsRefusedAndNothingChanges(t *testing.T) {
	s := openSite(t, newDir(t))
	s.commit("shop", "load")
	good := s.archive(0, nil)
	newer := func(file int) []byte {
		return s.repacked(good, func(m *Manifest, contents [][]byte) {
			contents[file][62] = 1 // in the header's user_version
			m.Files[file].SHA256 = fmt.Sprintf("%x", sha256.Sum256(contents[file]))
		})
	}
	flipped := slices.Clone(good)
	flipped[len(flipped)-6] ^= 0xff // in gzip's own checksum
	for name, c := range map[string]struct {
		archive []byte
		want    string
	}{
		"empty":          {nil, "not a backup"},
		"cut in half":    {good[:len(good)/2], "cut off"},
		"last byte gone": {good[:len(good)-1], "cut off"},
		"a flipped byte": {flipped, "altered"},
		"an edited file": {s.repacked(good, func(_ *Manifest, contents [][]byte) { contents[1][5000]++ }), "shop.sqlite does not match"},
		"a path outside": {s.repacked(good, func(m *Manifest, _ [][]byte) { m.Files[1].Name = "../shop.sqlite" }), "has no place"},
		"newer format":   {s.repacked(good, func(m *Manifest, _ [][]byte) { m.Format++ }), "newer Sluice"},
		"newer catalog":  {newer(0), "newer Sluice"},
		"newer database": {newer(1), "newer version"},
	} {
		dir := newDir(t)
		s.ok(os.WriteFile(dir.Catalog(), []byte("mine"), 0o600))
		if _, err := restoreInto(t, dir, c.archive); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", name, err)
		}
		left, _ := filepath.Glob(filepath.Join(string(dir), "*restore*"))
		if kept, _ := os.ReadFile(dir.Catalog()); string(kept) != "mine" || left != nil {
			t.Errorf("%s: the directory changed: %v", name, left)
		}
	}
}

func TestEarlierDataIsSetAsideAndItsKeyStays(t *testing.T) {
	s, dir := openSite(t, newDir(t)), newDir(t)
	const key = "the key of this directory"
	s.ok(os.WriteFile(dir.SecretKey(), []byte(key), 0o600))
	s.ok(os.WriteFile(dir.Catalog()+"-wal", []byte("log"), 0o600))
	s.ok(os.WriteFile(filepath.Join(dir.Databases(), "old.sqlite"), nil, 0o600))
	result, err := restoreInto(t, dir, s.archive(0, nil))
	s.ok(err)
	s.ok(dir.CheckWhole())
	for _, name := range []string{"catalog.sqlite-wal", "databases/old.sqlite"} {
		if missing(result.Aside, name) || !missing(string(dir), name) {
			t.Errorf("%s was not moved to %s", name, result.Aside)
		}
	}
	if kept, err := os.ReadFile(dir.SecretKey()); string(kept) != key {
		t.Errorf("key = %q, %v", kept, err)
	}
}
