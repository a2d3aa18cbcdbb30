package relational

import (
	"slices"
	"strings"
)

// structure is what a database's catalog says of one table's columns.
type structure struct {
	// columns are those that SELECT * gives.
	columns []string
	primary []string
	// timestamps are the columns of that type, and stamped those that the database sets at each update.
	timestamps, stamped []string
}

func yes(value string) bool { return value == "1" }

// add takes a row of Catalog.Columns.
func (s *structure) add(row []string) {
	name, inKey, isTimestamp, isStamped, isHidden := row[2], yes(row[3]), yes(row[4]), yes(row[5]), yes(row[6])
	if inKey {
		s.primary = append(s.primary, name)
	}
	if isHidden {
		return
	}
	s.columns = append(s.columns, name)
	if isTimestamp {
		s.timestamps = append(s.timestamps, name)
	}
	if isTimestamp && isStamped {
		s.stamped = append(s.stamped, name)
	}
}

// key is the primary key, unless a part of it is hidden.
func (s *structure) key() []string {
	for _, name := range s.primary {
		if !slices.Contains(s.columns, name) {
			return nil
		}
	}
	return s.primary
}

// changeNames are the usual names of a row's time of last change, the plainest
// first, in lower case and without separators. A name that may belong to one
// field, such as price_updated_at, is not among them.
var changeNames = []string{
	"updatedat", "modifiedat", "lastupdatedat", "lastmodifiedat", "lastupdated", "lastupdate", "lastmodified",
	"updatedon", "modifiedon", "updatetime", "updatedtime", "modifiedtime", "lastupdatetime", "lastmodifiedtime",
	"modifieddate", "datemodified", "updateddate", "dateupdated", "lastupdatedate", "lastmodifieddate", "writedate",
	"updated", "modified",
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func plainName(name string) string { return separators.Replace(strings.ToLower(name)) }

// lastChange returns the column that evidently holds each row's time of last change, or "".
func (s *structure) lastChange() string {
	if len(s.stamped) > 0 {
		return s.stamped[0]
	}
	for _, usual := range changeNames {
		for _, name := range s.timestamps {
			if plainName(name) == usual {
				return name
			}
		}
	}
	return ""
}
