package filter

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"sluice/db/record"
)

const hashType = "hash"

// Hashing returns the entry that hashes some fields.
func Hashing(names []string) Spec {
	columns := &Columns{}
	for _, name := range names {
		columns.List = append(columns.List, Column{Name: name})
	}
	return Spec{Type: hashType, Columns: columns}
}

// Hashes reports whether a list of filters needs WithHashKey.
func Hashes(specs []Spec) bool {
	return slices.ContainsFunc(specs, func(s Spec) bool { return s.Type == hashType })
}

// WithHashKey returns a copy of the list that can hash.
func WithHashKey(specs []Spec, key []byte) []Spec {
	keyed := slices.Clone(specs)
	for i := range keyed {
		keyed[i].hashKey = key
	}
	return keyed
}

// Hashed returns what the hash filter makes of a text.
func Hashed(key []byte, text string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// hash is keyed, since anyone could work out the plain hash of each likely
// email address or phone number. Equal values get equal hashes in every table.
func (b *builder) hash(s Spec) step {
	if s.Columns == nil || len(s.Columns.List) == 0 {
		b.refuse("columns", "must be a list such as [{name: email}]")
		return nil
	}
	b.checkColumns("columns", s.Columns.List)
	hashed := slices.Clone(b.wanted)
	if s.AcceptUnmatchedColumns {
		b.wanted = nil
	}
	mac := hmac.New(sha256.New, s.hashKey)
	var text, sum []byte
	return func(batch *record.Batch) error {
		if len(s.hashKey) == 0 {
			return errors.New("the hash filter has no key")
		}
		for i := range batch.Vectors {
			vector := &batch.Vectors[i]
			if !slices.Contains(hashed, vector.Name) {
				continue
			}
			vector.Field = record.Field{Name: vector.Name, Type: record.String}
			for row, cell := range vector.Cells {
				text = batch.AppendText(text[:0], cell)
				// Missing values stay missing, or they would all join with each other.
				if len(text) == 0 {
					continue
				}
				mac.Reset()
				mac.Write(text)
				sum = mac.Sum(sum[:0])
				text = hex.AppendEncode(text[:0], sum)
				vector.Cells[row] = batch.Store(record.Text, text)
			}
		}
		return nil
	}
}
