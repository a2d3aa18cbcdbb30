-- Goods after discounts, less those refunded, each in the month in which it happened.
-- It leaves out shipping, tax that is added to prices, gift cards, test and cancelled
-- orders, and refunds that name no item.
WITH sold AS (
  SELECT id, order_id, order_created_at, price * quantity - coalesce(allocated_discount, 0) AS amount
  FROM {shopify.order_line_items}
  WHERE NOT order_test AND NOT order_cancelled AND NOT gift_card
), movements AS (
  SELECT date_format(order_created_at, '%Y-%m') AS month, order_id, amount AS sales, 0 AS refunds
  FROM sold
  UNION ALL
  SELECT date_format(r.refund_created_at, '%Y-%m'), NULL, 0, r.subtotal
  FROM {shopify.refund_line_items} r
  JOIN sold ON sold.id = r.line_item_id
)
SELECT month,
  round(sum(sales) - sum(refunds), 2) AS net_revenue,
  round(sum(sales), 2) AS sales,
  round(sum(refunds), 2) AS refunds,
  count(DISTINCT order_id) AS orders
FROM movements
GROUP BY month
