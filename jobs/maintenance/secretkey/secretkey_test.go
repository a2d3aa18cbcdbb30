package secretkey

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/secret"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is a data directory with secrets in a table that no code knows, as a later feature might store them.
type site struct {
	*testing.T
	dir datadir.Dir
	old *secret.Box
}

func newSite(t *testing.T, givenKey string) site {
	s := site{T: t, dir: must(datadir.Open(t.TempDir()))}
	s.old = must(secret.Load(s.dir.SecretKey(), givenKey))
	s.with(func(*catalog.Catalog) {})
	sealed := s.old.Seal(map[string]string{"token": "planted"})
	document := must(json.Marshal(map[string][]byte{"a": sealed, "hash": bytes.Repeat([]byte{7}, 64)}))
	db := must(sql.Open("sqlite", s.dir.Catalog()))
	defer db.Close()
	must(db.ExecContext(t.Context(), `CREATE TABLE new_things (name TEXT PRIMARY KEY, secrets BLOB, document TEXT) STRICT, WITHOUT ROWID`))
	must(db.ExecContext(t.Context(), `INSERT INTO new_things VALUES ('first', ?, ?)`, sealed, string(document)))
	return s
}

func (s site) with(use func(*catalog.Catalog)) {
	store := must(catalog.Open(s.Context(), s.dir.Catalog()))
	defer store.Close()
	use(store)
}

// expectMoved starts as Sluice does, and checks that its key, and not the old one, opens everything.
func (s site) expectMoved(givenKey string) {
	s.Helper()
	var box *secret.Box
	s.with(func(store *catalog.Catalog) { box = must(Open(s.Context(), store, s.dir, givenKey)) })
	db := must(sql.Open("sqlite", s.dir.Catalog()))
	defer db.Close()
	var column, text []byte
	var document map[string][]byte
	if err := db.QueryRowContext(s.Context(), `SELECT secrets, document FROM new_things`).Scan(&column, &text); err != nil {
		s.Fatal(err)
	}
	if err := json.Unmarshal(text, &document); err != nil {
		s.Fatal(err)
	}
	if opened, err := box.Open(column); opened["token"] != "planted" || s.old.Opens(column) {
		s.Errorf("the column holds %v, %v; the old key opens it: %t", opened, err, s.old.Opens(column))
	}
	if !bytes.Equal(document["a"], column) || !bytes.Equal(document["hash"], bytes.Repeat([]byte{7}, 64)) {
		s.Errorf("the document is %s", text)
	}
	if _, err := os.Stat(s.dir.SecretKey() + nextSuffix); err == nil {
		s.Error("the rotation is still unfinished")
	}
}

func TestRotationFindsSecretsWhereverTheCatalogHasThem(t *testing.T) {
	s := newSite(t, "")
	var before []byte
	s.with(func(store *catalog.Catalog) { before = must(store.SealedValues(t.Context()))[0].Value })
	rotated := must(Rotate(t.Context(), Order{Dir: s.dir, Now: time.Now()}))
	s.expectMoved("")
	if rotated.Changed != 2 || !must(secret.Load(rotated.RetiredFile, "")).Opens(before) {
		t.Errorf("got %+v", rotated)
	}
	if bytes.Contains(must(os.ReadFile(s.dir.Catalog())), before) {
		t.Error("the file still holds what the old key opens")
	}
}

func TestTheNextStartFinishesARotationThatWasCutShort(t *testing.T) {
	for stepsDone := 1; stepsDone <= 3; stepsDone++ {
		t.Run(fmt.Sprint(stepsDone, " steps"), func(t *testing.T) {
			s := newSite(t, "")
			nextKey := secret.NewKey()
			err := datadir.WriteFile(s.dir.SecretKey()+nextSuffix, []byte(nextKey))
			if stepsDone >= 2 {
				s.with(func(store *catalog.Catalog) {
					must(store.Reseal(t.Context(), s.old.ResealFor(must(secret.Load("", nextKey)))))
				})
			}
			if stepsDone >= 3 {
				err = errors.Join(err, datadir.WriteFile(s.dir.SecretKey(), []byte(nextKey)))
			}
			if err != nil {
				t.Fatal(err)
			}
			s.expectMoved("")
		})
	}
}

func TestAKeyFromOutsideIsRotatedToAnother(t *testing.T) {
	const oldKey, newKey = "the old key of this site", "the new key of this site"
	s := newSite(t, oldKey)
	for why, order := range map[string]Order{
		"no new key":      {Given: oldKey},
		"a short new key": {Given: oldKey, Next: "short"},
		"the wrong key":   {Given: "the key of another site", Next: newKey},
		"a forgotten key": {},
	} {
		order.Dir = s.dir
		if _, err := Rotate(t.Context(), order); err == nil {
			t.Errorf("it rotated with %s", why)
		}
	}
	// The second time stands for someone who cannot tell whether the first ended.
	for range 2 {
		must(Rotate(t.Context(), Order{Dir: s.dir, Given: oldKey, Next: newKey, Now: time.Now()}))
		s.expectMoved(newKey)
	}
	s.with(func(store *catalog.Catalog) {
		if got := fmt.Sprint(must(Unreadable(t.Context(), store, s.old))); got != "[{new things [first]}]" {
			t.Errorf("the old key does not open %s", got)
		}
	})
}
