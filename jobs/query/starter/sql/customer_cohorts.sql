-- Customers by the month of their first order in this table, and how many ordered again.
-- It leaves out test and cancelled orders, and those without a customer.
WITH buyers AS (
  SELECT date_format(min(order_created_at), '%Y-%m') AS cohort, count(DISTINCT order_id) AS orders
  FROM {shopify.order_line_items}
  WHERE NOT order_test AND NOT order_cancelled AND customer_id IS NOT NULL
  GROUP BY customer_id
)
SELECT cohort,
  count(*) AS customers,
  count_if(orders > 1) AS repeat_customers,
  round(100e0 * count_if(orders > 1) / count(*), 1) AS repeat_percent
FROM buyers
GROUP BY cohort
