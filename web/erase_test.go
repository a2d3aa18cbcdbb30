package web_test

import (
	"database/sql"
	"net/http"
	"path/filepath"
	"testing"

	"sluice/db/datadir"
	"sluice/web"
	"sluice/web/webtest"
)

func TestAnEditorErasesNothingInARestrictedDatabase(t *testing.T) {
	s := webtest.Start(t, web.Config{})
	editor := join(t, s, "editor", "editor")
	for _, database := range []string{"shop", "payroll"} {
		s.Call(t, s.OwnerKey, "POST /v3/database/create/"+database, nil).Expect(t, http.StatusOK)
		runSQL(t, s, database, "CREATE TABLE people AS SELECT 'ann@example.com' AS email")
	}
	restrict(t, s, "payroll")
	kept := runSQL(t, s, "payroll", "SELECT email FROM people")

	s.Call(t, editor.key, "POST /api/erasures", object{"identifiers": []string{"ann@example.com"}, "confirm": true}).
		Expect(t, http.StatusOK, `"rows":1`, "restricted databases", "!payroll")
	s.Call(t, s.OwnerKey, "GET /v3/job/result/"+kept+"?format=csv", nil).Expect(t, http.StatusOK, "ann@example.com")
	for database, rows := range map[string]string{"shop": "0 rows", "payroll": "2 rows"} {
		runSQL(t, s, database, "INSERT INTO people (email) VALUES ('ann@example.com')")
		counted := runSQL(t, s, database, "SELECT format('%d rows', count(*)) FROM people")
		s.Call(t, s.OwnerKey, "GET /v3/job/result/"+counted+"?format=csv", nil).Expect(t, http.StatusOK, rows)
	}
	s.Call(t, editor.key, "POST /api/erasures/1/lift", nil).Expect(t, http.StatusForbidden)
}

func TestErasingFindsTheJobsOfATableWhoseFormerNamesAreLost(t *testing.T) {
	dir, err := datadir.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := webtest.Start(t, web.Config{Dir: dir})
	for _, database := range []string{"crm", "archive"} {
		s.Call(t, s.OwnerKey, "POST /v3/database/create/"+database, nil).Expect(t, http.StatusOK)
	}
	runSQL(t, s, "crm", "CREATE TABLE leads AS SELECT 7 AS id, 'tel-555' AS phone")
	runSQL(t, s, "crm", "CREATE TABLE stock AS SELECT 7 AS id")
	phones, unrelated := runSQL(t, s, "crm", "SELECT phone FROM leads"), runSQL(t, s, "crm", "SELECT id FROM stock WHERE id = 7")
	s.Call(t, s.OwnerKey, "POST /v3/table/rename/crm/leads/people", nil).Expect(t, http.StatusOK)
	s.Call(t, s.OwnerKey, "POST /v3/table/change_database/crm/people", object{"dest_database_name": "archive"}).Expect(t, http.StatusOK)

	// The released version did not take a table's former names along.
	file, err := sql.Open("sqlite", "file:"+filepath.Join(dir.Databases(), "archive.sqlite")+"?_pragma=busy_timeout(10000)")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.ExecContext(t.Context(), "UPDATE _sluice_ledger SET detail = json_remove(detail, '$.earlier')"); err != nil {
		t.Fatal(err)
	}

	s.Call(t, s.OwnerKey, "POST /api/tables/archive/people/erase", object{"column": "id", "value": "7", "confirm": true}).Expect(t, http.StatusOK, `"rows":1`)
	s.Call(t, s.OwnerKey, "GET /v3/job/result/"+phones+"?format=csv", nil).Expect(t, http.StatusNotFound, "a person was erased")
	s.Call(t, s.OwnerKey, "GET /v3/job/result/"+unrelated+"?format=csv", nil).Expect(t, http.StatusOK, "7")
	s.Call(t, s.OwnerKey, "GET /v3/job/show/"+unrelated, nil).Expect(t, http.StatusOK, "WHERE id = 7")
}
