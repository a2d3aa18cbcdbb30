package storage

import "sluice/db/sqlite"

// upgradeDetails turns the phrase that format 2 has in each ledger entry into Facts.
func (t *transaction) upgradeDetails() {
	t.exec(detailsAsFacts)
	// A change that is pending in Trino has yet to write its entry, with a phrase.
	if t.number("SELECT 1 FROM sqlite_schema WHERE name = '_sluice_pending'") != 0 {
		t.exec("UPDATE _sluice_pending SET entry = json_insert(entry, '$[#]', json(?))", sqlite.JSON{Value: write{SQL: detailsAsFacts}})
	}
}

// detailsAsFacts relies on names having no spaces, and on times being written as 2026-09-21 14:13:20.
const detailsAsFacts = `
UPDATE _sluice_ledger SET detail = CASE
	WHEN change = 'delete' THEN json_object('from', detail)
	WHEN detail GLOB 'from * to *' OR detail GLOB 'renamed * to *' THEN (
		SELECT json_object('from', words ->> 1, 'to', words ->> 3)
		FROM (SELECT '[' || replace(json_quote(detail), ' ', '","') || ']' AS words))
	WHEN detail GLOB 'from database *' THEN json_object('from', replace(detail, 'from database ', ''))
	WHEN detail GLOB 'to database *' THEN json_object('to', replace(detail, 'to database ', ''))
	WHEN detail GLOB 'indexed *' THEN json_object('to', replace(detail, 'indexed ', ''))
	WHEN change = 'index' THEN json_object('from', replace(detail, 'removed the index of ', ''))
	WHEN detail GLOB 'removed *' THEN json_object('columns',
		json('[' || replace(json_quote(substr(detail, length('removed ') + 1)), ', ', '","') || ']'))
	WHEN change = 'erase' THEN json_object('columns', json_array(substr(detail, length('by ') + 1)))
	WHEN detail GLOB 'rows from before *' THEN json_object('before', strftime('%FT%TZ', substr(detail, length('rows from before ') + 1, 19)))
	WHEN detail GLOB 'job *' THEN json_object('undone', json_object('job', CAST(replace(detail, 'job ', '') AS INTEGER)))
	WHEN detail GLOB 'the deletion of *' THEN json_object('undone', json_object('change', 'delete', 'table', replace(detail, 'the deletion of ', '')))
	WHEN detail GLOB 'the * of * UTC*' THEN json_object('undone', json_object(
		'change', iif(detail GLOB 'the streaming import *', 'load', substr(detail, 5, instr(detail, ' change of ') - 5)),
		'at', strftime('%FT%TZ', substr(detail, instr(detail, ' of ') + 4, 19))))
	ELSE '{}'
END WHERE detail NOT GLOB '{*'`
