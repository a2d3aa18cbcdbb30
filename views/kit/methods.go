package kit

var tableMethodNames = map[string]string{"changes": "Merging changes", "new_rows": "Adding new rows", "whole": "Reading it whole"}

// TableMethodName says how a table of many is kept in step.
func TableMethodName(method string) string { return tableMethodNames[method] }
