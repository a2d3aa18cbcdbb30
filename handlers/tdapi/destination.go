package tdapi

import (
	"net/url"
	"regexp"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/kind"
	"sluice/jobs/query"
)

// mergeMode is what the clients call record.Merge.
const mergeMode = "update"

// ownTable matches a result URL that names no key and no host, and so no other account.
var ownTable = regexp.MustCompile(`^td://@?/([^/?]+)/([^/?]+)(?:\?(.*))?$`)

// destinationOf reads the URL that says where a query's result goes, if it has one.
func destinationOf(result string) (*query.Destination, error) {
	if result == "" {
		return nil, nil
	}
	// The message leaves the URL out, since it may hold a password.
	unsupported := fault.Field("result", "only a table here is supported, as td://@/DB/TABLE?mode=append, replace, truncate or update&unique=KEY")
	parts := ownTable.FindStringSubmatch(result)
	if parts == nil {
		return nil, unsupported
	}
	options, err := url.ParseQuery(parts[3])
	into := &query.Destination{Database: parts[1], Table: parts[2], Mode: record.Mode(options.Get("mode"))}
	if into.Mode == mergeMode {
		into.Mode = record.Merge
	}
	if keys := options.Get("unique"); keys != "" {
		into.MergeKeys = strings.Split(keys, ",")
	}
	options.Del("mode")
	options.Del("unique")
	if err != nil || len(options) > 0 {
		return nil, unsupported
	}
	return into, nil
}

func resultURL(into *kind.Target) string {
	if into == nil {
		return ""
	}
	table := "td://@/" + into.Database + "/" + into.Table
	switch into.Mode {
	case "":
		return table
	case record.Merge:
		return table + "?mode=" + mergeMode + "&unique=" + url.QueryEscape(strings.Join(into.MergeKeys, ","))
	default:
		return table + "?mode=" + string(into.Mode)
	}
}
