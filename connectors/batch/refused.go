package batch

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"sluice/connectors/remote"
	"sluice/db/fault"
)

// documentedNatives are the native attributes that Batch's own reference shows.
// A project or a version of the API may not know the others.
var documentedNatives = []string{"$email_address", "$email_marketing", "$phone_number", "$sms_marketing", "$language", "$region", "$timezone"}

var nativeName = regexp.MustCompile(`\$[a-z_]+`)

// create orders an export. If Batch refuses the default attributes, it goes on
// without those that the refusal names or, failing that, with the documented ones.
func (f *fetch) create(ctx context.Context, request exportRequest) (id string, refused []string, err error) {
	all, custom := f.run.Options.List(nativeOption), f.run.Options.List(customOption)
	id, err = f.api.create(ctx, request)
	if len(all) != len(natives) {
		return id, nil, err
	}
	asked, first := all, err
	for remote.StatusOf(err) == http.StatusBadRequest {
		fewer := fewerNatives(asked, err)
		if len(fewer) == len(asked) || len(fewer) == 0 {
			return "", nil, first
		}
		asked, request.Attributes = fewer, slices.Concat(fewer, custom)
		id, err = f.api.create(ctx, request)
	}
	return id, without(all, asked), err
}

// fewerNatives looks for Sluice's own names in a refusal, however it is worded, since Batch has no field for them.
func fewerNatives(asked []string, refusal error) []string {
	status, _ := errors.AsType[*remote.StatusError](refusal)
	if unnamed := without(asked, nativeName.FindAllString(status.Message, -1)); len(unnamed) < len(asked) {
		return unnamed
	}
	return without(asked, without(asked, documentedNatives))
}

func without(names, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

func (f *fetch) reportRefused() {
	if len(f.Order.Refused) == 0 {
		return
	}
	accepted := without(f.run.Options.List(nativeOption), f.Order.Refused)
	f.run.Flag(fault.Notef("Batch refused the default attributes, so these are left empty: %s.", strings.Join(f.Order.Refused, ", ")).
		WithRemedy(fault.Set("Ask only for the others", "in."+nativeOption, strings.Join(accepted, ","))))
}
