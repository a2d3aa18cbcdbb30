package fake

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"sluice/connectors/demo"
)

const demoVendor = "Fern & Kiln"

// ware is a product of the demo, made in each of the glazes.
type ware struct {
	title, kind  string
	cents, grams int
}

var (
	wares = []ware{
		{"Everyday Mug", "Drinkware", 2400, 380}, {"Espresso Cup", "Drinkware", 1650, 150}, {"Tumbler", "Drinkware", 1900, 260},
		{"Dinner Plate", "Tableware", 3400, 720}, {"Side Plate", "Tableware", 2200, 410}, {"Ramen Bowl", "Tableware", 3850, 640},
		{"Serving Platter", "Tableware", 7800, 1500}, {"Teapot", "Kitchen", 8900, 950}, {"Butter Dish", "Kitchen", 4200, 560},
		{"Bud Vase", "Home", 2995, 300}, {"Hanging Planter", "Home", 5400, 880}, {"Candle Holder", "Home", 1800, 220},
	}
	places = []string{"Studio", "Warehouse"}
)

func dice(seed int64) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func dollars(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

func productID(ware int) string { return ID("Product", int64(8_100_000_001+ware)) }

// variantNumber ends the ids of a variant and of its inventory item.
func variantNumber(ware, glaze int) int64 { return int64(45_000_000_001 + ware*10 + glaze) }

func sku(ware, glaze int) string {
	return fmt.Sprintf("FK-%03d-%s", ware+1, strings.ToUpper(demo.Glazes[glaze]))
}

func address(person demo.Person) Record {
	town := person.Town()
	return Record{
		"address1": fmt.Sprintf("%d Example Street", person%900+1), "city": town.City, "zip": town.Zip,
		"province": town.State, "provinceCode": town.StateCode, "country": "United States", "countryCodeV2": "US", "countryCode": "US",
	}
}

func textMetafield(number int64, key, value string, at time.Time) []Record {
	return []Record{{
		"id": ID("Metafield", number), "namespace": "custom", "key": key, "value": value, "type": "single_line_text_field",
		"createdAt": at, "updatedAt": at,
	}}
}

// stock adds the catalog and where it is kept.
func (d *demoShop) stock(opened time.Time) {
	d.store.Edit(ShopID, Record{"createdAt": opened, "metafields": textMetafield(1, "tagline", "Stoneware for every day", d.started.Add(-day).Truncate(day))})
	for i, name := range places {
		d.store.Add(Record{"id": ID("Location", int64(71+i)), "name": name, "isActive": true, "address": address(demo.Person(2 + i)), "createdAt": opened})
	}
	for w, ware := range wares {
		handle := strings.ToLower(strings.ReplaceAll(ware.title, " ", "-"))
		times := Record{"createdAt": opened, "updatedAt": d.started.Truncate(day).AddDate(0, 0, -2*w)}
		image := times.With(Record{
			"id": ID("MediaImage", int64(33_000_001+w)), "alt": ware.title,
			"image": Record{"url": "https://cdn.example.com/" + handle + ".jpg", "width": 1600, "height": 1600},
		})
		var variants []Record
		for g := range demo.Glazes {
			variants = append(variants, d.stockVariant(w, g, times))
		}
		d.store.Add(times.With(Record{
			"id": productID(w), "title": ware.title, "handle": handle, "vendor": demoVendor, "productType": ware.kind, "status": "ACTIVE",
			"descriptionHtml": "<p>A wheel-thrown stoneware " + strings.ToLower(ware.title) + ".</p>", "publishedAt": opened,
			"tags":     []string{"stoneware", strings.ToLower(ware.kind)},
			"options":  []Record{{"id": ID("ProductOption", int64(9001+w)), "name": "Glaze", "position": 1, "values": demo.Glazes}},
			"variants": variants, "media": []Record{image}, "featuredMedia": image,
			"metafields": textMetafield(int64(101+w), "care", "Dishwasher safe", times.time("updatedAt")),
		}))
	}
}

func (d *demoShop) stockVariant(w, g int, times Record) Record {
	number, ware := variantNumber(w, g), wares[w]
	item := times.With(Record{
		"id": ID("InventoryItem", number), "sku": sku(w, g), "tracked": true, "requiresShipping": true, "countryCodeOfOrigin": "US",
		"unitCost":    Record{"amount": dollars(ware.cents * 2 / 5)},
		"measurement": Record{"weight": Record{"value": ware.grams, "unit": "GRAMS"}},
	})
	d.store.Add(item)
	random, total := dice(number), 0
	for i := range places {
		// A few items are sold out.
		available := max(0, random.IntN(70)-10)
		total += available
		d.store.Add(times.With(Record{
			"id": fmt.Sprintf("%s?inventory_item_id=%d", ID("InventoryLevel", int64(71+i)), number), "item": item, "isActive": true,
			"location": Record{"id": ID("Location", int64(71+i))}, "quantities": []Record{{"name": "available", "quantity": available}},
		}))
	}
	return times.With(Record{
		"id": ID("ProductVariant", number), "product": Record{"id": productID(w), "title": ware.title}, "title": demo.Glazes[g], "sku": sku(w, g),
		"price": dollars(ware.cents), "position": g + 1, "taxable": true, "inventoryPolicy": "DENY", "inventoryQuantity": total,
		"selectedOptions": []Record{{"value": demo.Glazes[g]}}, "inventoryItem": item,
	})
}
