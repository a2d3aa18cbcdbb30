package fake

import (
	"fmt"
	"maps"
	"strconv"
	"time"

	"sluice/connectors/demo"
)

func cents(n int) Record { return Money(dollars(n)) }

func customerID(person demo.Person) string { return ID("Customer", person.ID()) }

func (s *sale) name() string { return fmt.Sprint("#", s.number%10_000_000) }

// order returns the order as it stands at a time.
func (s *sale) order(now time.Time) Record {
	ordered, current := s.ordered(), s.sum(func(i int) int { return s.kept(i, now) })
	var lines []Record
	var grams int
	for i, l := range s.lines {
		lines = append(lines, s.lineItem(i, now))
		grams += wares[l.ware].grams * l.quantity
	}
	order := Record{
		"id": ID("Order", s.number), "name": s.name(), "number": s.number % 10_000_000, "test": s.test, "confirmed": true, "sourceName": "web",
		"createdAt": s.At, "processedAt": s.At, "updatedAt": s.lastChange(now),
		"customer": Record{"id": customerID(s.By)}, "email": s.By.Email(), "customerLocale": "en-US", "customerAcceptsMarketing": s.By.Subscribed(),
		"billingAddress": address(s.By), "shippingAddress": address(s.By), "statusPageUrl": fmt.Sprint("https://shop.example.com/orders/", s.number),
		"lineItems": lines, "totalWeight": strconv.Itoa(grams), "paymentGatewayNames": []string{"shopify_payments"},
		"shippingLines":    []Record{{"id": ID("ShippingLine", s.number), "title": "Standard", "originalPriceSet": cents(shippingCents)}},
		"taxLines":         salesTax(ordered.tax),
		"subtotalPriceSet": cents(ordered.subtotal), "totalDiscountsSet": cents(ordered.discounts), "totalTaxSet": cents(ordered.tax),
		"totalShippingPriceSet": cents(shippingCents), "totalPriceSet": cents(s.paid()),
		"currentSubtotalPriceSet": cents(current.subtotal), "currentTotalDiscountsSet": cents(current.discounts),
		"currentTotalTaxSet": cents(current.tax), "currentTotalPriceSet": cents(s.paid() - s.paidBack(now)),
		"displayFinancialStatus": "PAID", "displayFulfillmentStatus": "UNFULFILLED", "transactions": []Record{s.payment()},
	}
	if s.code != "" {
		order["discountCodes"] = []string{s.code}
	}
	if s.Campaign != "" {
		order["customerJourneySummary"] = Record{"lastVisit": Record{"landingPage": "https://shop.example.com/?utm_campaign=" + s.Campaign}}
	}
	if !s.shipped.IsZero() && !s.shipped.After(now) {
		maps.Copy(order, s.shipment())
	}
	if s.refunded(now) {
		maps.Copy(order, s.repayment(now))
	}
	return order
}

func salesTax(amount int) []Record {
	return []Record{{"title": "Sales Tax", "rate": taxPercent / 100.0, "priceSet": cents(amount)}}
}

// variant has what a line of an order and a line of a checkout share.
func (l line) variant(id string) Record {
	title, glaze := wares[l.ware].title, demo.Glazes[l.glaze]
	return Record{
		"id": id, "title": title, "variantTitle": glaze, "name": title + " - " + glaze, "sku": sku(l.ware, l.glaze),
		"product": Record{"id": productID(l.ware)}, "variant": Record{"id": ID("ProductVariant", variantNumber(l.ware, l.glaze))},
		"quantity": l.quantity, "originalUnitPriceSet": cents(l.price),
	}
}

func (s *sale) lineItem(i int, now time.Time) Record {
	l, kept := s.lines[i], s.kept(i, now)
	item := l.variant(ID("LineItem", s.number*10+int64(i))).With(Record{
		"vendor": demoVendor, "taxable": true, "requiresShipping": true, "taxLines": salesTax(l.tax(l.quantity)),
		"currentQuantity": kept, "priceAfterAllDiscountsBeforeTaxesSet": cents(l.net(kept)),
	})
	if l.discount > 0 {
		item["discountAllocations"] = []Record{{"allocatedAmountSet": cents(l.discount * l.quantity)}}
	}
	return item
}

func (s *sale) payment() Record {
	return Record{
		"id": ID("OrderTransaction", s.number*10), "kind": "SALE", "status": "SUCCESS", "gateway": "shopify_payments", "test": s.test,
		"amountSet": cents(s.paid()), "createdAt": s.At, "processedAt": s.At, "paymentId": s.name() + ".1",
	}
}

// shipment returns what shipping changes in the order.
func (s *sale) shipment() Record {
	units := 0
	for _, l := range s.lines {
		units += l.quantity
	}
	tracking := fmt.Sprint("EP", s.number)
	return Record{
		"closedAt": s.shipped, "displayFulfillmentStatus": "FULFILLED",
		"fulfillments": []Record{{
			"id": ID("Fulfillment", s.number), "name": s.name() + "-F1", "status": "SUCCESS", "displayStatus": "FULFILLED",
			"createdAt": s.shipped, "updatedAt": s.shipped, "totalQuantity": units, "requiresShipping": true,
			"trackingInfo": []Record{{"company": "Example Post", "number": tracking, "url": "https://track.example.com/" + tracking}},
		}},
	}
}

// repayment returns what the refund changes in the order.
func (s *sale) repayment(now time.Time) Record {
	at, amount := s.refund.at, cents(s.paidBack(now))
	var lines []Record
	for i, units := range s.refund.units {
		if units > 0 {
			lines = append(lines, Record{
				"id": ID("RefundLineItem", s.number*10+int64(i)), "lineItem": s.lineItem(i, now), "quantity": units,
				"restockType": s.refund.restock, "restocked": true,
				"subtotalSet": cents(s.lines[i].net(units)), "totalTaxSet": cents(s.lines[i].tax(units)),
			})
		}
	}
	changes := Record{
		"displayFinancialStatus": "PARTIALLY_REFUNDED",
		"refunds": []Record{{
			"id": ID("Refund", s.number), "createdAt": at, "updatedAt": at, "processedAt": at, "note": s.refund.note,
			"totalRefundedSet": amount, "refundLineItems": lines,
		}},
		"transactions": []Record{s.payment(), s.payment().With(Record{
			"id": ID("OrderTransaction", s.number*10+1), "kind": "REFUND", "parentTransaction": s.payment(),
			"amountSet": amount, "createdAt": at, "processedAt": at, "paymentId": s.name() + ".2",
		})},
	}
	if s.shipped.IsZero() {
		maps.Copy(changes, Record{"closedAt": at, "cancelledAt": at, "cancelReason": "CUSTOMER", "displayFinancialStatus": "REFUNDED"})
	}
	return changes
}

// abandonedBefore returns, for about every third purchase, the checkout that
// another visitor gave up a minute earlier.
func abandonedBefore(purchase demo.Purchase) Record {
	at := purchase.At.Add(-time.Minute)
	random := dice(at.Unix())
	if random.IntN(3) > 0 {
		return nil
	}
	number, visitor := 3_300_000_000+tickNumber(at), demo.Visitor(at)
	basket := sale{lines: newLines(random, 0)}
	var lines []Record
	for i, l := range basket.lines {
		lines = append(lines, l.variant(ID("AbandonedCheckoutLineItem", number*10+int64(i))))
	}
	return Record{
		"id": ID("AbandonedCheckout", number), "name": fmt.Sprint("#", number), "createdAt": at, "lineItems": lines,
		"abandonedCheckoutUrl": fmt.Sprint("https://shop.example.com/checkouts/", number), "shippingAddress": address(visitor),
		"subtotalPriceSet": cents(basket.ordered().subtotal), "totalTaxSet": cents(basket.ordered().tax), "totalPriceSet": cents(basket.paid()),
	}
}

// customer returns the record of someone who has bought, as it stands at a time.
func (d *demoShop) customer(person demo.Person, now time.Time) Record {
	bought := d.bought[person]
	first, last := bought[0], bought[len(bought)-1]
	spent, updated := 0, last.At
	for _, sold := range bought {
		spent += sold.paid() - sold.paidBack(now)
		if sold.refunded(now) && sold.refund.at.After(updated) {
			updated = sold.refund.at
		}
	}
	marketing := "NOT_SUBSCRIBED"
	if person.Subscribed() {
		marketing = "SUBSCRIBED"
	}
	home := address(person).With(Record{"id": ID("MailingAddress", int64(9_300_001+person)) + "?model_name=CustomerAddress"})
	return Record{
		"id": customerID(person), "createdAt": first.At, "updatedAt": updated, "state": "ENABLED", "verifiedEmail": true,
		"defaultEmailAddress": Record{"emailAddress": person.Email(), "marketingState": marketing},
		"numberOfOrders":      strconv.Itoa(len(bought)), "amountSpent": Record{"amount": dollars(spent)},
		"lastOrder":      Record{"id": ID("Order", last.number), "name": last.name()},
		"defaultAddress": home, "addressesV2": []Record{home},
		"metafields": textMetafield(int64(1001+person), "favourite_glaze", person.FavouriteGlaze(), first.At),
	}
}
