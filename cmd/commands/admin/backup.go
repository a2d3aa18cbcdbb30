// Package admin has the commands for backups, users and API keys.
package admin

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/db/datadir"
	"sluice/jobs/maintenance/backup"
)

func Commands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{backupCommand(g), restoreCommand(g), rotateCommand(g), createUserCommand(g), resetPasswordCommand(g), listUsersCommand(g), apikeyCommand(g)}
}

func backupCommand(g *cli.Globals) *cobra.Command {
	var withKey, force bool
	cmd := &cobra.Command{
		Use: "backup FILE", Short: "Copy every database and setting into one .tar.gz file, while loads go on",
		Example: `  sluice backup sluice.tar.gz
  sluice backup --with-key moving.tar.gz
  sluice -e https://sluice.example.com backup --force nightly.tar.gz`,
		Args: cli.Arguments(1, 1),
		RunE: g.Run(func(s *cli.Session, args []string) error {
			if info, err := os.Lstat(args[0]); err == nil && !info.Mode().IsRegular() {
				return fmt.Errorf("%s is not a plain file; name one, such as sluice.tar.gz", args[0])
			} else if err == nil && !force {
				return fmt.Errorf("%s already exists; choose another name, or replace it with --force", args[0])
			}
			return saveBackup(s, args[0], withKey)
		}),
	}
	cmd.Flags().BoolVar(&withKey, "with-key", false, "include the secret key, which opens every saved credential")
	cmd.Flags().BoolVarP(&force, "force", "f", false, "replace FILE if it exists")
	return cmd
}

func saveBackup(s *cli.Session, path string, withKey bool) error {
	var saved savedFile
	var manifest backup.Manifest
	err := datadir.StreamFile(path, func(file io.Writer) error {
		saved.file = file
		bar := cli.NewProgressBar()
		defer bar.Clear()
		bar.Show("Copying databases", 0, 0)
		archive, err := s.Download(s.Ctx, fmt.Sprint("/api/backup?with_key=", withKey))
		if err != nil {
			return err
		}
		defer archive.Close()
		manifest, err = backup.Verify(s.Ctx, io.TeeReader(bar.Watch("Writing", archive, 0), &saved))
		return cmp.Or(saved.err, err)
	})
	if err != nil {
		return err
	}
	cli.Notef("Wrote %s (%s, %s).", path, english.Plural(manifest.Databases(), "database", ""), humanize.Bytes(saved.size))
	if manifest.HasKey() {
		cli.Notef("It holds the secret key, so whoever has the file can read every saved credential.")
	} else {
		cli.Notef("It leaves out the secret key. Keep a copy of that, or add --with-key; without it, a restore asks for credentials again.")
	}
	return nil
}

// savedFile keeps a failure of the disk from passing for one of the download.
type savedFile struct {
	file io.Writer
	size uint64
	err  error
}

func (s *savedFile) Write(data []byte) (n int, err error) {
	n, s.err = s.file.Write(data)
	s.size += uint64(n)
	return n, s.err
}

func restoreCommand(g *cli.Globals) *cobra.Command {
	return &cobra.Command{
		Use: "restore FILE", Short: "Put a backup in place of the data directory's data, which is set aside",
		Example: "  sluice restore sluice.tar.gz\n  sluice restore sluice.tar.gz --data /var/lib/sluice",
		Args:    cli.Arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			archive, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer archive.Close()
			dir, lock, err := lockDirectory(g, cmd)
			if err != nil {
				return err
			}
			restored, err := backup.Restore(cmd.Context(), archive, backup.Target{Dir: dir, Lock: lock, SecretKey: cli.SecretKey(), Now: time.Now()})
			if err == nil {
				reportRestore(dir, restored)
			}
			return errors.Join(err, lock.Release())
		},
	}
}

func reportRestore(dir datadir.Dir, r backup.Restored) {
	cli.Notef("Restored %s into %s, as of %s UTC.", english.Plural(r.Databases(), "database", ""), dir, r.CreatedAt.Format(time.DateTime))
	if r.Aside != "" {
		cli.Notef("The data that was there is now in %s; delete that once you are sure.", r.Aside)
	}
	if r.Erased > 0 {
		cli.Notef("Erased again, as asked since the backup was made: %s. Uploads and bulk import parts in the backup may still hold them.", english.Plural(r.Erased, "person", "people"))
	}
	if r.ErasuresLost != nil {
		cli.Notef("The list of erased people could not be read from the earlier data, so erase again those who were erased since the backup: %v", r.ErasuresLost)
	}
	if r.Paused > 0 {
		cli.Notef("Paused: %s. `sluice setup:resume` starts them all again, as does a button on the console's home page.", english.Plural(r.Paused, "schedule", ""))
	}
	if len(r.Unreadable) > 0 {
		cli.Notef("These were encrypted with another secret key, and cannot be read:")
		listUnreadable(r.Unreadable)
		cli.Notef("%s", whereTheKeyIs(dir, r))
	}
	for _, name := range r.Dropped {
		cli.Notef("Bulk import session '%s' was changing as the backup was made, and is left out; upload it again.", name)
	}
}

func whereTheKeyIs(dir datadir.Dir, r backup.Restored) string {
	const origin = "That key is secret.key in the data directory that was backed up, or what SLUICE_SECRET_KEY held there. "
	const otherwise = " Without it, type each secret again, and push each workflow project again."
	switch {
	case cli.SecretKey() == "":
		return origin + "To mend them all, copy it to " + dir.SecretKey() + "." + otherwise
	case r.HasKey():
		return "SLUICE_SECRET_KEY is used in place of the backup's own key, which is now in " + dir.SecretKey() + ". Unset the variable to use that."
	default:
		return origin + "To mend them all, set SLUICE_SECRET_KEY to it." + otherwise
	}
}
