package shopify

import (
	"slices"

	"sluice/db/record"
)

var (
	graphQLID = text("admin_graphql_api_id").from("id")
	createdAt = timestamp("created_at")
	updatedAt = timestamp("updated_at")
	tags      = text("tags").through(joinTags)
)

var imageColumns = within("on MediaImage",
	id("id"), text("alt"), createdAt, updatedAt,
	text("src").from("image.url"), long("width").from("image.width"), long("height").from("image.height"),
)

// variantColumns describe a variant both inside a product and as a row of its
// own. Inside json columns money stays the decimal string that Shopify sent, as in REST.
func variantColumns(amount func(name string) column) columns {
	return columns{
		id("id"), id("product_id").from("product.id"), text("title"), amount("price"), amount("compare_at_price"),
		text("sku"), text("barcode"), long("position"), boolean("taxable"), enum("inventory_policy"), long("inventory_quantity"),
		createdAt, updatedAt,
		text("option1").from("selectedOptions.value").through(nth(0)),
		text("option2").from("selectedOptions.value").through(nth(1)),
		text("option3").from("selectedOptions.value").through(nth(2)),
		id("inventory_item_id").from("inventoryItem.id"),
		boolean("requires_shipping").from("inventoryItem.requiresShipping"),
		field(record.Double, "weight", nil).from("inventoryItem.measurement.weight.value"),
		text("weight_unit").from("inventoryItem.measurement.weight.unit").
			through(renamed(map[string]string{"GRAMS": "g", "KILOGRAMS": "kg", "OUNCES": "oz", "POUNDS": "lb"})),
	}
}

var productVariantColumns = append(variantColumns(money), text("product_title").from("product.title"), graphQLID)

var productColumns = columns{
	id("id"), text("title"), text("body_html").from("descriptionHtml"), text("vendor"), text("product_type"),
	text("handle"), enum("status"), tags, text("template_suffix"),
	createdAt, updatedAt, timestamp("published_at"),
	nested("options", id("id"), text("name"), long("position"), nested("values")),
	connection("variants", 50, variantColumns(text)...),
	connection("images", 20, imageColumns...).from("media"),
	nested("image", imageColumns...).from("featuredMedia"),
	graphQLID,
}

var inventoryItemColumns = columns{
	id("id"), text("sku"), money("cost").from("unitCost.amount"), boolean("tracked"), boolean("requires_shipping"),
	text("country_code_of_origin"), text("province_code_of_origin"), text("harmonized_system_code"),
	connection("country_harmonized_system_codes", 10, text("country_code"), text("harmonized_system_code")),
	createdAt, updatedAt, graphQLID,
}

var locationColumns = slices.Concat(
	columns{id("id"), text("name")},
	within("address",
		text("address1"), text("address2"), text("city"), text("zip"), text("province"), text("province_code"),
		text("country").from("countryCode"), text("country_code"), text("country_name").from("country"), text("phone"),
	),
	columns{boolean("active").from("isActive"), boolean("legacy").from("isFulfillmentService"), createdAt, updatedAt, graphQLID},
)

var levelKeyColumns = columns{id("inventory_item_id").from("item.id"), id("location_id").from("location.id")}

var inventoryLevelColumns = slices.Concat(levelKeyColumns, columns{
	long("available").from(`quantities(names: ["available"]).quantity`).through(nth(0)),
	boolean("active").from("isActive"), createdAt, updatedAt, graphQLID,
})

var metafieldColumns = columns{
	id("id"), text("namespace"), text("key"), text("value"), text("type"), text("description").from("definition.description"),
	id("owner_id").fromParent("id"),
	text("owner_resource").from("ownerType").
		through(renamed(map[string]string{"PRODUCTVARIANT": "variant", "DRAFTORDER": "draft_order", "MEDIA_IMAGE": "product_image"})),
	createdAt, updatedAt, graphQLID,
}
