package secret

import (
	"bytes"
	"path/filepath"
	"testing"

	"sluice/db/fault"
)

func TestSecretsOpenOnlyWithTheirKey(t *testing.T) {
	keyFile := filepath.Join(t.TempDir(), "secret.key")
	load := func(key string) *Box {
		box, err := Load(keyFile, key)
		if err != nil {
			t.Fatal(err)
		}
		return box
	}
	sealed := load("").Seal(map[string]string{"password": "hunter2"})
	if bytes.Contains(sealed, []byte("hunter2")) {
		t.Error("the secret is readable")
	}
	if got, err := load("").Open(sealed); err != nil || got["password"] != "hunter2" {
		t.Errorf("with the key file: %v, %v", got, err)
	}
	if _, err := load("another key of some length").Open(sealed); fault.KindOf(err) != fault.Invalid {
		t.Errorf("with another key: %v", err)
	}
	if _, err := Load(keyFile, "short"); err == nil {
		t.Error("a short key was accepted")
	}
}
