-- The units of each tracked variant that are available to sell, over all locations.
WITH stock AS (
  SELECT inventory_item_id, sum(available) AS units, count_if(available > 0) AS locations
  FROM {shopify.inventory_levels}
  GROUP BY inventory_item_id
)
SELECT v.product_title AS product, v.title AS variant, v.sku,
  coalesce(s.units, 0) AS available,
  coalesce(s.locations, 0) AS locations_with_stock,
  round(coalesce(s.units, 0) * i.cost, 2) AS value_at_cost
FROM {shopify.product_variants} v
JOIN {shopify.inventory_items} i ON i.id = v.inventory_item_id
LEFT JOIN stock s ON s.inventory_item_id = v.inventory_item_id
WHERE i.tracked
