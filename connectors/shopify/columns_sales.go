package shopify

import "slices"

var addressColumns = columns{
	id("id"), text("first_name"), text("last_name"), text("name"), text("company"), text("address1"), text("address2"),
	text("city"), text("province"), text("province_code"), text("country"), text("country_code").from("countryCodeV2"),
	text("zip"), text("phone"),
}

// orderAddressColumns have no id, as in REST.
var orderAddressColumns = addressColumns[1:]

var customerColumns = columns{
	id("id"), text("email").from("defaultEmailAddress.emailAddress"), text("phone").from("defaultPhoneNumber.phoneNumber"),
	text("first_name"), text("last_name"), enum("state"), text("note"), tags, text("multipass_identifier"),
	long("orders_count").from("numberOfOrders"),
	money("total_spent").from("amountSpent.amount"), text("currency").from("amountSpent.currencyCode"),
	id("last_order_id").from("lastOrder.id").needing("read_orders"),
	text("last_order_name").from("lastOrder.name").needing("read_orders"),
	boolean("verified_email"), boolean("tax_exempt"), nested("tax_exemptions"),
	createdAt, updatedAt,
	nested("default_address", addressColumns...),
	connection("addresses", 10, addressColumns...).from("addressesV2"),
	nested("email_marketing_consent",
		enum("state").from("marketingState"), enum("opt_in_level").from("marketingOptInLevel"),
		timestamp("consent_updated_at").from("marketingUpdatedAt"),
	).from("defaultEmailAddress"),
	nested("sms_marketing_consent",
		enum("state"), enum("opt_in_level"),
		timestamp("consent_updated_at").from("updatedAt"), enum("consent_collected_from").from("collectedFrom"),
	).from("defaultPhoneNumber.smsMarketingConsent"),
	graphQLID,
}

var (
	moneyBagColumns = columns{
		nested("shop_money", text("amount"), text("currency_code")),
		nested("presentment_money", text("amount"), text("currency_code")),
	}
	attributeColumns = columns{text("name").from("key"), text("value")}
	taxLines         = nested("tax_lines", text("title"), nested("rate"), text("price").inShopMoney())
)

// These pages of lines keep a full page of orders within the cost that one query may have.
const (
	// longestFirstPage can come with all the rest of an order.
	longestFirstPage = 4
	// longestLaterPage must come alone.
	longestLaterPage = 32
)

var (
	// Most orders have one or two lines, and no refund. A list costs more from its third item, and again from its fifth.
	lineItems       = connection("line_items", 2).withLaterPages(4, longestLaterPage)
	refundLineItems = connection("refund_line_items", 0).withLaterPages(2, longestLaterPage)

	productAndVariant = columns{
		id("product_id").from("product.id").needing("read_products"),
		id("variant_id").from("variant.id").needing("read_products"),
	}
	trackingColumns = columns{
		text("tracking_company").from("trackingInfo.company").through(nth(0)),
		nested("tracking_numbers").from("trackingInfo.number"), nested("tracking_urls").from("trackingInfo.url"),
	}
)

// lineColumns describe a line item both inside an order and as a row of its
// own, which differ in how they hold an amount.
func lineColumns(amount func(name string) column) columns {
	return slices.Concat(productAndVariant, columns{
		text("title"), text("variant_title"), text("name"), text("sku"), text("vendor"),
		long("quantity"), long("current_quantity"),
		amount("price").from("originalUnitPrice").inShopMoney(), amount("total_discount").inShopMoney(),
		boolean("taxable"), boolean("requires_shipping"), boolean("gift_card").from("isGiftCard"),
		nested("properties", attributeColumns...).from("customAttributes"), taxLines,
		nested("discount_allocations", text("amount").from("allocatedAmount").inShopMoney()),
	})
}

var orderColumns = columns{
	id("id"), text("name"), long("order_number").from("number"),
	createdAt, updatedAt, timestamp("processed_at"), timestamp("closed_at"), timestamp("cancelled_at"), enum("cancel_reason"),
	enum("financial_status").from("displayFinancialStatus"),
	text("fulfillment_status").from("displayFulfillmentStatus").through(fromText(fulfillmentStatus)),
	text("currency").from("currencyCode"), text("presentment_currency").from("presentmentCurrencyCode"),
	money("total_price").inShopMoney(), money("subtotal_price").inShopMoney(), money("total_tax").inShopMoney(),
	money("total_discounts").inShopMoney(), money("total_outstanding").inShopMoney(), money("total_tip_received").inShopMoney(),
	money("current_total_price").inShopMoney(), money("current_subtotal_price").inShopMoney(),
	money("current_total_tax").inShopMoney(), money("current_total_discounts").inShopMoney(),
	long("total_weight"), text("email"), text("phone"), text("note"), tags,
	boolean("test"), boolean("confirmed"), boolean("taxes_included"), boolean("tax_exempt"),
	boolean("buyer_accepts_marketing").from("customerAcceptsMarketing"),
	id("app_id").from("app.id"), id("location_id").from("retailLocation.id").needing("read_locations", "read_inventory"),
	text("source_name"), text("source_identifier"), text("confirmation_number"), text("po_number"), text("customer_locale"),
	text("cart_token"), text("checkout_token"), text("browser_ip").from("clientIp"), text("order_status_url").from("statusPageUrl"),
	text("landing_site").from("customerJourneySummary.lastVisit.landingPage"),
	text("referring_site").from("customerJourneySummary.lastVisit.referrerUrl"),
	nested("customer", id("id")).needing("read_customers"),
	nested("billing_address", orderAddressColumns...), nested("shipping_address", orderAddressColumns...),
	nested("note_attributes", attributeColumns...).from("customAttributes"),
	nested("discount_codes"), nested("payment_gateway_names"), taxLines, nested("total_shipping_price_set", moneyBagColumns...),
	lineItems.of(append(columns{id("id")}, lineColumns(text)...)...),
	connection("shipping_lines", 2, id("id"), text("title"), text("code"), text("source"), text("price").from("originalPrice").inShopMoney()).
		withLaterPages(longestLaterPage),
	nested("fulfillments", append(columns{id("id"), enum("status"), createdAt, updatedAt}, trackingColumns...)...),
	nested("refunds", id("id"), createdAt, text("note"), text("total_refunded").inShopMoney()),
	graphQLID,
}

var orderLineItemColumns = slices.Concat(columns{
	id("id"), id("order_id").fromParent("id"), text("order_name").fromParent("name"),
	timestamp("order_created_at").fromParent("createdAt"), timestamp("order_updated_at").fromParent("updatedAt"),
	timestamp("order_processed_at").fromParent("processedAt"),
	boolean("order_cancelled").fromParent("cancelledAt").whetherSet(), boolean("order_test").fromParent("test"),
	enum("order_financial_status").fromParent("displayFinancialStatus"),
	id("customer_id").fromParent("customer.id").needing("read_customers"),
	text("currency").fromParent("currencyCode"),
}, lineColumns(money), columns{
	money("allocated_discount").from("discountAllocations.allocatedAmountSet.shopMoney.amount").through(sumOfAmounts),
	money("net_sales").from("priceAfterAllDiscountsBeforeTaxes").inShopMoney(),
	graphQLID,
})

var transactionColumns = columns{
	id("id"), id("order_id").fromParent("id"), id("parent_id").from("parentTransaction.id"),
	enum("kind"), enum("status"), text("gateway"),
	money("amount").from("amountSet.presentmentMoney.amount"), text("currency").from("amountSet.presentmentMoney.currencyCode"),
	money("shop_amount").from("amount").inShopMoney(),
	createdAt, timestamp("processed_at"), timestamp("authorization_expires_at"),
	enum("error_code"), text("payment_id"),
	id("location_id").from("location.id").needing("read_locations", "read_inventory"),
	boolean("test"), boolean("manual_payment_gateway"),
	nested("receipt").from("receiptJson").through(unquoteJSON),
	nested("payment_details", slices.Concat(
		within("on BasePaymentDetails", text("payment_method_name")),
		within("on CardPaymentDetails",
			text("avs_result_code"), text("cvv_result_code"), text("credit_card_bin").from("bin"),
			text("credit_card_company").from("company"), text("credit_card_number").from("number"),
			text("credit_card_name").from("name"), enum("credit_card_wallet").from("wallet"),
			long("credit_card_expiration_month").from("expirationMonth"), long("credit_card_expiration_year").from("expirationYear"),
		),
	)...),
	nested("total_unsettled_set", moneyBagColumns...),
	graphQLID,
}

// aboutTheOrder goes with each of an order's refunds and fulfillments.
var aboutTheOrder = columns{
	id("order_id").from("id"), text("order_name").from("name"),
	timestamp("order_created_at").from("createdAt"), timestamp("order_updated_at").from("updatedAt"),
	boolean("order_cancelled").from("cancelledAt").whetherSet(), boolean("order_test").from("test"),
}

// Shopify's schema allows a refund's createdAt to be null.
var refundColumns = slices.Concat(ownID, aboutTheOrder.raised(1), columns{
	createdAt.orElse("processedAt"), updatedAt, timestamp("processed_at"), text("note"),
	money("total_refunded").inShopMoney(), text("currency").fromParent("currencyCode"), graphQLID,
})

var refundLineItemColumns = slices.Concat(
	ownID,
	columns{
		id("refund_id").from("id"), timestamp("refund_created_at").from("createdAt").orElse("processedAt"),
		timestamp("refund_processed_at").from("processedAt"),
	}.raised(1),
	aboutTheOrder.raised(2),
	within("lineItem", slices.Concat(
		columns{id("line_item_id").from("id")}, productAndVariant, columns{text("title"), text("variant_title"), text("sku")},
	)...),
	columns{long("quantity"), money("subtotal").inShopMoney(), money("total_tax").inShopMoney()},
	columns{text("currency").from("currencyCode")}.raised(2),
	columns{enum("restock_type"), boolean("restocked"), graphQLID},
)

var fulfillmentColumns = slices.Concat(ownID, aboutTheOrder.raised(1), columns{
	text("name"), enum("status"), enum("display_status"), createdAt, updatedAt,
	timestamp("in_transit_at"), timestamp("estimated_delivery_at"), timestamp("delivered_at"),
	long("total_quantity"), boolean("requires_shipping"),
}, trackingColumns, columns{graphQLID})

var checkoutColumns = columns{
	id("id"), text("name"), createdAt, updatedAt, timestamp("completed_at"),
	id("customer_id").from("customer.id").needing("read_customers"),
	text("currency").from("totalPriceSet.shopMoney.currencyCode"),
	money("total_price").inShopMoney(), money("subtotal_price").inShopMoney(), money("total_tax").inShopMoney(),
	money("total_discounts").from("totalDiscount").inShopMoney(),
	boolean("taxes_included"), text("note"), text("abandoned_checkout_url"), nested("discount_codes"),
	nested("billing_address", orderAddressColumns...), nested("shipping_address", orderAddressColumns...),
	connection("line_items", 20, slices.Concat(productAndVariant, columns{
		text("title"), text("variant_title"), text("sku"), long("quantity"), text("price").from("originalUnitPrice").inShopMoney(),
	})...),
	graphQLID,
}
