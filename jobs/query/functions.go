package query

import (
	"sluice/db/sql/library"
)

// Function is what an editor shows of an SQL function.
type Function struct {
	Name  string `json:"name"`
	Usage string `json:"usage"`
	Help  string `json:"help"`
}

// Functions lists those of Trino's dialect, in the order of the reference.
func Functions() (all []Function) {
	for _, group := range library.Groups() {
		for _, f := range group.Functions {
			if f.Help != "" && !group.Hive {
				all = append(all, Function{Name: f.Title(), Usage: f.Usage(), Help: f.Help})
			}
		}
	}
	return all
}
