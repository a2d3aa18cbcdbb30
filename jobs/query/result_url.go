package query

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/team/access"
)

// TableScheme starts a result URL that names a table here.
const TableScheme = "td://"

// mergeMode is what result URLs call record.Merge.
const mergeMode = "update"

// ownTable matches a result URL that names no key and no host, and so no other account.
var ownTable = regexp.MustCompile(`^td://@?/([^/?]+)/([^/?]+)(?:\?(.*))?$`)

// SetResult has an order send its result where one of Treasure Data's result
// URLs says: to a table here, to a destination or, if it is empty, nowhere.
func (s *Service) SetResult(ctx context.Context, actor access.Actor, order *Order, resultURL string) (err error) {
	previous := order.Export
	order.Into, order.Export = nil, nil
	switch {
	case resultURL == "":
	case strings.HasPrefix(resultURL, TableScheme):
		order.Into, err = tableOf(resultURL)
	default:
		order.Export, err = s.Destinations.FromURL(ctx, actor, resultURL, previous)
	}
	return err
}

func tableOf(resultURL string) (*Destination, error) {
	// The message leaves the URL out, since it may hold a key.
	unsupported := fault.Field("result", "td:// can only name a table here, as td://@/DB/TABLE?mode=append, replace, truncate or update&unique=KEY")
	parts := ownTable.FindStringSubmatch(resultURL)
	if parts == nil {
		return nil, unsupported
	}
	options, err := url.ParseQuery(parts[3])
	into := &Destination{Database: parts[1], Table: parts[2], Mode: record.Mode(options.Get("mode"))}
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

// ResultURL says where the result goes, with a mask in place of a password. It is empty for nowhere.
func (o Order) ResultURL() string {
	if o.Export != nil {
		return o.Export.URL
	}
	if o.Into == nil {
		return ""
	}
	table := "td://@/" + o.Into.Database + "/" + o.Into.Table
	switch o.Into.Mode {
	case "":
		return table
	case record.Merge:
		return table + "?mode=" + mergeMode + "&unique=" + url.QueryEscape(strings.Join(o.Into.MergeKeys, ","))
	default:
		return table + "?mode=" + string(o.Into.Mode)
	}
}
