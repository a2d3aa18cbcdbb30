package format

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"

	"sluice/db/fault"
)

const maxMembers = 10_000

func isZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

func isWorkbook(archive *zip.Reader) bool {
	return slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "[Content_Types].xml" || f.Name == "xl/workbook.xml" })
}

// openZip checks the sizes that an archive declares; package zip holds its members to them.
func openZip(content io.ReaderAt, size int64) (*zip.Reader, error) {
	archive, err := zip.NewReader(content, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damaged(errors.New(err.Error()))
	}
	if len(archive.File) > maxMembers {
		return nil, fault.New(fault.TooLarge, "the zip holds more than the limit of %d files", maxMembers)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	var total uint64
	for _, member := range archive.File {
		total += min(member.UncompressedSize64, 1<<48)
	}
	return archive, checkGrowth(total, uint64(size))
}

// Expand returns the files in a zip, without hidden ones. Any other file, a workbook too, is itself.
func Expand(file File) ([]File, error) {
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	head := make([]byte, 4)
	if n, _ := io.ReadFull(content, head); !isZip(head[:n]) {
		return []File{file}, nil
	}
	archive, err := openZip(content, file.Size)
	if err != nil {
		return nil, err
	}
	if isWorkbook(archive) {
		return []File{file}, nil
	}
	var files []File
	for _, member := range archive.File {
		switch {
		case member.Name == "mimetype":
			return nil, fault.New(fault.Invalid, "this is an OpenDocument file; save it as xlsx or CSV")
		case member.FileInfo().IsDir(), strings.HasPrefix(path.Base(member.Name), "."), strings.HasPrefix(member.Name, "__MACOSX/"):
			continue
		case member.Flags&1 != 0:
			return nil, fault.New(fault.Invalid, "the zip is protected by a password; unpack it and load its files")
		}
		files = append(files, File{
			Name: file.Name + "/" + strings.ToValidUTF8(member.Name, "_"),
			Size: int64(member.UncompressedSize64),
			Open: func() (Content, error) { return openMember(file, member.Name, slices.Index(archive.File, member)) },
		})
	}
	if len(files) == 0 {
		return nil, fault.New(fault.Invalid, "the zip holds no files")
	}
	return files, nil
}

// member is an open file of a zip.
type member struct {
	io.Reader
	io.Closer
	entry *zip.File
	// whole is the file in memory, once it has been read at an offset.
	whole *bytes.Reader
}

func openMember(file File, name string, index int) (Content, error) {
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	m := &member{Closer: content}
	archive, err := openZip(content, file.Size)
	if err == nil && (index >= len(archive.File) || archive.File[index].Name != name) {
		err = fault.New(fault.Conflict, "the zip changed while it was being read")
	}
	if err == nil {
		m.entry = archive.File[index]
		m.Reader, err = m.entry.Open()
	}
	if err != nil {
		content.Close()
		return nil, damaged(err)
	}
	return m, nil
}

func (m *member) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	return n, damaged(err)
}

func (m *member) ReadAt(p []byte, offset int64) (int, error) {
	if m.whole == nil {
		plain, err := m.entry.Open()
		if err == nil {
			m.whole, err = readWhole(plain)
		}
		if err != nil {
			return 0, damaged(err)
		}
	}
	return m.whole.ReadAt(p, offset)
}

// readWhole holds a compressed workbook or Parquet file in memory, since they are not read from the start.
func readWhole(r io.Reader) (*bytes.Reader, error) {
	const limit = 32 << 20
	whole, err := io.ReadAll(io.LimitReader(r, limit+1))
	if len(whole) > limit {
		err = fault.New(fault.TooLarge, "a workbook or Parquet file of more than %d MiB cannot be read inside an archive; unpack it and load that", limit>>20)
	}
	return bytes.NewReader(whole), err
}
