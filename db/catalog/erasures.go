package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"sluice/db/person"
)

// Erasure is a request to erase a person. It holds no identifier.
type Erasure struct {
	ID int64
	// Token tells it from others in every copy of the catalog.
	Token string
	// Secrets holds the key of its hashes, sealed.
	Secrets   []byte
	Treatment person.Treatment
	// Places are the tables that had the person, as database.table, and Rows counts their rows.
	Places  []string
	Rows    int64
	AskedBy string
	// FinishedAt is zero if it was cut short, and LiftedAt while it is in force.
	AskedAt, FinishedAt, LiftedAt time.Time
	// Rules lack their Key and Treatment. A lifted erasure has none.
	Rules []person.Rule
}

func (e *Erasure) columns() columns {
	return columns{
		{"id", nullable[int64]{&e.ID}}, {"token", &e.Token}, {"secrets", &e.Secrets}, {"treatment", document{&e.Treatment}},
		{"places", document{&e.Places}}, {"row_count", &e.Rows}, {"asked_by", &e.AskedBy}, {"asked_at", instant{&e.AskedAt}},
		{"finished_at", instant{&e.FinishedAt}}, {"lifted_at", instant{&e.LiftedAt}},
	}
}

type erasedIdentifier struct {
	erasureID int64
	person.Rule
}

func (i *erasedIdentifier) columns() columns {
	return columns{
		{"erasure_id", &i.erasureID}, {"database", &i.Database}, {"table_name", &i.Table}, {"column_name", &i.Column},
		{"hash", &i.Hash}, {"hint", &i.Hint}, {"length", &i.Length}, {"telling", &i.Telling},
	}
}

// Erasures returns all requests, newest first.
func (c *Catalog) Erasures(ctx context.Context) ([]Erasure, error) { return erasures(ctx, c.reads) }

func erasures(ctx context.Context, db executor) ([]Erasure, error) {
	all, err := list[Erasure](ctx, db, "erasures ORDER BY id DESC")
	if err != nil {
		return nil, err
	}
	identifiers, err := list[erasedIdentifier](ctx, db, "erased_identifiers ORDER BY rowid")
	rules := map[int64][]person.Rule{}
	for _, identifier := range identifiers {
		rules[identifier.erasureID] = append(rules[identifier.erasureID], identifier.Rule)
	}
	for i := range all {
		all[i].Rules = rules[all[i].ID]
	}
	return all, err
}

// ErasuresIn reads the requests in a catalog of any version, and changes nothing in it.
func ErasuresIn(ctx context.Context, path string) (all []Erasure, err error) {
	db, err := sql.Open("sqlite", uri(path)+"&mode=rw&_pragma=query_only(1)")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	tables, err := texts(ctx, db, "SELECT name AS value FROM sqlite_schema WHERE name = 'erasures'")
	if err != nil || len(tables) == 0 {
		return nil, err
	}
	return erasures(ctx, db)
}

// ErasureStamp changes whenever the identifiers do. It is empty until there has been one.
func (c *Catalog) ErasureStamp(ctx context.Context) (stamp string, err error) {
	err = c.Setting(ctx, "erasure_stamp", &stamp)
	return stamp, err
}

// PutErasures stores requests with their rules, each in the place of any with its token, and sets their ids.
func (c *Catalog) PutErasures(ctx context.Context, all ...*Erasure) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		for _, e := range all {
			if err := putErasure(ctx, tx, e); err != nil {
				return err
			}
		}
		return nil
	})
}

func putErasure(ctx context.Context, tx *sql.Tx, e *Erasure) error {
	name := "the request of " + e.AskedAt.UTC().Format(time.DateOnly)
	cs := e.columns()[1:]
	cs = append(cs, column{"name", &name})
	err := tx.QueryRowContext(ctx, "SELECT id FROM erasures WHERE token = ?", e.Token).Scan(&e.ID)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		e.ID, err = insert(ctx, tx, "erasures", cs)
	case err == nil:
		err = update(ctx, tx, "erasures", cs, e.ID)
	}
	if err != nil {
		return err
	}
	if _, err := change(ctx, tx, "DELETE FROM erased_identifiers WHERE erasure_id = ?", e.ID); err != nil {
		return err
	}
	for _, rule := range e.Rules {
		cs := (&erasedIdentifier{e.ID, rule}).columns()
		if _, err := change(ctx, tx, "INSERT OR IGNORE"+cs.into("erased_identifiers"), cs.fields()...); err != nil {
			return err
		}
	}
	return nil
}

// NoteErasure stores how far a request has come.
func (c *Catalog) NoteErasure(ctx context.Context, e Erasure) error {
	progress := columns{{"places", document{&e.Places}}, {"row_count", &e.Rows}, {"finished_at", instant{&e.FinishedAt}}}
	return update(ctx, c.writes, "erasures", progress, e.ID)
}

// LiftErasure forgets a request's hashes.
func (c *Catalog) LiftErasure(ctx context.Context, id int64, now time.Time) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		if _, err := find[Erasure](ctx, tx, fmt.Sprint("Erasure request ", id), "erasures WHERE id = ?", id); err != nil {
			return err
		}
		_, err := change(ctx, tx, `UPDATE erasures SET secrets = NULL, lifted_at = coalesce(lifted_at, ?2) WHERE id = ?1;
			DELETE FROM erased_identifiers WHERE erasure_id = ?1`, id, at(now))
		return err
	})
}
