package datadir

import (
	"os"
	"testing"
	"time"
)

func TestASwapThatWasCutShortIsRefusedUntilOneEnds(t *testing.T) {
	dir, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	lock, err := dir.Lock("test")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = lock.Release() }()
	// With the new data gone, the swap fails once the old has been moved.
	if _, err := lock.Replace(time.Now(), func(staged Dir) error { return os.RemoveAll(string(staged)) }); err == nil || dir.CheckWhole() == nil {
		t.Fatalf("err = %v, and the directory counts as whole", err)
	}
	if aside, err := lock.Replace(time.Now(), func(Dir) error { return nil }); err != nil || aside != "" || dir.CheckWhole() != nil {
		t.Errorf("aside = %q, %v", aside, err)
	}
}
