package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/jobs/team/access"
)

const (
	stampLayout = "20060102T150405Z"
	extension   = ".tar.gz"
)

// File is a backup that a job made.
type File struct {
	Name      string
	Size      int64
	CreatedAt time.Time
	JobID     int64
	Folder    string
}

// folder is where jobs put backups. It may hold other things, and only what has
// this Sluice's prefix is ever listed, sent or removed.
type folder struct {
	path, prefix string
	// named says that an admin chose it, and so that it must exist.
	named bool
}

func (s *Service) folder(plan catalog.BackupPlan) folder {
	return folder{path: cmp.Or(plan.Folder, s.Dir.Backups()), prefix: plan.FilePrefix(), named: plan.Folder != ""}
}

// earlierFolders returns those besides the plan's own that may have backups. Jobs leave them alone.
func (s *Service) earlierFolders(plan catalog.BackupPlan) (folders []folder) {
	for _, path := range append([]string{s.Dir.Backups()}, plan.EarlierFolders...) {
		if path != s.folder(plan).path {
			folders = append(folders, folder{path: path, prefix: plan.FilePrefix(), named: true})
		}
	}
	return folders
}

// earlierFiles returns the backups in those of the earlier folders that can be read.
func (s *Service) earlierFiles(plan catalog.BackupPlan) (files []File) {
	for _, earlier := range s.earlierFolders(plan) {
		found, _ := earlier.list() // its disk may have been taken away
		files = append(files, found...)
	}
	return files
}

// turnTo gives a plan another folder, and remembers each earlier one unless it is known to have no backups.
func (s *Service) turnTo(plan *catalog.BackupPlan, path string) {
	earlier := slices.Concat(plan.EarlierFolders, []string{plan.Folder})
	plan.Folder = path
	plan.EarlierFolders = slices.DeleteFunc(earlier, func(old string) bool {
		if old == "" || filepath.Clean(old) == filepath.Clean(path) {
			return true
		}
		files, err := folder{path: old, prefix: plan.FilePrefix(), named: true}.list()
		return err == nil && len(files) == 0
	})
}

func (f folder) name(at time.Time, jobID int64) string {
	return fmt.Sprintf("%s%s-%d%s", f.prefix, at.UTC().Format(stampLayout), jobID, extension)
}

// entries makes the data directory's folder if need be. A named one that is
// missing may be a disk that is not mounted, and must not be made on another.
func (f folder) entries() ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(f.path)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return entries, err
	case f.named:
		return nil, fmt.Errorf("the folder %s is not there; put it back, or choose another", f.path)
	default:
		return nil, os.MkdirAll(f.path, 0o700)
	}
}

// list returns the backups, newest first.
func (f folder) list() (files []File, err error) {
	entries, err := f.entries()
	for _, entry := range entries {
		file := File{Name: entry.Name(), Folder: f.path}
		var stamp string
		// What cannot be read here gives another name below.
		_, _ = fmt.Sscanf(file.Name, f.prefix+"%16s-%d", &stamp, &file.JobID)
		file.CreatedAt, _ = time.Parse(stampLayout, stamp)
		if info, gone := entry.Info(); gone == nil && info.Mode().IsRegular() && file.Name == f.name(file.CreatedAt, file.JobID) {
			file.Size = info.Size()
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.JobID, a.JobID)) })
	return files, err
}

// prune keeps the backup just made, whatever the clock says, and the newest of the others.
func (f folder) prune(keep int, made string) (removed int, err error) {
	files, err := f.list()
	files = slices.DeleteFunc(files, func(file File) bool { return file.Name == made })
	old := files[min(keep-1, len(files)):]
	for _, file := range old {
		err = errors.Join(err, os.Remove(filepath.Join(f.path, file.Name)))
	}
	return len(old), err
}

// removePartial removes what a crash left half written.
func (f folder) removePartial() error {
	entries, err := f.entries()
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), f.prefix) && strings.HasSuffix(entry.Name(), datadir.Partial) {
			err = errors.Join(err, os.Remove(filepath.Join(f.path, entry.Name())))
		}
	}
	return err
}

// Open returns one of the listed backups, which the caller closes.
func (s *Service) Open(ctx context.Context, actor access.Actor, name string) (*os.File, error) {
	plan, err := s.plan(ctx, actor)
	if err != nil {
		return nil, err
	}
	files, _ := s.folder(plan).list() // a folder that cannot be read has none
	for _, file := range append(files, s.earlierFiles(plan)...) {
		if file.Name == name {
			return os.Open(filepath.Join(file.Folder, name))
		}
	}
	return nil, fault.New(fault.NotFound, "Backup '%s' does not exist", name)
}
