package shopify

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/connectors/conformance"
	"sluice/connectors/option"
	"sluice/connectors/shopify/fake"
	"sluice/db/fault"
)

type (
	object  = fake.Record
	objects = []fake.Record
)

const noonJSON = `"created_at":"2026-11-02T12:00:00Z","updated_at":"2026-11-02T12:00:00Z"`

var (
	sampleAddress = object{
		"id": "gid://shopify/MailingAddress/9?model_name=CustomerAddress", "firstName": "First", "lastName": "Last", "name": "First Last",
		"company": "Co", "address1": "1 Example Street", "address2": "Unit 2", "city": "Burlington", "province": "Vermont",
		"provinceCode": "VT", "country": "United States", "countryCodeV2": "US", "countryCode": "US", "zip": "05401", "phone": "+18025550100",
	}
	addressJSON = `"first_name":"First","last_name":"Last","name":"First Last","company":"Co","address1":"1 Example Street","address2":"Unit 2",
		"city":"Burlington","province":"Vermont","province_code":"VT","country":"United States","country_code":"US","zip":"05401","phone":"+18025550100"`

	sampleTax  = objects{{"title": "VAT", "rate": 0.06, "priceSet": fake.Money("1.10")}}
	sampleLine = object{
		"id": fake.ID("LineItem", 31), "product": made("Product", 1, noon), "variant": made("ProductVariant", 11, noon),
		"title": "Mug", "variantTitle": "Moss", "name": "Mug - Moss", "sku": "0420", "vendor": "Kiln", "quantity": 3, "currentQuantity": 2,
		"originalUnitPriceSet": fake.Money("18.50"), "totalDiscountSet": fake.Money("0.1"), "priceAfterAllDiscountsBeforeTaxesSet": fake.Money("36.8"),
		"taxable": true, "requiresShipping": true, "customAttributes": objects{{"key": "Engraving", "value": "Hi"}}, "taxLines": sampleTax,
		"discountAllocations": objects{{"allocatedAmountSet": fake.Money("0.1")}, {"allocatedAmountSet": fake.Money("0.20")}},
	}
	lineJSON = `"id":31,"product_id":1,"variant_id":11,"title":"Mug","variant_title":"Moss","name":"Mug - Moss","sku":"0420","vendor":"Kiln",
		"quantity":3,"current_quantity":2,"taxable":true,"requires_shipping":true,"gift_card":false,"properties":[{"name":"Engraving","value":"Hi"}],
		"tax_lines":[{"title":"VAT","rate":0.06,"price":"1.10"}],"discount_allocations":[{"amount":"0.1"},{"amount":"0.20"}]`

	inEuros     = object{"shopMoney": object{"amount": "60.10", "currencyCode": "USD"}, "presentmentMoney": object{"amount": "55.25", "currencyCode": "EUR"}}
	inEurosJSON = `{"shop_money":{"amount":"60.10","currency_code":"USD"},"presentment_money":{"amount":"55.25","currency_code":"EUR"}}`

	sampleOrder = made("Order", 9007199254740993, noon).With(object{
		"name": "#1001", "number": 1001, "processedAt": noon.Add(time.Second), "closedAt": noon.Add(time.Minute), "cancelledAt": noon.Add(time.Hour),
		"cancelReason": "FRAUD", "displayFinancialStatus": "PARTIALLY_REFUNDED", "displayFulfillmentStatus": "PARTIALLY_FULFILLED",
		"currencyCode": "USD", "presentmentCurrencyCode": "EUR", "totalPriceSet": inEuros, "subtotalPriceSet": fake.Money("2.02"),
		"totalTaxSet": fake.Money("3.03"), "totalDiscountsSet": fake.Money("4.04"), "totalOutstandingSet": fake.Money("-5.05"),
		"totalTipReceivedSet": fake.Money("6.0"), "currentTotalPriceSet": fake.Money("1234567890123.45"), "currentSubtotalPriceSet": fake.Money("8.008"),
		"currentTotalTaxSet": fake.Money("9.09"), "currentTotalDiscountsSet": fake.Money("0.0"), "totalWeight": "760",
		"email": "buyer@example.com", "phone": "+18025550101", "note": "Ring twice", "tags": []string{"gift", "rush"}, "test": true, "confirmed": true,
		"customerAcceptsMarketing": true, "app": made("App", 580111, noon), "retailLocation": made("Location", 71, noon), "sourceName": "web",
		"sourceIdentifier": "s1", "confirmationNumber": "C1", "poNumber": "PO1", "customerLocale": "en", "cartToken": "cart", "checkoutToken": "check",
		"clientIp": "192.0.2.1", "statusPageUrl": "https://example.com/status",
		"customerJourneySummary": object{"lastVisit": object{"landingPage": "https://example.com/in", "referrerUrl": "https://example.com/from"}},
		"customer":               made("Customer", 5, noon), "billingAddress": sampleAddress, "customAttributes": objects{{"key": "wrap", "value": "yes"}},
		"discountCodes": []string{"TEN"}, "paymentGatewayNames": []string{"bogus"}, "taxLines": sampleTax, "totalShippingPriceSet": inEuros,
		"lineItems":     objects{sampleLine},
		"shippingLines": objects{{"id": fake.ID("ShippingLine", 41), "title": "Post", "code": "std", "source": "shopify", "originalPriceSet": fake.Money("6.95")}},
		"fulfillments": objects{made("Fulfillment", 51, noon).With(object{
			"name": "#1001-F1", "displayStatus": "IN_TRANSIT", "inTransitAt": noon, "totalQuantity": 3, "requiresShipping": true,
			"status": "SUCCESS", "trackingInfo": objects{{"company": "Post", "number": "007", "url": "https://example.com/007"}},
		})},
		"refunds": objects{made("Refund", 61, noon).With(object{
			"note": "Chipped", "totalRefundedSet": fake.Money("18.40"), "processedAt": noon.Add(time.Second),
			"refundLineItems": objects{{
				"id": fake.ID("RefundLineItem", 62), "lineItem": sampleLine, "quantity": 1, "restockType": "NO_RESTOCK",
				"subtotalSet": fake.Money("17.30"), "totalTaxSet": fake.Money("1.10"),
			}},
		})},
		"transactions": objects{made("OrderTransaction", 82, noon).With(object{
			"parentTransaction": made("OrderTransaction", 81, noon), "kind": "CAPTURE", "status": "FAILURE", "gateway": "bogus", "amountSet": inEuros,
			"processedAt": noon, "errorCode": "CARD_DECLINED", "paymentId": "p1", "location": made("Location", 71, noon),
			"test": true, "receiptJson": `{"charge":9100000000000000001}`, "totalUnsettledSet": inEuros,
			"paymentDetails": object{
				"__typename": "CardPaymentDetails", "paymentMethodName": "visa", "avsResultCode": "Y", "cvvResultCode": "M", "bin": "424242",
				"company": "Visa", "number": "•••• 4242", "name": "First Last", "wallet": "APPLE_PAY", "expirationMonth": 4, "expirationYear": 2030,
			},
		})},
	})

	sampleItem = made("InventoryItem", 21, noon).With(object{
		"sku": "0420", "unitCost": object{"amount": "7.40"}, "tracked": true, "requiresShipping": true, "countryCodeOfOrigin": "CA",
		"provinceCodeOfOrigin": "QC", "harmonizedSystemCode": "069120", "measurement": object{"weight": object{"value": 0.38, "unit": "KILOGRAMS"}},
		"countryHarmonizedSystemCodes": objects{{"countryCode": "DE", "harmonizedSystemCode": "06912002"}},
	})
	sampleImage = made("MediaImage", 15, noon).With(object{"alt": "Front", "image": object{"url": "https://example.com/m.jpg", "width": 8, "height": 6}})
	imageJSON   = `{"id":15,"alt":"Front","src":"https://example.com/m.jpg","width":8,"height":6,` + noonJSON + `}`

	sampleStore = objects{
		sampleOrder, sampleItem,
		made("AbandonedCheckout", 91, noon).With(object{
			"name": "#91", "customer": made("Customer", 5, noon), "abandonedCheckoutUrl": "https://example.com/back", "discountCodes": []string{"TEN"},
			"totalPriceSet": inEuros, "subtotalPriceSet": fake.Money("55.50"), "totalDiscountSet": fake.Money("0.30"), "note": "Later",
			"shippingAddress": sampleAddress, "lineItems": objects{sampleLine},
		}),
		made("Product", 1, noon).With(object{
			"title": "Mug", "descriptionHtml": "<p>Tea & more</p>", "vendor": "Kiln", "productType": "Drinkware", "handle": "mug", "status": "DRAFT",
			"tags": []string{"a", "b"}, "templateSuffix": "wide", "publishedAt": noon, "featuredMedia": sampleImage,
			"media":   objects{made("Video", 14, noon), sampleImage},
			"options": objects{{"id": fake.ID("ProductOption", 3), "name": "Glaze", "position": 1, "values": []string{"Moss"}}},
			"variants": objects{made("ProductVariant", 11, noon).With(object{
				"product": made("Product", 1, noon).With(object{"title": "Mug"}), "title": "Moss / L", "price": "18.50", "compareAtPrice": "20.00", "sku": "0420", "barcode": "0012",
				"position": 1, "taxable": true, "inventoryPolicy": "DENY", "inventoryQuantity": -2, "inventoryItem": sampleItem,
				"selectedOptions": objects{{"value": "Moss"}, {"value": "L"}},
			})},
		}),
		made("Customer", 5, noon).With(object{
			"defaultEmailAddress": object{"emailAddress": "buyer@example.com", "marketingState": "SUBSCRIBED", "marketingOptInLevel": "SINGLE_OPT_IN", "marketingUpdatedAt": noon},
			"defaultPhoneNumber":  object{"phoneNumber": "+18025550101", "smsMarketingConsent": object{"state": "PENDING", "collectedFrom": "OTHER"}},
			"firstName":           "First", "lastName": "Last", "state": "ENABLED", "note": "VIP", "multipassIdentifier": "m1", "numberOfOrders": "12",
			"amountSpent": object{"amount": "199.90", "currencyCode": "USD"}, "lastOrder": sampleOrder, "verifiedEmail": true,
			"taxExemptions": []string{"US_VT_RESELLER_EXEMPTION"}, "defaultAddress": sampleAddress, "addressesV2": objects{sampleAddress},
		}),
		made("Location", 71, noon).With(object{"name": "Old depot", "address": sampleAddress, "isActive": false, "isFulfillmentService": true}),
		level(71, 21, -3, noon).With(object{"isActive": false}),
	}
)

func level(location, item, available int, at time.Time) object {
	return object{
		"id": fmt.Sprintf("gid://shopify/InventoryLevel/%d?inventory_item_id=%d", location, item), "createdAt": at, "isActive": true,
		"item": made("InventoryItem", item, at), "location": made("Location", location, at),
		"quantities": objects{{"name": "on_hand", "quantity": 99}, {"name": "available", "quantity": available}},
	}
}

const aboutTheOrderJSON = `"order_id":9007199254740993,"order_name":"#1001","order_created_at":"2026-11-02T12:00:00Z",
	"order_updated_at":"2026-11-02T12:00:00Z","order_cancelled":true,"order_test":true`

var rowsOfSampleStore = map[string]string{
	"product_variants": `{"id":11,"product_id":1,"product_title":"Mug","title":"Moss / L","price":18.5,"compare_at_price":20,"sku":"0420","barcode":"0012",
		"position":1,"taxable":true,"inventory_policy":"deny","inventory_quantity":-2,"option1":"Moss","option2":"L","option3":null,"inventory_item_id":21,
		"requires_shipping":true,"weight":0.38,"weight_unit":"kg","admin_graphql_api_id":"gid://shopify/ProductVariant/11",` + noonJSON + `}`,
	"refunds": `{"id":61,` + aboutTheOrderJSON + `,` + noonJSON + `,"processed_at":"2026-11-02T12:00:01Z","note":"Chipped","total_refunded":18.4,
		"currency":"USD","admin_graphql_api_id":"gid://shopify/Refund/61"}`,
	"refund_line_items": `{"id":62,"refund_id":61,"refund_created_at":"2026-11-02T12:00:00Z","refund_processed_at":"2026-11-02T12:00:01Z",
		` + aboutTheOrderJSON + `,"line_item_id":31,"product_id":1,"variant_id":11,"title":"Mug","variant_title":"Moss","sku":"0420","quantity":1,
		"subtotal":17.3,"total_tax":1.1,"currency":"USD","restock_type":"no_restock","restocked":false,"admin_graphql_api_id":"gid://shopify/RefundLineItem/62"}`,
	"fulfillments": `{"id":51,` + aboutTheOrderJSON + `,` + noonJSON + `,"name":"#1001-F1","status":"success","display_status":"in_transit",
		"in_transit_at":"2026-11-02T12:00:00Z","estimated_delivery_at":null,"delivered_at":null,"total_quantity":3,"requires_shipping":true,
		"tracking_company":"Post","tracking_numbers":["007"],"tracking_urls":["https://example.com/007"],"admin_graphql_api_id":"gid://shopify/Fulfillment/51"}`,
	"abandoned_checkouts": `{"id":91,"name":"#91",` + noonJSON + `,"completed_at":null,"customer_id":5,"currency":"USD","total_price":60.1,
		"subtotal_price":55.5,"total_tax":null,"total_discounts":0.3,"taxes_included":false,"note":"Later","abandoned_checkout_url":"https://example.com/back",
		"discount_codes":["TEN"],"billing_address":null,"shipping_address":{` + addressJSON + `},"admin_graphql_api_id":"gid://shopify/AbandonedCheckout/91",
		"line_items":[{"product_id":1,"variant_id":11,"title":"Mug","variant_title":"Moss","sku":"0420","quantity":3,"price":"18.50"}]}`,
	"products": `{"id":1,"title":"Mug","body_html":"<p>Tea & more</p>","vendor":"Kiln","product_type":"Drinkware","handle":"mug","status":"draft",
		"tags":"a, b","template_suffix":"wide","published_at":"2026-11-02T12:00:00Z","admin_graphql_api_id":"gid://shopify/Product/1",` + noonJSON + `,
		"options":[{"id":3,"name":"Glaze","position":1,"values":["Moss"]}],"images":[` + imageJSON + `],"image":` + imageJSON + `,
		"variants":[{"id":11,"product_id":1,"title":"Moss / L","price":"18.50","compare_at_price":"20.00","sku":"0420","barcode":"0012","position":1,
		"taxable":true,"inventory_policy":"deny","inventory_quantity":-2,"option1":"Moss","option2":"L","option3":null,"inventory_item_id":21,
		"requires_shipping":true,"weight":0.38,"weight_unit":"kg",` + noonJSON + `}]}`,
	"customers": `{"id":5,"email":"buyer@example.com","phone":"+18025550101","first_name":"First","last_name":"Last","state":"enabled","note":"VIP",
		"tags":"","multipass_identifier":"m1","orders_count":12,"total_spent":199.9,"currency":"USD","last_order_id":9007199254740993,
		"last_order_name":"#1001","verified_email":true,"tax_exempt":false,"tax_exemptions":["US_VT_RESELLER_EXEMPTION"],` + noonJSON + `,
		"default_address":{"id":9,` + addressJSON + `},"addresses":[{"id":9,` + addressJSON + `}],"admin_graphql_api_id":"gid://shopify/Customer/5",
		"email_marketing_consent":{"state":"subscribed","opt_in_level":"single_opt_in","consent_updated_at":"2026-11-02T12:00:00Z"},
		"sms_marketing_consent":{"state":"pending","opt_in_level":null,"consent_updated_at":null,"consent_collected_from":"other"}}`,
	"orders": `{"id":9007199254740993,"name":"#1001","order_number":1001,` + noonJSON + `,"processed_at":"2026-11-02T12:00:01Z",
		"closed_at":"2026-11-02T12:01:00Z","cancelled_at":"2026-11-02T13:00:00Z","cancel_reason":"fraud","financial_status":"partially_refunded",
		"fulfillment_status":"partial","currency":"USD","presentment_currency":"EUR","total_price":60.1,"subtotal_price":2.02,"total_tax":3.03,
		"total_discounts":4.04,"total_outstanding":-5.05,"total_tip_received":6,"current_total_price":1234567890123.45,"current_subtotal_price":8.008,
		"current_total_tax":9.09,"current_total_discounts":0,"total_weight":760,"email":"buyer@example.com","phone":"+18025550101","note":"Ring twice",
		"tags":"gift, rush","test":true,"confirmed":true,"taxes_included":false,"tax_exempt":false,"buyer_accepts_marketing":true,"app_id":580111,
		"location_id":71,"source_name":"web","source_identifier":"s1","confirmation_number":"C1","po_number":"PO1","customer_locale":"en",
		"cart_token":"cart","checkout_token":"check","browser_ip":"192.0.2.1","order_status_url":"https://example.com/status",
		"landing_site":"https://example.com/in","referring_site":"https://example.com/from","customer":{"id":5},"billing_address":{` + addressJSON + `},
		"shipping_address":null,"note_attributes":[{"name":"wrap","value":"yes"}],"discount_codes":["TEN"],"payment_gateway_names":["bogus"],
		"tax_lines":[{"title":"VAT","rate":0.06,"price":"1.10"}],"total_shipping_price_set":` + inEurosJSON + `,
		"line_items":[{` + lineJSON + `,"price":"18.50","total_discount":"0.1"}],
		"shipping_lines":[{"id":41,"title":"Post","code":"std","source":"shopify","price":"6.95"}],
		"fulfillments":[{"id":51,"status":"success",` + noonJSON + `,"tracking_company":"Post","tracking_numbers":["007"],"tracking_urls":["https://example.com/007"]}],
		"refunds":[{"id":61,"created_at":"2026-11-02T12:00:00Z","note":"Chipped","total_refunded":"18.40"}],
		"admin_graphql_api_id":"gid://shopify/Order/9007199254740993"}`,
	"order_line_items": `{` + lineJSON + `,"price":18.5,"total_discount":0.1,"allocated_discount":0.3,"net_sales":36.8,"order_id":9007199254740993,
		"order_name":"#1001","order_created_at":"2026-11-02T12:00:00Z","order_updated_at":"2026-11-02T12:00:00Z","order_processed_at":"2026-11-02T12:00:01Z",
		"order_cancelled":true,"order_test":true,"order_financial_status":"partially_refunded","customer_id":5,"currency":"USD",
		"admin_graphql_api_id":"gid://shopify/LineItem/31"}`,
	"transactions": `{"id":82,"order_id":9007199254740993,"parent_id":81,"kind":"capture","status":"failure","gateway":"bogus","amount":55.25,
		"currency":"EUR","shop_amount":60.1,"created_at":"2026-11-02T12:00:00Z","processed_at":"2026-11-02T12:00:00Z","authorization_expires_at":null,
		"error_code":"card_declined","payment_id":"p1","location_id":71,"test":true,"manual_payment_gateway":false,
		"receipt":{"charge":9100000000000000001},"total_unsettled_set":` + inEurosJSON + `,"admin_graphql_api_id":"gid://shopify/OrderTransaction/82",
		"payment_details":{"payment_method_name":"visa","avs_result_code":"Y","cvv_result_code":"M","credit_card_bin":"424242","credit_card_company":"Visa",
		"credit_card_number":"•••• 4242","credit_card_name":"First Last","credit_card_wallet":"apple_pay","credit_card_expiration_month":4,"credit_card_expiration_year":2030}}`,
	"inventory/inventory_items": `{"id":21,"sku":"0420","cost":7.4,"tracked":true,"requires_shipping":true,"country_code_of_origin":"CA",
		"province_code_of_origin":"QC","harmonized_system_code":"069120",` + noonJSON + `,"admin_graphql_api_id":"gid://shopify/InventoryItem/21",
		"country_harmonized_system_codes":[{"country_code":"DE","harmonized_system_code":"06912002"}]}`,
	"inventory/locations": `{"id":71,"name":"Old depot","address1":"1 Example Street","address2":"Unit 2","city":"Burlington","zip":"05401",
		"province":"Vermont","province_code":"VT","country":"US","country_code":"US","country_name":"United States","phone":"+18025550100",
		"active":false,"legacy":true,` + noonJSON + `,"admin_graphql_api_id":"gid://shopify/Location/71"}`,
	"inventory/inventory_levels": `{"inventory_item_id":21,"location_id":71,"available":-3,"active":false,` + noonJSON + `,
		"admin_graphql_api_id":"gid://shopify/InventoryLevel/71?inventory_item_id=21"}`,
}

func targetNamed(name string) option.Values {
	target, inventory, _ := strings.Cut(name, "/")
	return option.Values{"target": target, "inventory_objects": inventory, "order_status": "any"}
}

func TestEachTargetGivesExactRowsOfItsShape(t *testing.T) {
	for name, want := range rowsOfSampleStore {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, targetNamed(name), sampleStore...)
			lines := s.MustFetch().Lines
			wantRows(t, lines, want)
			if log := strings.Join(s.Logs, "\n"); len(s.Flags) > 0 || strings.Contains(log, "smaller") || strings.Contains(log, "Warning") {
				t.Errorf("a plain run logged %s", log)
			}
			shape := New().Spec().Shape(targetNamed(name))
			var declared []string
			for _, field := range shape.Fields {
				declared = append(declared, field.Name)
			}
			written := slices.Sorted(maps.Keys(lines.Records(t)[0]))
			if !slices.Equal(slices.Sorted(slices.Values(declared)), written) {
				t.Errorf("the shape has %v, the row %v", declared, written)
			}
			for _, needed := range append(shape.Key, shape.TimeField) {
				if !slices.Contains(written, needed) {
					t.Errorf("the row has no %s", needed)
				}
			}
		})
	}
}

func TestProductsStartWithTheDocumentedColumns(t *testing.T) {
	var got []string
	for _, field := range New().Spec().Shape(targetNamed("products")).Fields[:3] {
		got = append(got, field.Name+":"+string(field.Type))
	}
	if want := "id:long | title:string | body_html:string"; strings.Join(got, " | ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAnAmountIsNeverRounded(t *testing.T) {
	order := made("Order", 1, noon).With(object{"totalPriceSet": fake.Money("12345678901234567.89")})
	newShop(t, allOrders, order).wantFault(fault.Invalid, "Order/1", "total_price", "12345678901234567.89")
}

func TestAnOpenOrdersLineWithoutProductOrDiscount(t *testing.T) {
	order := made("Order", 1, noon).With(object{"lineItems": objects{made("LineItem", 2, noon)}})
	lines := newShop(t, targetNamed("order_line_items"), order).MustFetch().Lines
	wantColumn(t, lines, "order_cancelled", false)
	wantColumn(t, lines, "allocated_discount", 0)
	wantColumn(t, lines, "product_id", "")
}

// crowdedStore has more in every nested list than two pages hold.
func crowdedStore() objects {
	const crowd = 310
	codes := make(objects, crowd)
	for i := range codes {
		codes[i] = object{"harmonizedSystemCode": fmt.Sprint(i + 1)}
	}
	many := func(typeName string) objects { return series(typeName, crowd, noon, 0) }
	return objects{
		made("Product", 1, noon).With(object{"variants": many("ProductVariant"), "media": many("MediaImage")}),
		made("Customer", 1, noon).With(object{"addressesV2": many("MailingAddress")}),
		made("Order", 1, noon).With(object{
			"lineItems": many("LineItem"), "shippingLines": many("ShippingLine"), "transactions": many("OrderTransaction"),
			"refunds": objects{made("Refund", 1, noon), made("Refund", 2, noon).With(object{"refundLineItems": many("RefundLineItem")})},
		}),
		made("AbandonedCheckout", 1, noon).With(object{"lineItems": many("AbandonedCheckoutLineItem")}),
		made("InventoryItem", 1, noon).With(object{"countryHarmonizedSystemCodes": codes}),
		made("Location", 1, noon),
	}
}

func TestNestedListsAreWhole(t *testing.T) {
	for _, test := range [][3]string{
		{"products", "variants", "id"}, {"products", "images", "id"}, {"customers", "addresses", "id"},
		{"orders", "line_items", "id"}, {"orders", "shipping_lines", "id"},
		{"inventory/inventory_items", "country_harmonized_system_codes", "harmonized_system_code"},
	} {
		row := newShop(t, targetNamed(test[0]), crowdedStore()...).MustFetch().Lines.Records(t)[0]
		if got := follow(row[test[1]], test[2]); fmt.Sprint(got) != fmt.Sprint(upTo(310)) {
			t.Errorf("%v: got %v", test, got)
		}
	}
	for _, name := range []string{"order_line_items", "transactions", "refund_line_items"} {
		newShop(t, targetNamed(name), crowdedStore()...).wantIDs(upTo(310)...)
	}
}

func TestTooFewTransactionsFailTheRun(t *testing.T) {
	order := made("Order", 1, noon).With(object{"transactions": series("OrderTransaction", 2, noon, 0), "transactionsCount": object{"count": 3}})
	newShop(t, targetNamed("transactions"), order).wantFault(fault.Temporary, "2 of the 3 transactions")
}

func TestARecordDeletedBetweenItsPagesIsLeftOut(t *testing.T) {
	s := newShop(t, allOrders, append(crowdedStore(), made("Order", 2, noon))...)
	s.onSecondPage(func() { s.Delete(fake.ID("Order", 1)) })
	s.wantIDs(2)
	wantLine(t, s.Logs, "Order/1", "deleted")
}

func TestARefundWithoutATimeOfCreationGoesByItsProcessing(t *testing.T) {
	refund := object{"id": fake.ID("Refund", 2), "processedAt": noon, "refundLineItems": objects{made("RefundLineItem", 3, noon)}}
	for name, column := range map[string]string{"refunds": "created_at", "refund_line_items": "refund_created_at"} {
		s := newShop(t, targetNamed(name), made("Order", 1, noon).With(object{"refunds": objects{refund}}))
		wantColumn(t, s.MustFetch().Lines, column, "2026-11-02T12:00:00Z")
	}
}

func TestLongListsAreWholeWhateverBecomesOfTheSearchByIDs(t *testing.T) {
	for name, spoil := range map[string]func(shop){
		"honoured": func(shop) {},
		"ignored":  func(s shop) { s.Configure(func(c *fake.Settings) { c.IgnoresIDs = true }) },
		"refused": func(s shop) {
			s.Inject(conformance.Between(3, 3, conformance.Answer(http.StatusOK, `{"errors":[{"message":"Too long"}]}`)))
		},
		"empty": func(s shop) {
			s.Inject(conformance.Between(3, 4, conformance.Answer(http.StatusOK, `{"data":{"orders":{"nodes":[],"pageInfo":{"hasNextPage":false}}}}`)))
		},
	} {
		s := newShop(t, targetNamed("order_line_items"))
		lines := series("LineItem", 30, noon, 0)
		for i, order := range series("Order", 10, noon, 0) {
			s.Add(order.With(object{"lineItems": lines[3*i : 3*i+3]}))
		}
		spoil(s)
		s.wantIDs(upTo(30)...)
		if oneByOne := len(s.Requests()) > 10; oneByOne == (name == "honoured") {
			t.Errorf("%s: got %d requests", name, len(s.Requests()))
		}
	}
}
