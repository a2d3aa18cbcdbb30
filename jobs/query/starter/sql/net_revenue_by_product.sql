-- Each product's goods after discounts, less those refunded, under its newest title.
-- It leaves out shipping, tax that is added to prices, gift cards, test and cancelled
-- orders, and refunds that name no item. Deleted products are told apart by title.
WITH refunded AS (
  SELECT line_item_id, sum(quantity) AS units, sum(subtotal) AS amount
  FROM {shopify.refund_line_items}
  GROUP BY line_item_id
)
SELECT max_by(l.title, l.order_created_at) AS product,
  round(sum(l.price * l.quantity - coalesce(l.allocated_discount, 0) - coalesce(r.amount, 0)), 2) AS net_revenue,
  round(sum(coalesce(r.amount, 0)), 2) AS refunds,
  sum(l.quantity) AS units_sold,
  sum(coalesce(r.units, 0)) AS units_refunded,
  l.product_id
FROM {shopify.order_line_items} l
LEFT JOIN refunded r ON r.line_item_id = l.id
WHERE NOT l.order_test AND NOT l.order_cancelled AND NOT l.gift_card
GROUP BY l.product_id, CASE WHEN l.product_id IS NULL THEN l.title END
