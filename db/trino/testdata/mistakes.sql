-- Queries that Trino refuses. Each comment is a part of Sluice's message.
SELECT sum(amount) FROM orders -- TRY_CAST(x AS double)
SELECT avg(status) FROM orders -- avg does not take (varchar)
SELECT amount * 2 FROM orders -- cast the text
SELECT status + '!' FROM orders -- join text with ||
SELECT 'no. ' || id FROM orders -- CAST(x AS varchar)
SELECT sum(paid) FROM orders -- count_if
SELECT * FROM orders WHERE paid = 'true' -- true or false
SELECT * FROM orders WHERE paid = 1 -- true or false
SELECT * FROM orders WHERE id = '1' -- cannot compare bigint with varchar
SELECT * FROM orders WHERE amount > 100 -- TRY_CAST
SELECT * FROM orders WHERE qty -- must be a boolean
SELECT * FROM orders WHERE status = "paid in full" -- text needs single ones
SELECT * FROM orders WHERE day > 2026-01-01 -- DATE '2026-03-04'
SELECT * FROM orders WHERE day > current_date - 7 -- INTERVAL '7' DAY
SELECT * FROM orders WHERE day = '21/09/2026' -- is not one such as
SELECT * FROM orders WHERE time > DATE '2026-01-01' -- from_unixtime(time)
SELECT * FROM orders WHERE created_at LIKE '2026%' -- CAST(x AS varchar)
SELECT date(time) FROM orders -- from_unixtime(time)
SELECT date_trunc('day', time) FROM orders -- from_unixtime(time)
SELECT year(amount) FROM orders -- text must first be cast
SELECT CAST(time AS date) FROM orders -- from_unixtime(x)
SELECT date_trunc('days', day) FROM orders -- is not a unit
SELECT date_add('hour', 1, day) FROM orders -- a date has no hour
SELECT day + INTERVAL '1' HOUR FROM orders -- cast it to timestamp
SELECT day + INTERVAL '1 day' FROM orders -- INTERVAL '7' DAY
SELECT DATE '2026-02-30' -- is not a date
SELECT created_at AT TIME ZONE 'Asia/Tokio' FROM orders -- did you mean "Asia/Tokyo"
SELECT date_parse(amount, '%Y-%m-%d') FROM orders -- does not fit the pattern
SELECT datediff(day, day) FROM orders -- date_diff('day', from, to)
SELECT nvl(qty, 0) FROM orders -- coalesce
SELECT lenght(status) FROM orders -- did you mean "length"
SELECT md5(status) FROM orders -- to_utf8
SELECT round(price, qty) FROM orders -- write round(
SELECT CAST(amount AS double) FROM orders -- cannot cast '$1,204.50' to double
SELECT CAST(qty AS integer) FROM orders -- cannot cast 4000000000
SELECT CAST(price AS decimal(4, 2)) FROM orders -- cannot cast 1204.5
SELECT id::varchar FROM orders -- CAST(x AS type)
SELECT 10 / qty FROM orders -- division by zero
SELECT id % qty FROM orders -- division by zero
SELECT 1.0 / qty FROM orders -- division by zero
SELECT qty * qty FROM orders -- bigint overflow
SELECT qty * qty - qty * qty FROM orders -- bigint overflow
SELECT 100000 * 100000 -- integer overflow
SELECT sum(9223372036854775807 - id) FROM orders -- overflow
SELECT status, count(*) FROM orders -- status is neither in GROUP BY
SELECT status, qty FROM orders GROUP BY status -- qty is neither in GROUP BY
SELECT status FROM orders GROUP BY status ORDER BY id -- id is neither in GROUP BY
SELECT * FROM orders GROUP BY id -- neither in GROUP BY
SELECT (SELECT name FROM customers c WHERE c.id = o.id) FROM orders o GROUP BY status -- neither in GROUP BY
SELECT count(*) FROM orders GROUP BY 1 -- GROUP BY cannot use an aggregate
SELECT id FROM orders ORDER BY 2 -- is not in the select list
SELECT id FROM orders WHERE count(*) > 1 -- HAVING
SELECT max(count(*)) FROM orders -- an aggregate cannot hold an aggregate
SELECT id FROM orders WHERE row_number() OVER () = 1 -- cannot hold a window function
SELECT row_number() FROM orders -- needs OVER
SELECT lag(id) OVER () FROM orders -- needs ORDER BY
SELECT qty * 2 AS twice FROM orders WHERE twice > 1 -- repeat its expression
SELECT DISTINCT status FROM orders ORDER BY id -- SELECT DISTINCT
SELECT (SELECT id FROM orders) -- more than one row
SELECT (SELECT price FROM orders WHERE customer_id = c.id) FROM customers c -- more than one row
SELECT * FROM orders WHERE id IN (SELECT id, qty FROM orders) -- has 2 columns
SELECT * FROM orders WHERE status IN (SELECT id FROM orders) -- cannot compare
SELECT id FROM orders JOIN customers ON customer_id = customers.id -- ambiguous
SELECT orders.id FROM orders o -- alias
SELECT * FROM orders JOIN customers -- ON or USING
SELECT stauts FROM orders -- did you mean "status"
SELECT * FROM order_s -- did you mean "orders"
SELECT id FROM orders UNION SELECT id, name FROM customers -- has 1 columns
SELECT id FROM orders UNION SELECT name FROM customers -- cast one of them
SELECT CASE WHEN paid THEN 1 ELSE 'no' END FROM orders -- must be of one type
SELECT coalesce(qty, 'none') FROM orders -- must be of one type
SELECT tags[1] FROM orders -- has no item 1
SELECT tags[0] FROM orders WHERE id = 1 -- count from 1
SELECT props['color'] FROM orders -- element_at
SELECT json_parse(status) FROM orders -- is not JSON
SELECT json_extract_scalar(doc, 'a') FROM orders -- is not a path
SELECT * FROM orders CROSS JOIN UNNEST(status) -- UNNEST takes an array
SELECT regexp_like(status, '(') FROM orders -- regular expression
SELECT id, FROM orders -- remove the comma
SELECT TOP 5 * FROM orders -- LIMIT 5
SELECT * FROM orders LIMIT 1, 2 -- OFFSET
SELECT 'open FROM orders -- never closed
SELECT count(DISTINCT id, qty) FROM orders -- count does not take
SELECT amount[1] FROM orders -- json_parse(x)
SELECT CAST(json_extract(doc, '$.z') AS varchar) FROM orders -- json_format
SELECT (WITH c AS (SELECT name FROM customers WHERE id = o.id) SELECT max(name) FROM c) FROM orders o GROUP BY status -- neither in GROUP BY
