package fake

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"
)

const (
	demoCustomers = 900
	taxPercent    = 6
	shippingCents = 695
)

// sale is a generated order, with what its customer's record needs.
type sale struct {
	order    Record
	customer int
	// spent is in cents, less any refund.
	spent int
}

func email(customer int) string { return fmt.Sprintf("customer%03d@example.com", customer+1) }

func customerID(customer int) string { return ID("Customer", int64(7_200_000_001+customer)) }

func cents(n int) Record { return Money(dollars(n)) }

// newSale returns an order as it stands now: shipped or refunded, if it is old enough.
func newSale(random *rand.Rand, at, now time.Time) sale {
	ticks := at.Unix() / int64(tick.Seconds())
	number, customer := 5_500_000_000+ticks, random.IntN(demoCustomers)
	discountPercent, codes := 0, []string{}
	if random.IntN(6) == 0 {
		discountPercent, codes = 10, []string{"WELCOME10"}
	}
	settled := at.Add(2 * day)
	isSettled := settled.Before(now)
	isCancelled := random.IntN(25) == 0 && isSettled

	var lines []Record
	var subtotal, discounts, grams int
	for i, w := range random.Perm(len(wares))[:1+random.IntN(3)] {
		g, quantity := random.IntN(len(glazes)), 1+random.IntN(3)
		discount := wares[w].cents * quantity * discountPercent / 100
		net := wares[w].cents*quantity - discount
		line := newLine(number*10+int64(i), w, g, quantity, discount)
		if !isCancelled {
			line["currentQuantity"], line["priceAfterAllDiscountsBeforeTaxesSet"] = quantity, cents(net)
		}
		lines, subtotal, discounts, grams = append(lines, line), subtotal+net, discounts+discount, grams+wares[w].grams*quantity
	}
	tax := subtotal * taxPercent / 100
	total := subtotal + tax + shippingCents
	payment := Record{
		"id": ID("OrderTransaction", number*10), "kind": "SALE", "status": "SUCCESS", "gateway": "shopify_payments",
		"amountSet": cents(total), "createdAt": at, "processedAt": at,
	}
	order := Record{
		"id": ID("Order", number), "name": fmt.Sprint("#", ticks%10_000_000), "number": ticks % 10_000_000, "createdAt": at, "processedAt": at,
		"customer": Record{"id": customerID(customer)}, "email": email(customer), "customerLocale": "en-US", "confirmed": true, "sourceName": "web",
		"billingAddress": address(customer), "shippingAddress": address(customer), "statusPageUrl": fmt.Sprint("https://shop.example.com/orders/", number),
		"lineItems": lines, "discountCodes": codes, "totalWeight": strconv.Itoa(grams), "paymentGatewayNames": []string{"shopify_payments"},
		"shippingLines":    []Record{{"id": ID("ShippingLine", number), "title": "Standard", "originalPriceSet": cents(shippingCents)}},
		"taxLines":         []Record{{"title": "Sales Tax", "rate": taxPercent / 100.0, "priceSet": cents(tax)}},
		"subtotalPriceSet": cents(subtotal), "totalDiscountsSet": cents(discounts), "totalTaxSet": cents(tax),
		"totalShippingPriceSet": cents(shippingCents), "totalPriceSet": cents(total),
		"displayFinancialStatus": "PAID", "displayFulfillmentStatus": "UNFULFILLED", "transactions": []Record{payment},
	}
	if isCancelled {
		return sale{order.With(cancellation(number, payment, settled)), customer, 0}
	}
	if isSettled {
		order = order.With(shipment(number, settled))
	}
	return sale{order.With(Record{
		"currentSubtotalPriceSet": cents(subtotal), "currentTotalDiscountsSet": cents(discounts),
		"currentTotalTaxSet": cents(tax), "currentTotalPriceSet": cents(total),
	}), customer, total}
}

func newLine(number int64, w, g, quantity, discount int) Record {
	line := Record{
		"id": ID("LineItem", number), "title": wares[w].title, "variantTitle": glazes[g], "name": wares[w].title + " - " + glazes[g],
		"product": Record{"id": productID(w)}, "variant": Record{"id": ID("ProductVariant", variantNumber(w, g))},
		"sku": sku(w, g), "vendor": demoVendor, "quantity": quantity, "originalUnitPriceSet": cents(wares[w].cents),
		"taxable": true, "requiresShipping": true,
	}
	if discount > 0 {
		line["discountAllocations"] = []Record{{"allocatedAmountSet": cents(discount)}}
	}
	return line
}

func shipment(number int64, at time.Time) Record {
	return Record{
		"updatedAt": at, "closedAt": at, "displayFulfillmentStatus": "FULFILLED",
		"fulfillments": []Record{{
			"id": ID("Fulfillment", number), "status": "SUCCESS", "createdAt": at, "updatedAt": at,
			"trackingInfo": []Record{{"company": "Example Post", "number": fmt.Sprint("EP", number), "url": fmt.Sprint("https://track.example.com/EP", number)}},
		}},
	}
}

func cancellation(number int64, payment Record, at time.Time) Record {
	refund := payment.With(Record{
		"id": ID("OrderTransaction", number*10+1), "kind": "REFUND", "parentTransaction": payment, "createdAt": at, "processedAt": at,
	})
	return Record{
		"updatedAt": at, "closedAt": at, "cancelledAt": at, "cancelReason": "CUSTOMER", "displayFinancialStatus": "REFUNDED",
		"refunds":      []Record{{"id": ID("Refund", number), "createdAt": at, "totalRefundedSet": payment["amountSet"]}},
		"transactions": []Record{payment, refund},
	}
}

// account is what a customer has bought so far.
type account struct {
	since         time.Time
	orders, spent int
}

// sell stores an order and brings its customer up to date.
func (d *demo) sell(s sale) {
	at, bought := s.order.time("createdAt"), &d.accounts[s.customer]
	if bought.orders == 0 {
		bought.since = at
	}
	bought.orders, bought.spent = bought.orders+1, bought.spent+s.spent
	home := address(s.customer).With(Record{"id": ID("MailingAddress", int64(9_300_001+s.customer)) + "?model_name=CustomerAddress"})
	d.store.Add(s.order, Record{
		"id": customerID(s.customer), "createdAt": bought.since, "updatedAt": at, "state": "ENABLED", "verifiedEmail": true,
		"defaultEmailAddress": Record{"emailAddress": email(s.customer), "marketingState": []string{"SUBSCRIBED", "NOT_SUBSCRIBED"}[s.customer%2]},
		"numberOfOrders":      strconv.Itoa(bought.orders), "amountSpent": Record{"amount": dollars(bought.spent)}, "lastOrder": s.order,
		"defaultAddress": home, "addressesV2": []Record{home},
		"metafields": textMetafield(int64(1001+s.customer), "favourite_glaze", glazes[s.customer%len(glazes)], bought.since),
	})
}
