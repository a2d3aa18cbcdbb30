package shopify

import (
	"compress/gzip"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"sluice/connectors/option"
	"sluice/connectors/shopify/fake"
	"sluice/web/webtest/prereq"
)

func shopifySchema(t *testing.T) *ast.Schema {
	file, err := os.Open(prereq.Shared(t, "shopify-schema/admin_"+apiVersion+".graphql.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	return gqlparser.MustLoadSchema(&ast.Source{Input: string(text)})
}

func TestEveryQueryFitsShopifysSchema(t *testing.T) {
	schema := shopifySchema(t)
	queries := map[string]bool{}
	read := func(options option.Values, revoked []string, records ...fake.Record) {
		s := newShop(t, options.With(option.Values{"skip_protected_fields": "true"}), records...)
		s.onQuery(func(query fake.Query) { queries[query.Text] = true })
		if revoked != nil {
			s.revoke(revoked...)
			s.Configure(func(c *fake.Settings) { c.Unapproved = []string{"MailingAddress.zip", "Order.email"} })
		}
		s.MustFetch()
	}
	for name := range rowsOfSampleStore {
		read(targetNamed(name), nil, crowdedStore()...)
		if name != "transactions" {
			read(targetNamed(name).With(followingUpdates), nil)
		}
	}
	for _, name := range []string{"orders", "order_line_items", "transactions"} {
		read(targetNamed(name), []string{"read_products", "read_customers", "read_locations", "read_inventory"}, crowdedStore()...)
	}
	read(targetNamed("customers"), []string{"read_orders"}, crowdedStore()...)
	for _, test := range ownerCases {
		read(metafieldsOf(test.options), nil, crowdedOwner(test.typeName))
	}

	s := newStore(t, nil, crowdedStore()...)
	s.onQuery(func(query fake.Query) { queries[query.Text] = true })
	s.FollowDeletes = true
	s.sync(s.tables())

	for query := range queries {
		if _, problems := gqlparser.LoadQueryWithRules(schema, query, nil); problems != nil {
			t.Errorf("%v in %s", problems, query)
		}
	}
	for root := range strings.FieldsSeq(`accessScopes products( productsCount( customers( customersCount( orders( ordersCount( inventoryItems(
		abandonedCheckouts( productVariants( refundLineItems( ianaTimezone locations( location( node( nodes( UPDATED_AT CREATED_AT`) {
		wantLine(t, slices.Collect(maps.Keys(queries)), root)
	}
}

// So a query that the fake answers, in any test, is one that Shopify accepts.
func TestTheFakesSchemaIsPartOfShopifys(t *testing.T) {
	whole := shopifySchema(t)
	text, err := os.ReadFile("fake/schema.graphql")
	if err != nil {
		t.Fatal(err)
	}
	for name, part := range gqlparser.MustLoadSchema(&ast.Source{Input: string(text)}).Types {
		original := whole.Types[name]
		if original == nil {
			t.Fatalf("Shopify has no %s", name)
		}
		for _, value := range part.EnumValues {
			if original.EnumValues.ForName(value.Name) == nil {
				t.Errorf("Shopify has no %s.%s", name, value.Name)
			}
		}
		for _, field := range part.Fields {
			same := original.Fields.ForName(field.Name)
			if same == nil || same.Type.String() != field.Type.String() {
				t.Fatalf("Shopify has no %s.%s of type %s", name, field.Name, field.Type)
			}
			for _, argument := range field.Arguments {
				twin := same.Arguments.ForName(argument.Name)
				if twin == nil || twin.Type.String() != argument.Type.String() || twin.DefaultValue.String() != argument.DefaultValue.String() {
					t.Errorf("Shopify's %s.%s differs in %s", name, field.Name, argument.Name)
				}
			}
		}
	}
}
