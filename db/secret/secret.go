// Package secret encrypts credentials before they are stored.
package secret

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"sluice/db/datadir"
	"sluice/db/fault"
)

// Mask stands where a secret would be shown.
const Mask = "***"

const shortestKey = 16

// Box seals and opens named secrets with AES-256-GCM.
type Box struct{ aead cipher.AEAD }

// NewKey returns the contents of a new key file.
func NewKey() string { return rand.Text() + rand.Text() + "\n" }

// Load uses key if one is given, and otherwise the key file, which it makes
// the first time.
func Load(keyFile, key string) (*Box, error) {
	material := []byte(key)
	if key == "" {
		var err error
		if material, err = os.ReadFile(keyFile); errors.Is(err, fs.ErrNotExist) {
			material = []byte(NewKey())
			err = datadir.WriteFile(keyFile, material)
		}
		if err != nil {
			return nil, fmt.Errorf("secret key: %w", err)
		}
	}
	material = bytes.TrimSpace(material)
	if len(material) < shortestKey {
		return nil, fmt.Errorf("the secret key (SLUICE_SECRET_KEY, or %s) must have at least %d characters", keyFile, shortestKey)
	}
	sum := sha256.Sum256(material)
	block, err := aes.NewCipher(sum[:])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Box{aead: aead}, err
}

// Seal encrypts secrets; none give nil. Store the result in the catalog, as a column or as
// a []byte in a JSON document. Anywhere else, a change of key would not find it.
func (b *Box) Seal(secrets map[string]string) []byte {
	if len(secrets) == 0 {
		return nil
	}
	plain, _ := json.Marshal(secrets) // strings always encode
	return b.aead.Seal(nil, nil, plain, nil)
}

// Open reverses Seal.
func (b *Box) Open(sealed []byte) (map[string]string, error) {
	if len(sealed) == 0 {
		return nil, nil
	}
	plain, err := b.aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, fault.New(fault.Invalid,
			"the saved credentials were encrypted with another secret key; put that key back, or type the credentials again")
	}
	var secrets map[string]string
	err = json.Unmarshal(plain, &secrets)
	return secrets, err
}

// Opens reports whether a value was sealed with this box's key.
func (b *Box) Opens(sealed []byte) bool {
	_, err := b.aead.Open(nil, nil, sealed, nil)
	return err == nil
}

// ResealFor returns a function that moves a value from this box to another. It gives nil for a value that this box does not open.
func (b *Box) ResealFor(next *Box) func(sealed []byte) []byte {
	// Copies of one value stay equal, since features compare them to see whether a secret has changed.
	moved := map[[sha256.Size]byte][]byte{}
	return func(sealed []byte) []byte {
		plain, err := b.aead.Open(nil, nil, sealed, nil)
		if err != nil {
			return nil
		}
		sum := sha256.Sum256(sealed)
		if moved[sum] == nil {
			moved[sum] = next.aead.Seal(nil, nil, plain, nil)
		}
		return moved[sum]
	}
}
