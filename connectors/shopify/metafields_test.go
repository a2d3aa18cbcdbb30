package shopify

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sluice/connectors/option"
	"sluice/connectors/shopify/fake"
	"sluice/db/fault"
)

// ownerCases give each owner's GraphQL type, its owner_resource and the options that name its record 1.
var ownerCases = []struct {
	typeName, resource string
	options            option.Values
}{
	{"Product", "product", option.Values{"metafield_resource": "product", "product_ids": "1"}},
	{"Product", "product", option.Values{"metafield_resource": "product", "fetch_all_products_metafields": "true"}},
	{"Order", "order", option.Values{"metafield_resource": "order", "fetch_all_orders_metafields": "true"}},
	{"ProductVariant", "variant", option.Values{"metafield_resource": "product", "product_objects": "product variant", "product_variant_ids": "1"}},
	{"MediaImage", "product_image", option.Values{"metafield_resource": "product", "product_objects": "product_image", "product_image_ids": "1"}},
	{"Collection", "collection", option.Values{"metafield_resource": "product", "product_objects": "collection", "collection_ids": "1"}},
	{"Customer", "customer", option.Values{"metafield_resource": "customer", "customer_ids": "1"}},
	{"Customer", "customer", option.Values{"metafield_resource": "customer", "fetch_all_customers_metafields": "true"}},
	{"Order", "order", option.Values{"metafield_resource": "order", "order_ids": "1"}},
	{"DraftOrder", "draft_order", option.Values{"metafield_resource": "order", "order_objects": "draft order", "draft_order_ids": "1"}},
	{"Blog", "blog", option.Values{"metafield_resource": "online store", "blog_ids": "1"}},
	{"Article", "article", option.Values{"metafield_resource": "online_store", "online_store_objects": "article", "article_ids": "1"}},
	{"Page", "page", option.Values{"metafield_resource": "online_store", "online_store_objects": "page", "page_ids": "1"}},
	{"Shop", "shop", option.Values{"metafield_resource": "shop"}},
}

func metafieldsOf(options option.Values) option.Values {
	return option.Values{"target": "metafields", "date_type": "created_at"}.With(options)
}

// crowdedOwner is older than any window here, unlike its metafields.
func crowdedOwner(typeName string) object {
	metafields := series("Metafield", 310, noon, 0)
	metafields[0] = metafields[0].With(object{
		"namespace": "custom", "key": "code", "value": "0420", "type": "single_line_text_field", "definition": object{"description": "A code"},
	})
	return made(typeName, 1, noon.AddDate(-3, 0, 0)).With(object{"metafields": metafields})
}

func TestEveryOwnersMetafields(t *testing.T) {
	for _, test := range ownerCases {
		t.Run(test.typeName, func(t *testing.T) {
			lines := newShop(t, metafieldsOf(test.options), crowdedOwner(test.typeName)).MustFetch().Lines
			wantColumn(t, lines, "id", upTo(310)...)
			wantRows(t, lines[:1], `{"id":1,"namespace":"custom","key":"code","value":"0420","type":"single_line_text_field","description":"A code",
				"owner_id":1,"owner_resource":"`+test.resource+`",`+noonJSON+`,"admin_graphql_api_id":"gid://shopify/Metafield/1"}`)
		})
	}
}

func TestDateTypeAppliesToTheMetafieldItself(t *testing.T) {
	old := noon.Add(-30 * day)
	product := made("Product", 1, noon).With(object{"metafields": objects{
		made("Metafield", 1, old), made("Metafield", 2, old).With(object{"updatedAt": noon}), made("Metafield", 3, noon),
	}})
	s := newShop(t, metafieldsOf(ownerCases[0].options), product)
	s.wantIDs(3)
	s.Set(option.Values{"date_type": "updated_at", "incremental": "true"})
	s.wantIDs(2, 3)

	s.Table.Lines = nil
	s.Clock.Advance(time.Minute)
	s.Edit(fake.ID("Product", 1), object{"metafields": objects{made("Metafield", 1, old).With(object{"updatedAt": s.Now()}), made("Metafield", 3, noon)}})
	for range 2 {
		s.Clock.Advance(time.Minute)
		s.MustFetch()
	}
	wantColumn(t, s.Table.Lines, "id", 1)
}

func TestManyOwnersAreReadInBatchesThatShrink(t *testing.T) {
	ids := strings.Join(strings.Fields(strings.Trim(fmt.Sprint(upTo(60)), "[]")), ",")
	s := newShop(t, metafieldsOf(option.Values{"metafield_resource": "product", "product_ids": ids}))
	s.Configure(func(c *fake.Settings) { c.MaxQueryCost = 200 })
	for i, product := range series("Product", 60, noon, 0) {
		s.Add(product.With(object{"metafields": objects{made("Metafield", i+1, noon)}}))
	}
	wantColumn(t, s.MustFetch().Lines, "owner_id", upTo(60)...)
}

func TestUnknownOwnersAreReported(t *testing.T) {
	s := newShop(t, metafieldsOf(option.Values{"metafield_resource": "product", "product_ids": "7,1"}), crowdedOwner("Product"))
	s.wantIDs(upTo(310)...)
	wantLine(t, s.Flags, "no products with these ids: 7")
	s.Set(option.Values{"product_ids": "7,8"})
	s.wantFault(fault.Invalid, "product_ids: ", "7, 8")
}

func TestAnOldOrdersMetafieldsAreNotQuietlyMissing(t *testing.T) {
	s := newShop(t, metafieldsOf(option.Values{"metafield_resource": "order", "order_ids": "1"}), crowdedOwner("Order"))
	s.revoke("read_all_orders")
	s.takeRemedy(s.wantFault(fault.Forbidden, "read_all_orders"), "in.allow_partial_history")
	s.wantIDs()
	wantLine(t, s.Flags, "read_all_orders")
}

func TestTheMetafieldsOfImagesAreSaidToBeUnsupported(t *testing.T) {
	images := option.Values{"metafield_resource": "product", "product_objects": "product_image", "product_image_ids": "1"}
	s := newShop(t, metafieldsOf(images), made("MediaImage", 1, noon))
	s.wantIDs()
	wantLine(t, s.Flags, "no longer supports the metafields of images")
}
