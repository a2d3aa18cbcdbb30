-- Each order placed within three days after its buyer clicked a message, once, with the
-- last such click. People are matched by email. It leaves out test and cancelled orders.
WITH clicks AS (
  -- DISTINCT has the clicks gathered once, and not again for each order.
  SELECT DISTINCT lower(p.email_address) AS email, e.event_date AS clicked_at, e.orchestration_id
  FROM {batch.events} e
  JOIN {batch.profiles} p ON p.profile_id = e.profile_id
  WHERE e.event_type LIKE '%click'
)
SELECT o.id AS order_id, o.name AS order_name, o.created_at AS ordered_at,
  max(c.clicked_at) AS clicked_at,
  regexp_replace(max_by(c.orchestration_id, c.clicked_at), '^orchestration_', '') AS campaign,
  o.current_subtotal_price AS net_revenue
FROM {shopify.orders} o
JOIN clicks c ON c.email = lower(o.email)
WHERE NOT o.test AND o.cancelled_at IS NULL
  AND o.created_at BETWEEN c.clicked_at AND c.clicked_at + INTERVAL '72' HOUR
GROUP BY o.id, o.name, o.created_at, o.current_subtotal_price
