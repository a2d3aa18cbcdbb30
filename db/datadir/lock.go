package datadir

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/gofrs/flock"
)

const (
	lockFile   = "lock"
	holderFile = "holder.json"
)

// Holder is the process that owns a directory.
type Holder struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
	Server
}

// Server is how to reach a holder that serves.
type Server struct {
	// URL and Token let the directory's owner call it.
	URL   string `json:"url,omitempty"`
	Token string `json:"token,omitempty"`
	// Console is the address that people use.
	Console string `json:"console,omitempty"`
}

func (h Holder) String() string {
	if h.PID == 0 {
		return "another Sluice process"
	}
	return fmt.Sprintf("%q (process %d)", h.Command, h.PID)
}

// HeldError says that another process owns the directory.
type HeldError struct {
	Dir    Dir
	Holder Holder
}

func (e *HeldError) Error() string { return fmt.Sprintf("%s is in use by %s", e.Dir, e.Holder) }

// Lock is ownership of a directory. The system releases it if the process dies.
type Lock struct {
	dir    Dir
	file   *flock.Flock
	holder Holder
}

// Lock takes the directory for a command, or fails at once with a *HeldError.
func (d Dir) Lock(command string) (*Lock, error) {
	file := flock.New(d.join(lockFile), flock.SetPermissions(0o600))
	locked, err := file.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", d, err)
	}
	if !locked {
		held := &HeldError{Dir: d}
		// The holder may not have described itself yet; the caller asks again.
		if data, err := os.ReadFile(d.join(holderFile)); err == nil {
			_ = json.Unmarshal(data, &held.Holder)
		}
		return nil, held
	}
	lock := &Lock{dir: d, file: file, holder: Holder{PID: os.Getpid(), Command: command}}
	full := d.tendReserve()
	if err := lock.Announce(Server{}); err != nil {
		if full {
			err = fmt.Errorf("the disk that holds %s is full. Free a few megabytes on it, and Sluice can start: %w", d, err)
		}
		return nil, errors.Join(err, lock.Release())
	}
	return lock, nil
}

// Announce tells commands where the holder serves; the zero Server withdraws the offer.
func (l *Lock) Announce(server Server) error {
	l.holder.Server = server
	data, err := json.Marshal(l.holder)
	if err != nil {
		return err
	}
	return os.WriteFile(l.dir.join(holderFile), data, 0o600)
}

// Release gives the directory up.
func (l *Lock) Release() error {
	return errors.Join(os.RemoveAll(l.dir.join(holderFile)), l.file.Unlock())
}
