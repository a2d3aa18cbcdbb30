package dig

import (
	"slices"
	"strings"
)

// Operator is what a task does. A group of tasks has none.
type Operator string

const (
	Load       Operator = "td_load>"
	Query      Operator = "td>"
	DDL        Operator = "td_ddl>"
	RunSaved   Operator = "td_run>"
	Require    Operator = "require>"
	Export     Operator = "td_result_export>"
	Mail       Operator = "mail>"
	HTTP       Operator = "http>"
	Echo       Operator = "echo>"
	Fail       Operator = "fail>"
	If         Operator = "if>"
	Call       Operator = "call>"
	ForEach    Operator = "for_each>"
	ForEachRow Operator = "td_for_each>"
	ForRange   Operator = "for_range>"
	Loop       Operator = "loop>"
)

var (
	// queryParameters end with those that tune Treasure Data's clusters, and have no effect.
	queryParameters = []string{
		"query", "data", "database", "engine",
		"priority", "job_retry", "engine_version", "hive_engine_version", "presto_pool_name", "hive_pool_name",
	}
	resultParameters = []string{"result_connection", "result_settings", "result_url"}
)

// parameters lists the keys that each operator reads.
var parameters = map[Operator][]string{
	Load: {"database", "table", "config", "name"},
	Query: slices.Concat(queryParameters, resultParameters,
		[]string{"create_table", "insert_into", "merge_into", "merge_keys", "store_last_results", "download_file", "preview"}),
	DDL: {"database", "drop_databases", "create_databases", "empty_databases",
		"drop_tables", "create_tables", "empty_tables", "rename_tables"},
	Export:     slices.Concat(resultParameters, []string{"job_id"}),
	Mail:       {"data", "subject", "to", "cc", "bcc", "html", "connection"},
	HTTP:       {"method", "headers", "query", "content", "content_format", "content_type", "store_content", "timeout", "retry"},
	ForEachRow: queryParameters,
	RunSaved:   {"database"},
	Require:    {"session_time", "ignore_failure"},
	Echo:       {}, Fail: {}, If: {}, Call: {}, ForEach: {}, ForRange: {}, Loop: {},
}

// neverVariables are the parameters that the task's files cannot also use as variables.
var neverVariables = []string{"query", "data", "config", "content", "headers", "result_settings", "result_url"}

// RunsTasks reports whether the task is a group, or its operator runs other tasks.
func (o Operator) RunsTasks() bool { return o == "" || o == If || o == Call || o.repeats() }

func (o Operator) repeats() bool {
	return o == ForEach || o == ForEachRow || o == ForRange || o == Loop
}

// takesBlock reports whether a block under the operator is its value, and not its parameters.
func (o Operator) takesBlock() bool { return o == Echo || o == ForEach || o == ForRange }

// defaults names the block of _export that holds the operator's defaults.
func (o Operator) defaults() string {
	if o == Mail || o == HTTP {
		return strings.TrimSuffix(string(o), ">")
	}
	return "td"
}

// inherited lists the parameters for which an exported variable of the same name is a default too.
func (o Operator) inherited() []string {
	if o == Mail {
		return []string{"subject", "to", "cc", "bcc"}
	}
	return []string{"database", "table", "engine"}
}

func operatorNames() string {
	var names []string
	for operator := range parameters {
		names = append(names, string(operator))
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}
