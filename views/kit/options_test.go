package kit

import (
	"maps"
	"net/url"
	"strings"
	"testing"

	"sluice/connectors/option"
)

var shop = option.Set{
	{Name: "token", Kind: option.Secret, Required: true},
	{Name: "target", Kind: option.Choice, Choices: option.Items("orders", "products"), Default: "orders"},
	{Name: "status", Kind: option.List, Choices: option.Items("open", "closed"), ShownWhen: []option.Condition{option.When("target", "orders")}},
	{Name: "status", Kind: option.Choice, Choices: option.Items("active", "draft"), ShownWhen: []option.Condition{option.When("target", "products")}},
	{Name: "incremental", Kind: option.Bool, Default: "true"},
	{Name: "paths", Kind: option.Lines, Advanced: true},
	{Name: "uploads", Internal: true},
}

func TestSecretsAndInternalOptionsStayOutOfThePage(t *testing.T) {
	page := render(t, OptionFields(Options{Set: shop, Values: option.Values{"token": "hunter2"}, Saved: []string{"token"}}))
	wantIn(t, page, "Saved.")
	wantOut(t, page, "hunter2", "uploads", "required")
}

func TestConditionsHoldOnFirstRender(t *testing.T) {
	for target, want := range map[string][2]bool{"": {true, false}, "Products": {false, true}, "junk": {false, false}} {
		page := render(t, OptionFields(Options{Set: shop, Prefix: "in.", Values: option.Values{"target": target}}))
		blocks := strings.Split(page, "data-when=")[1:]
		for i, shown := range want {
			if tag, _, _ := strings.Cut(blocks[i], ">"); strings.HasSuffix(tag, " hidden disabled") == shown {
				t.Errorf("target %q, block %d: shown should be %t: %s", target, i, shown, tag)
			}
		}
		wantIn(t, page, `id="field-in.status"`, `id="field-in.status-3"`, "in.target&#34;")
	}
}

func TestAdvancedOpensForAnError(t *testing.T) {
	wantOut(t, render(t, OptionFields(Options{Set: shop})), `"fold" open`, "aria-invalid")
	wantIn(t, render(t, OptionFields(Options{Set: shop, Errors: Errors{"paths": "Too many"}})), `"fold" open`, "aria-invalid", "Too many")
}

func TestSelectKeepsAValueThatIsNotOffered(t *testing.T) {
	wantIn(t, render(t, ZonePicker(Field{Value: "US/Pacific"})), `value="US/Pacific" selected`)
}

func TestReadOptions(t *testing.T) {
	got := ReadOptions(shop, "in.", url.Values{
		"in.token": {""}, "in.status": {"open", "closed"}, "in.incremental": {"true", "false"},
		"in.paths": {"a\r\nb"}, "in.uploads": {"7"}, "target": {"products"},
	})
	if want := (option.Values{"status": "open,closed", "incremental": "true", "paths": "a\nb"}); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
