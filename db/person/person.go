// Package person recognises the people who were erased, in values and in texts.
// It knows them by keyed hashes of their identifiers, never by the identifiers.
package person

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"sluice/db/fault"
)

const (
	// shortestTelling is the length below which a value may be anywhere by chance.
	shortestTelling = 6
	// MaxLength bounds an identifier, in bytes.
	MaxLength = 1000
)

// Scope says where an identifier is looked for. An empty name stands for any.
type Scope struct{ Database, Table, Column string }

// Covers reports whether the scope includes a table.
func (s Scope) Covers(database, table string) bool {
	return (s.Database == "" || s.Database == database) && (s.Table == "" || s.Table == table)
}

// String joins the names that are set, as in customers.id.
func (s Scope) String() string {
	return strings.TrimLeft(s.Database+"."+s.Table+"."+s.Column, ".")
}

// Identifier is a value that stands for a person.
type Identifier struct {
	Scope
	Value string
}

var scoped = regexp.MustCompile(`(?s)^(?:(?:(\w+)\.)?(\w+)\.)?([\pL\pN_]*)\s*=(.*)$`)

// Parse reads VALUE or [[DATABASE.]TABLE.]COLUMN=VALUE. A value with an equals sign of its own is written =VALUE.
func Parse(text string) Identifier {
	text = strings.TrimSpace(text)
	parts := scoped.FindStringSubmatch(text)
	if parts == nil {
		return Identifier{Value: text}
	}
	scope := Scope{Database: strings.ToLower(parts[1]), Table: strings.ToLower(parts[2]), Column: strings.ToLower(parts[3])}
	return Identifier{Scope: scope, Value: strings.TrimSpace(parts[4])}
}

// String writes the identifier as Parse reads it.
func (i Identifier) String() string {
	if i.Column == "" && !scoped.MatchString(i.Value) {
		return i.Value
	}
	return i.Scope.String() + "=" + i.Value
}

// Telling reports whether the value stands for the person wherever it is found.
func (i Identifier) Telling() bool {
	value := strings.TrimSpace(i.Value)
	_, notNumber := strconv.ParseFloat(value, 64)
	return notNumber != nil && utf8.RuneCountInString(value) >= shortestTelling
}

// Spellings returns the value as it was given and, if that differs, as it is compared.
func (i Identifier) Spellings() []string {
	return slices.Compact([]string{i.Value, string(normalise([]byte(i.Value)))})
}

// Check refuses an identifier that would match nothing, or other people.
func (i Identifier) Check() error {
	switch {
	case strings.TrimSpace(i.Value) == "":
		return fault.New(fault.Invalid, "An identifier must not be empty")
	case len(normalise([]byte(i.Value))) > MaxLength:
		return fault.New(fault.Invalid, "An identifier can have at most %d bytes", MaxLength)
	case i.Column == "" && i.Table != "":
		return fault.Field("column", "must not be empty")
	case i.Column == "" && !i.Telling():
		return fault.New(fault.Invalid, "%q is short or a number, so it may also stand for something else. Name its column, as in customer_id=%[1]s or customers.id=%[1]s", i.Value)
	}
	return nil
}

// Treatment is what becomes of a person's rows.
type Treatment struct {
	// Redact keeps the rows. It blanks the columns that hold an identifier, and those in Blank.
	Redact bool     `json:"redact,omitempty"`
	Blank  []string `json:"blank,omitempty"`
	// Except are the databases that whoever asked could not write to.
	Except []string `json:"except,omitempty"`
}

// Rule is what is kept of an identifier.
type Rule struct {
	Scope
	Treatment
	Key  Key
	Hash []byte
	// Hint is a short and fast hash, which spares nearly all values the slow one.
	Hint    uint32
	Length  int
	Telling bool
	// value is known only while the erasure is being carried out.
	value string
}

// Applies reports whether the rule holds for a table.
func (r *Rule) Applies(database, table string) bool {
	return r.Covers(database, table) && !slices.Contains(r.Except, database)
}

// Key is the secret that hashes are made with.
type Key string

// Rule hashes an identifier.
func (k Key) Rule(identifier Identifier, treatment Treatment) Rule {
	value := normalise([]byte(identifier.Value))
	return Rule{
		Scope: identifier.Scope, Treatment: treatment, Key: k, Hash: k.hash(value), Hint: hint(value, k.seed()),
		Length: len(value), Telling: identifier.Telling(), value: string(value),
	}
}

func (k Key) hash(value []byte) []byte {
	mac := hmac.New(sha256.New, []byte(k))
	mac.Write(value)
	return mac.Sum(nil)
}

// seed is the hash of the empty value, which no identifier is.
func (k Key) seed() uint64 { return xxh3.Hash(k.hash(nil)) }

func hint(value []byte, seed uint64) uint32 { return uint32(xxh3.HashSeed(value, seed)) }

// normalise drops outer spaces, and lower-cases an email address.
func normalise(value []byte) []byte {
	value = bytes.TrimSpace(value)
	if bytes.IndexByte(value, '@') < 0 {
		return value
	}
	for _, c := range value {
		if c >= utf8.RuneSelf || 'A' <= c && c <= 'Z' {
			return bytes.ToLower(value)
		}
	}
	return value
}
