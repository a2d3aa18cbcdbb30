package trino

import (
	"context"
	"net/http"

	"github.com/tidwall/gjson"

	"sluice/db/fault"
)

const (
	transactionHeader = "X-Trino-Transaction-Id"
	probeStart        = "SELECT EXISTS ("
)

// Reference is a table or view that a query uses, itself or through a view.
type Reference struct{ Catalog, Schema, Table string }

// Query runs SQL that was written from a person's in a read-only transaction, once admit
// has accepted all that Trino says it uses. It hands each row's values to emit.
func (s Schema) Query(ctx context.Context, sql string, admit func([]Reference) error, emit func([]gjson.Result) error) error {
	session := http.Header{"X-Trino-Catalog": {s.Catalog}, "X-Trino-Schema": {s.Name}, transactionHeader: {"NONE"}}
	if err := s.run(ctx, session, "START TRANSACTION READ ONLY", nil); err != nil {
		return err
	}
	if session.Get(transactionHeader) == "NONE" {
		return fault.New(fault.Conflict, "Warehouse '%s' did not start a read-only transaction, so the query was not run", s.Cluster.Name)
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTime)
		defer cancel()
		_ = s.run(ctx, session, "ROLLBACK", nil) // else it ends once it has been idle
	}()
	used, err := s.references(ctx, session, sql)
	if err != nil {
		return err
	}
	if err := admit(used); err != nil {
		return err
	}
	var values []gjson.Result
	return s.run(ctx, session, sql, func(p page) error {
		for _, row := range p.Data {
			values = values[:0]
			for _, raw := range row {
				values = append(values, gjson.ParseBytes(raw))
			}
			if err := emit(values); err != nil {
				return err
			}
		}
		return nil
	})
}

// references has Trino analyse a query without reading a row. Only a query can
// follow EXISTS, which rules out every other statement. The list is the
// analyser's, so it has the tables that a plan would leave out.
func (s Schema) references(ctx context.Context, session http.Header, sql string) ([]Reference, error) {
	probe, err := s.submit(ctx, session, probeStart+sql+"\n) WHERE false")
	if err != nil {
		return nil, err
	}
	if err := probe.follow(ctx, nil); err != nil {
		return nil, err
	}
	var info struct{ ReferencedTables *[]Reference }
	if err := s.call(ctx, http.MethodGet, "/v1/query/"+probe.ID, nil, "", &info); err != nil {
		return nil, err
	}
	if info.ReferencedTables == nil {
		return nil, fault.New(fault.Conflict, "Warehouse '%s' does not say which tables a query uses, so it was not run", s.Cluster.Name)
	}
	return *info.ReferencedTables, nil
}

// Columns returns the name and the type of each column of a table or a view, or nothing if there is none.
func (s Schema) Columns(ctx context.Context, table string) (names, types []string, err error) {
	both, err := s.texts(ctx, "SELECT column_name, data_type FROM "+Quote(s.Catalog)+".information_schema.columns WHERE table_schema = "+Literal(s.Name)+
		" AND table_name = "+Literal(table)+" ORDER BY ordinal_position")
	for i := 0; i+1 < len(both); i += 2 {
		names, types = append(names, both[i]), append(types, both[i+1])
	}
	return names, types, err
}
