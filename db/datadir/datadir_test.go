package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestSecondLockNamesTheHolder(t *testing.T) {
	dir, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	lock, err := dir.Lock("sluice serve")
	if err != nil {
		t.Fatal(err)
	}
	if err := lock.Announce(Server{URL: "http://127.0.0.1:1", Token: "token"}); err != nil {
		t.Fatal(err)
	}
	_, err = dir.Lock("sluice load")
	held, ok := errors.AsType[*HeldError](err)
	if want := (Holder{os.Getpid(), "sluice serve", Server{"http://127.0.0.1:1", "token", ""}}); !ok || held.Holder != want {
		t.Fatalf("second lock: %v", err)
	}
	if err := lock.Release(); err != nil {
		t.Fatal(err)
	}
	if lock, err = dir.Lock("sluice load"); err != nil {
		t.Fatalf("after release: %v", err)
	}
	_ = lock.Release()
}

func TestOpenClosesOffOnlyItsOwnFolder(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	for name, want := range map[string]os.FileMode{"catalog.sqlite": 0o700, "holiday.jpg": 0o755} {
		path := t.TempDir()
		if err := errors.Join(os.Chmod(path, 0o755), os.WriteFile(filepath.Join(path, name), nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(path); err != nil {
			t.Fatal(err)
		}
		if info, _ := os.Stat(path); info.Mode().Perm() != want {
			t.Errorf("beside %s the mode is %v, want %v", name, info.Mode().Perm(), want)
		}
	}
}
