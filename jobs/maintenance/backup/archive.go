package backup

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"sluice/db/datadir"
	"sluice/db/fault"
)

const (
	format          = 1
	manifestName    = "manifest.json"
	catalogName     = "catalog.sqlite"
	keyName         = "secret.key"
	largestManifest = 64 << 20
)

// memberName admits what a backup holds, and so no path that leaves the directory.
var memberName = regexp.MustCompile(`^(catalog\.sqlite|secret\.key|databases/[a-z0-9_]+\.sqlite|work/(uploads|parts)/[A-Z2-7]+)$`)

// Manifest is the first file of an archive, and lists the rest in their order.
type Manifest struct {
	Format int `json:"format"`
	// Version is of the Sluice that made it.
	Version   string    `json:"version"`
	CreatedAt time.Time `json:"created_at"`
	Files     []Member  `json:"files"`
}

// Member is a file, by its path in the data directory.
type Member struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// HasKey reports whether the archive holds the secret key.
func (m Manifest) HasKey() bool { return m.has(keyName) }

// Databases counts the archive's databases.
func (m Manifest) Databases() (n int) {
	for _, member := range m.Files {
		if strings.HasPrefix(member.Name, "databases/") {
			n++
		}
	}
	return n
}

func (m Manifest) has(name string) bool {
	return slices.ContainsFunc(m.Files, func(f Member) bool { return f.Name == name })
}

// pack writes the files of a directory as a gzipped tar archive.
func pack(ctx context.Context, out io.Writer, dir datadir.Dir, manifest Manifest, progress Progress) error {
	files := os.DirFS(string(dir))
	var done, total int64
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !memberName.MatchString(name) {
			return err
		}
		sum := sha256.New()
		size, err := copyFile(watched{ctx, sum, func(int) {}}, files, name)
		manifest.Files = append(manifest.Files, Member{Name: name, Size: size, SHA256: hex.EncodeToString(sum.Sum(nil))})
		total += size
		return err
	})
	if err != nil {
		return err
	}
	zipped, _ := gzip.NewWriterLevel(out, 2) // the level is valid
	archive := tar.NewWriter(zipped)
	begin := func(name string, size int64) error {
		return archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: manifest.CreatedAt})
	}
	list, _ := json.MarshalIndent(manifest, "", "  ") // plain values
	if err := begin(manifestName, int64(len(list))); err != nil {
		return err
	}
	if _, err := archive.Write(list); err != nil {
		return err
	}
	body := watched{ctx, archive, func(n int) {
		done += int64(n)
		progress("Compressing", done, total)
	}}
	for _, member := range manifest.Files {
		if err := begin(member.Name, member.Size); err != nil {
			return err
		}
		if _, err := copyFile(body, files, member.Name); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}

func copyFile(out io.Writer, files fs.FS, name string) (int64, error) {
	file, err := files.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return io.Copy(out, file)
}

// watched is a writer that tells of each write, and stops with its context.
type watched struct {
	ctx   context.Context
	out   io.Writer
	wrote func(int)
}

func (w watched) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	w.wrote(len(data))
	return w.out.Write(data)
}

// Verify reads an archive to its end, and refuses one that is not whole.
func Verify(ctx context.Context, in io.Reader) (Manifest, error) {
	return read(ctx, in, func(_ string, write func(io.Writer) error) error { return write(io.Discard) })
}

// unpack is Verify, keeping the files in a directory.
func unpack(ctx context.Context, in io.Reader, dir datadir.Dir) (Manifest, error) {
	return read(ctx, in, func(name string, write func(io.Writer) error) error {
		path := filepath.Join(string(dir), filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		return datadir.StreamFile(path, write)
	})
}

func read(ctx context.Context, in io.Reader, keep func(name string, write func(io.Writer) error) error) (Manifest, error) {
	unzipped, err := gzip.NewReader(in)
	if err != nil {
		return Manifest{}, errNotABackup
	}
	archive := tar.NewReader(unzipped)
	manifest, err := readManifest(archive)
	if err != nil {
		return manifest, err
	}
	for _, member := range manifest.Files {
		header, err := archive.Next()
		if err != nil || header.Typeflag != tar.TypeReg || header.Name != member.Name || header.Size != member.Size {
			return manifest, damaged(member.Name + " is not as its manifest lists it")
		}
		if err := keep(member.Name, func(out io.Writer) error { return member.check(ctx, archive, out) }); err != nil {
			return manifest, err
		}
	}
	if _, err := archive.Next(); !errors.Is(err, io.EOF) {
		return manifest, damaged("it does not end where its manifest does")
	}
	// Only at its very end does gzip check the whole. Some tar programs pad up to there.
	if _, err := io.CopyN(io.Discard, unzipped, 1<<20); !errors.Is(err, io.EOF) {
		return manifest, damaged("its last checksum is wrong or missing")
	}
	return manifest, nil
}

func readManifest(archive *tar.Reader) (manifest Manifest, err error) {
	header, err := archive.Next()
	if err != nil || header.Name != manifestName || header.Size > largestManifest {
		return manifest, errNotABackup
	}
	err = json.NewDecoder(archive).Decode(&manifest)
	if manifest.Format > format {
		return manifest, fault.New(fault.Invalid, "the backup was made by a newer Sluice (%s); upgrade this one", manifest.Version)
	}
	if err != nil || !manifest.has(catalogName) {
		return manifest, damaged("its manifest cannot be read")
	}
	for _, member := range manifest.Files {
		if !memberName.MatchString(member.Name) {
			return manifest, fault.New(fault.Invalid, "the backup holds %q, which has no place in a data directory", member.Name)
		}
	}
	return manifest, nil
}

func (m Member) check(ctx context.Context, content io.Reader, out io.Writer) error {
	sum := sha256.New()
	_, err := io.Copy(watched{ctx, io.MultiWriter(sum, out), func(int) {}}, content)
	if _, ofDisk := errors.AsType[*fs.PathError](err); ofDisk || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	if err != nil || hex.EncodeToString(sum.Sum(nil)) != m.SHA256 {
		return damaged(m.Name + " does not match its checksum")
	}
	return nil
}

var errNotABackup = fault.New(fault.Invalid, "this is not a backup made by Sluice, which is a .tar.gz file that starts with %s", manifestName)

func damaged(sign string) error {
	return fault.New(fault.Invalid, "the backup is cut off or was altered: %s", sign)
}
