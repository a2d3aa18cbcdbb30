package shopify

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"sluice/connectors/option"
	"sluice/db/fault"
)

// owner is a kind of record that has metafields.
type owner struct {
	resource
	// group is its metafield_resource and object its name within that group.
	group, object, label string
}

func newOwner(group, object, label, typeName string, scopes ...string) owner {
	noun := strings.ToLower(label) + "s"
	return owner{resource{noun: noun, typeName: typeName, scopes: scopes}, group, object, label}
}

const (
	shopType  = "Shop"
	imageType = "MediaImage"
)

var owners = []owner{
	{products, "product", "product", "Product"},
	newOwner("product", "product_variant", "Product Variant", "ProductVariant", "read_products"),
	newOwner("product", "product_image", "Product Image", imageType, "read_products"),
	newOwner("product", "collection", "Collection", "Collection", "read_products"),
	{customers, "customer", "customer", "Customer"},
	{orders, "order", "order", "Order"},
	newOwner("order", "draft_order", "Draft Order", "DraftOrder", "read_draft_orders"),
	newOwner("online_store", "blog", "Blog", "Blog", "read_content", "read_online_store_pages"),
	newOwner("online_store", "article", "Article", "Article", "read_content", "read_online_store_pages"),
	newOwner("online_store", "page", "Page", "Page", "read_content", "read_online_store_pages"),
	{resource{noun: "the shop", typeName: shopType}, "shop", "shop", "Shop"},
}

var ownerGroups = []option.Item{
	{Value: "product", Label: "Product"}, {Value: "customer", Label: "Customer"}, {Value: "order", Label: "Order"},
	{Value: "online_store", Label: "Online Store"}, {Value: "shop", Label: "Shop"},
}

func ownerOf(values option.Values) owner {
	group := values["metafield_resource"]
	object := cmp.Or(values[group+"_objects"], group)
	return owners[max(0, slices.IndexFunc(owners, func(o owner) bool { return o.object == object }))]
}

func (o owner) idsOption() string { return o.object + "_ids" }

// allOption names the option that reads every owner of the kind, or is "" if there is none.
func (o owner) allOption() string {
	if o.field == "" {
		return ""
	}
	return "fetch_all_" + o.noun + "_metafields"
}

var numericID = regexp.MustCompile(`^[1-9][0-9]{0,18}$`)

// fields declares the options that say which owners of the kind to read.
func (o owner) fields(shownWhen []option.Condition) option.Set {
	ids := option.Field{
		Name: o.idsOption(), Label: o.label + " IDs", Kind: option.List, Required: true, ShownWhen: shownWhen,
		Pattern: numericID, Rule: "ids are numbers, separated by commas", Example: "632910392, 921728736",
		Help: "The " + o.noun + " whose metafields to load.",
	}
	if o.typeName == imageType {
		ids.Help += " " + imagesUnsupported + "."
	}
	if o.allOption() == "" {
		return option.Set{ids}
	}
	ids.ShownWhen = when(o.allOption(), "false")
	return option.Set{{
		Name: o.allOption(), Label: "Fetch All " + o.label + "s' Metafields", Kind: option.Bool, ShownWhen: shownWhen,
		Help: "Read every " + o.object + ", in place of a list of ids.",
	}, ids}
}

// imagesUnsupported is what Shopify's schema says of MediaImage.metafields. No other field has them.
const imagesUnsupported = "Shopify no longer supports the metafields of images, so it may give none; it advises metaobjects in their place"

func metafieldOptions() option.Set {
	set := option.Set{{
		Name: "metafield_resource", Label: "Metafield Resource", Kind: option.Choice, Required: true, Choices: ownerGroups,
		ShownWhen: when("target", "metafields"), Help: "What the metafields belong to.",
	}}
	set = append(set, ownerOf(option.Values{"metafield_resource": "customer"}).fields(when("metafield_resource", "customer"))...)
	for _, group := range ownerGroups {
		objects := option.Field{
			Name: group.Value + "_objects", Label: group.Label + " Objects", Kind: option.Choice,
			ShownWhen: when("metafield_resource", group.Value), Help: "Which kind of record the ids name.",
		}
		var ids option.Set
		for _, o := range owners {
			if o.group == group.Value {
				objects.Default = cmp.Or(objects.Default, o.object)
				objects.Choices = append(objects.Choices, option.Item{Value: o.object, Label: o.label})
				ids = append(ids, o.fields(when(objects.Name, o.object))...)
			}
		}
		if len(objects.Choices) > 1 {
			set = append(append(set, objects), ids...)
		}
	}
	return append(set, option.Field{
		Name: "date_type", Label: "Date Type", Kind: option.Choice, Required: true, Preset: "updated_at",
		Choices: option.Items("created_at", "updated_at"), ShownWhen: when("target", "metafields"),
		Help: "Which of a metafield's own times the dates apply to.",
	})
}

const idsPerCall = 25

func (r *reader) walkMetafields(ctx context.Context) error {
	if r.typeName == imageType {
		r.run.Flagf("%s", imagesUnsupported)
	}
	switch {
	case r.run.Options.Bool(ownerOf(r.run.Options).allOption()):
		// Editing a metafield need not touch its owner, so every owner is read.
		return r.scan(ctx, scan{span: r.allTime(), by: byCreation, sortBy: byCreation})
	case r.typeName == shopType:
		return r.writeParts(ctx, "metafields", func() error { return r.readShop(ctx) })
	default:
		return r.writeParts(ctx, "metafields", func() error { return r.readOwners(ctx) })
	}
}

func (r *reader) readShop(ctx context.Context) error {
	got, err := r.ask(ctx, request{query: func(size scale) string { return "{ shop " + r.selected.fields(size) + " }" }})
	if err != nil {
		return err
	}
	shop, _ := got.Data["shop"].(node)
	return r.take(ctx, shop)
}

func (r *reader) readOwners(ctx context.Context) error {
	idsOption := ownerOf(r.run.Options).idsOption()
	all := r.run.Options.List(idsOption)
	var missing []string
	for rest := all; len(rest) > 0; {
		r.run.Progress("Reading the metafields of "+r.noun, int64(len(all)-len(rest)), int64(len(all)))
		found, err := r.lookUp(ctx, rest)
		if err != nil {
			return err
		}
		for i, item := range found {
			if owner, exists := item.(node); !exists {
				missing = append(missing, rest[i])
			} else if err := r.take(ctx, owner); err != nil {
				return err
			}
		}
		rest = rest[len(found):]
	}
	if len(missing) == 0 {
		return nil
	}
	return r.reportMissing(idsOption, missing, len(missing) == len(all))
}

// lookUp returns the first few owners of ids, with nil for one that Shopify does not know.
func (r *reader) lookUp(ctx context.Context, ids []string) ([]any, error) {
	var gids []string
	got, err := r.ask(ctx, request{
		query: func(size scale) string {
			return "query($ids: [ID!]!) { nodes(ids: $ids) { ... on " + r.typeName + " " + r.selected.fields(size) + " } }"
		},
		variables: func(size scale) node {
			gids = nil
			for _, number := range ids[:min(len(ids), size.of(idsPerCall))] {
				gids = append(gids, "gid://shopify/"+r.typeName+"/"+number)
			}
			return node{"ids": gids}
		},
	})
	found := items(got.Data["nodes"])
	if err == nil && len(found) != len(gids) {
		err = fault.New(fault.Temporary, "Shopify answered for %d of %d %s", len(found), len(gids), r.noun)
	}
	return found, err
}

// reportMissing lets a source outlive a deleted owner, but not succeed on nothing but wrong ids.
func (r *reader) reportMissing(idsOption string, missing []string, noneFound bool) error {
	problem := "Shopify has no " + r.noun + " with these ids: " + r.api.Quote(strings.Join(missing, ", "))
	if r.typeName == imageType {
		problem += " (use the ids in the products table's images column, which differ from REST's image ids)"
	}
	switch t := r.tables[0]; {
	case t.oldOrdersHidden(r.granted):
		return t.partialHistory(problem + ", or hides them")
	case noneFound:
		return fault.Field(idsOption, "%s", problem)
	}
	r.run.Flagf("%s", problem)
	return nil
}
