package trino

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
)

const (
	transactionHeader = "X-Trino-Transaction-Id"
	probeStart        = "SELECT EXISTS ("
)

// Reference is a table or view that a query uses, itself or through a view.
type Reference struct{ Catalog, Schema, Table string }

// Query runs a person's SQL in a read-only transaction, as Read does, once admit
// has accepted all that Trino says it uses. Trino does not list what table
// functions read, so the SQL must call none.
func (s Schema) Query(ctx context.Context, sql string, admit func([]Reference) error, emit func(*record.Batch) error) error {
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
	return s.read(ctx, session, sql, emit)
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
		return nil, explainProbe(err, probe.Error)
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

// explainProbe words a refusal as one of the person's own SQL.
func explainProbe(err error, refusal *Error) error {
	if refusal == nil || refusal.Type != "USER_ERROR" {
		return err
	}
	var column int
	if _, scanErr := fmt.Sscanf(refusal.Message, "line 1:%d:", &column); scanErr == nil {
		_, problem, _ := strings.Cut(refusal.Message, ": ")
		refusal.Message = fmt.Sprintf("line 1:%d: %s", max(column-len(probeStart), 1), problem)
	}
	if refusal.Name == "SYNTAX_ERROR" {
		problem, _, _ := strings.Cut(refusal.Message, ". Expecting")
		return fault.New(fault.Invalid, "Trino says: %s. A query is one SELECT in Trino's dialect, and can only read", problem)
	}
	return fault.New(fault.Invalid, "Trino says: %w", refusal)
}
