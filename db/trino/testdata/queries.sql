-- One query to a line, over the tables of judge_test.go. answers.jsonl has what Trino answered.

-- Selecting, filtering and sorting
SELECT * FROM customers ORDER BY id
SELECT id, status, qty, price, paid, day, created_at, tags, props FROM orders ORDER BY id
SELECT id, seen_at FROM events ORDER BY seen_at, id
SELECT id FROM orders ORDER BY price DESC, id
SELECT id, qty FROM orders ORDER BY qty NULLS FIRST, id DESC OFFSET 1 ROWS FETCH NEXT 4 ROWS ONLY
SELECT qty FROM orders WHERE qty > 0 ORDER BY qty FETCH FIRST 2 ROWS WITH TIES
SELECT id, -qty AS qty FROM orders ORDER BY qty + 1, 1 LIMIT 5
SELECT DISTINCT lower(status) AS s FROM orders ORDER BY s DESC
SELECT o.* FROM (SELECT id, qty * price AS total FROM orders) o WHERE o.total > 1
SELECT id FROM orders WHERE status LIKE 'p%' AND status NOT LIKE '%\_\%' ESCAPE '\' OR status LIKE '_a,%'
SELECT id FROM orders WHERE qty <> 0 AND 12 / qty > 1
SELECT id, qty <> 0 AND 12 / qty > 1, qty = 0 OR 12 % qty = 0, CASE WHEN qty <> 0 THEN 12 / qty END FROM orders ORDER BY id
SELECT id FROM orders WHERE qty NOT IN (3, NULL) OR qty BETWEEN 0.5 AND 1.5 OR price IN (0.5, 100)
SELECT id FROM orders WHERE (customer_id, qty) IN ((10, 3), (20, -7)) AND NOT paid IS NULL
SELECT id, paid IS DISTINCT FROM true, status IS NOT DISTINCT FROM NULL, nullif(qty, 3), coalesce(price, qty, 0), if(paid, 'y', 'n'), greatest(qty, 2, price), least(day, DATE '2026-06-01') FROM orders ORDER BY id
SELECT id, CASE status WHEN 'paid' THEN 1 WHEN 'refunded' THEN 2.5 END, CASE WHEN price > 50 THEN 'big' WHEN price > 0 THEN 'small' ELSE 'other' END FROM orders ORDER BY id
SELECT count(*) FROM (SELECT random() AS r FROM orders, customers) WHERE r <> r OR r < 0 OR r >= 1
SELECT count(*) FROM orders TABLESAMPLE BERNOULLI (100)
VALUES (1, 'a', NULL), (2.5, NULL, DATE '2026-01-01')
SELECT "Id", "select" FROM (SELECT id, name AS "select" FROM customers) AS "T" ORDER BY "t".ID

-- Numbers
SELECT id, qty / 2, qty % 5, -qty, qty * 2 + 1, qty / 2E0, price / 4, price % 3, abs(qty), sign(price), qty - price FROM orders ORDER BY id
SELECT id, round(price), round(price, 2), round(price, -1), round(qty, -1), floor(price), ceil(price), truncate(price), mod(qty, 4), power(qty, 2), sqrt(abs(price)), ln(abs(price)), log10(abs(price)), log(2, abs(price)), exp(price / 1000) FROM orders ORDER BY id
SELECT 0.1 + 0.2 = 0.3, 0.06 + 0.01, 1.10 * 3, 7 / 2, -7 / 2, 7.0 / 2, round(2.5), round(1.005, 2), round(1.005E0, 2), CAST(1.10 * 3 AS varchar), 1 / 0E0, 9223372036854775807, -9223372036854775808, 1_000
SELECT id, CAST(price AS bigint), CAST(price AS varchar), CAST(price AS decimal(10, 2)), CAST(CAST(price AS decimal(10, 2)) AS varchar), CAST(qty AS varchar), CAST(qty AS boolean), CAST(paid AS integer), CAST(paid AS varchar), CAST(status AS varchar(3)) FROM orders ORDER BY id
SELECT id, TRY_CAST(amount AS double), TRY_CAST(amount AS bigint), TRY_CAST(amount AS date), TRY_CAST(qty AS integer), TRY_CAST(amount AS decimal(6, 1)), try(10 / qty), try(qty * qty), TRY_CAST(regexp_replace(amount, '[$,]') AS double) FROM orders ORDER BY id
SELECT sum(CAST(price AS decimal(12, 2))), CAST(sum(CAST(price AS decimal(12, 2))) AS varchar), sum(qty * 0.1) FROM orders
SELECT id, width_bucket(price, 0, 100, 4), width_bucket(price, ARRAY[0, 10, 100]), bitwise_and(qty, 6), to_base(qty, 16), from_base('ff', 16), is_finite(price / qty), degrees(price), atan2(price, qty) FROM orders ORDER BY id

-- Text
SELECT id, length(status), upper(status), lower(status), trim(status), ltrim(status, ' a'), trim(TRAILING 'd' FROM status), reverse(status), status || '!', concat(status, '-', amount), concat_ws('|', status, NULL, amount) FROM orders ORDER BY id
SELECT id, substr(status, 2), substr(status, 0, 2), substr(status, -3), substr(status, -30), substring(status FROM 2 FOR 3), substr(status, qty), strpos(status, 'd'), position('a' IN status), starts_with(status, 'p'), lpad(status, 6, '*-'), rpad(status, 6, '.') FROM orders ORDER BY id
SELECT id, replace(status, 'a'), replace(status, 'a', 'AA'), split(status, ','), split(status, ',', 2), split_part(status, ',', 2), translate(status, 'paé', 'PA'), levenshtein_distance(status, 'paid'), format('%s has %,d at %8.2f', status, qty, price), chr(64 + id), codepoint('é') FROM orders ORDER BY id
SELECT id, regexp_like(status, '(?i)^PA'), regexp_extract(amount, '\d+'), regexp_extract(amount, '(\d+)\.(\d+)', 2), regexp_extract_all(amount, '\d'), regexp_replace(amount, '(\d)(\d)', '$2$1'), regexp_replace(status, 'a*', '-'), regexp_split(status, '\s*,\s*'), regexp_count(status, '[a-e]'), regexp_position(status, 'd') FROM orders ORDER BY id
SELECT id, regexp_replace(name, '(\w)(\w*)', x -> upper(x[1]) || lower(x[2])), upper(name), soundex(country), normalize(name) FROM customers ORDER BY id
SELECT id, url_extract_host(site), url_extract_path(site), url_extract_query(site), url_extract_parameter(site, 'q'), url_extract_port(site), url_extract_protocol(site), url_extract_fragment(site), url_encode(name), url_decode(url_encode(site)) FROM customers ORDER BY id
SELECT id, to_hex(md5(to_utf8(name))), lower(to_hex(sha256(to_utf8(name)))), sha1(to_utf8(name)), to_base64(to_utf8(name)), from_utf8(from_base64('w6k=')), crc32(to_utf8(name)), length(to_utf8(name)), to_hex(hmac_sha256(to_utf8(name), X'01')) FROM customers ORDER BY id
SELECT split_to_map('a=1&b=', '&', '='), 'a' < 'B', 'é' > 'z', 'it''s', 'a ' = 'a', 'ab' LIKE 'a[b]', 'a*' LIKE 'a*', 'A' LIKE 'a'

-- Dates and times
SELECT id, day + INTERVAL '1' MONTH, day - INTERVAL '7' DAY, day + INTERVAL '1' YEAR, created_at + INTERVAL '90' MINUTE, created_at - INTERVAL '1 02:03:04.5' DAY TO SECOND, INTERVAL '1' DAY * id + day, created_at - day, day - DATE '2026-01-01' FROM orders ORDER BY id
SELECT id, date_trunc('week', day), date_trunc('quarter', day), date_trunc('hour', created_at), date_trunc('month', created_at), date_add('month', -1, day), date_add('hour', 36, created_at), last_day_of_month(created_at), date(created_at), CAST(day AS timestamp) FROM orders ORDER BY id
SELECT id, date_diff('day', day, created_at), date_diff('month', day, DATE '2027-02-28'), date_diff('year', DATE '2027-02-28', day), date_diff('week', day, DATE '2026-06-01'), date_diff('hour', created_at, TIMESTAMP '2026-06-01 12:00'), date_diff('second', from_unixtime(time), created_at), date_diff('quarter', created_at, day) FROM orders ORDER BY id
SELECT id, year(day), quarter(day), month(day), week(day), day(day), day_of_week(day), day_of_year(day), year_of_week(day), hour(created_at), minute(created_at), second(created_at), millisecond(created_at), extract(DOW FROM created_at), extract(YEAR FROM day), day(created_at - day), hour(created_at - day) FROM orders ORDER BY id
SELECT id, date_format(created_at, '%Y-%m-%d %H:%i:%s %a %b %e %j %p %l %y %v %W %M'), date_format(day, '%Y%m'), format_datetime(created_at, 'yyyy/MM/dd HH:mm:ss.SSS EEE MMM ''w''w'), to_iso8601(day), CAST(day AS varchar), to_unixtime(created_at), CAST(CAST(created_at AS timestamp(0)) AS varchar), CAST(created_at AS varchar), to_iso8601(created_at) FROM orders ORDER BY id
SELECT id, from_unixtime(time), from_unixtime(time, 'Asia/Tokyo'), date(from_unixtime(time, 'Asia/Tokyo')), CAST(from_unixtime(time) AS varchar), created_at AT TIME ZONE 'Europe/Paris', hour(created_at AT TIME ZONE '+05:30'), with_timezone(created_at, 'America/New_York'), to_iso8601(from_unixtime(time, 'America/New_York')) FROM orders ORDER BY id
SELECT id, date(seen_at), hour(seen_at), date_trunc('day', seen_at), date_trunc('hour', seen_at), date_add('day', 1, seen_at), seen_at + INTERVAL '1' DAY, seen_at AT TIME ZONE 'UTC', CAST(seen_at AS timestamp), to_unixtime(seen_at), timezone_hour(seen_at), date_diff('day', seen_at, TIMESTAMP '2026-11-02 06:00 UTC'), format_datetime(seen_at, 'HH:mm ZZ z'), CAST(seen_at AS varchar), to_iso8601(seen_at) FROM events ORDER BY id
SELECT date_parse('21/09/2026 2:05 PM', '%d/%m/%Y %h:%i %p'), date_parse('20260921', '%Y%m%d'), parse_datetime('2026-09-21 14:13 +0900', 'yyyy-MM-dd HH:mm Z'), from_iso8601_timestamp('2026-09-21T14:13:20.5-03:00'), from_iso8601_date('2026-09-21'), try(date_parse('2026-02-30', '%Y-%m-%d')), CAST('2026-09-21' AS timestamp), date('2026-9-1'), TIMESTAMP '2026-09-21 10:00 Asia/Tokyo' = TIMESTAMP '2026-09-21 01:00'
SELECT id FROM orders WHERE created_at >= DATE '2026-09-21' AND created_at < TIMESTAMP '2026-09-22 09:00 Asia/Tokyo' AND day <= created_at + INTERVAL '1' YEAR
SELECT o.id, e.id FROM orders o JOIN events e ON o.created_at = e.seen_at
SELECT count(DISTINCT t), min(t) = max(t) FROM (SELECT created_at AT TIME ZONE 'Asia/Tokyo' AS t FROM orders WHERE id = 7 UNION ALL SELECT seen_at FROM events WHERE id = 5)
SELECT min(seen_at), max(seen_at), count_if(seen_at > TIMESTAMP '2026-11-01 05:45:00'), count_if(seen_at IN (SELECT created_at FROM orders)) FROM events
SELECT date_trunc('month', seen_at) AS month, count(*) FROM events GROUP BY 1 ORDER BY 1
SELECT count(*) FROM orders WHERE day < current_date + INTERVAL '100' YEAR AND created_at > now() - INTERVAL '100' YEAR AND time < to_unixtime(current_timestamp + INTERVAL '50' YEAR)
SELECT d, count(o.id) FROM UNNEST(sequence(DATE '2026-01-31', DATE '2026-04-30', INTERVAL '1' MONTH)) AS t (d) LEFT JOIN orders o ON o.day = d GROUP BY d ORDER BY d
SELECT avg(created_at - day), sum(INTERVAL '1' HOUR * id), max(day - DATE '2026-01-01'), INTERVAL '1-6' YEAR TO MONTH FROM orders WHERE id < 3

-- Aggregates
SELECT count(*), count(qty), count(DISTINCT customer_id), sum(qty), avg(qty), sum(price), avg(price), min(status), max(day), max(paid), bool_and(paid), bool_or(paid), count_if(price > 1), approx_distinct(status), sum(DISTINCT qty) FROM orders
SELECT count(*), sum(qty), avg(price), max(status), array_agg(id), count_if(paid), stddev(price), max_by(id, qty), approx_percentile(price, 0.5), listagg(status, ',') WITHIN GROUP (ORDER BY id), histogram(id) FROM orders WHERE id < 0
SELECT customer_id, stddev(price), stddev_pop(price), variance(qty), var_pop(id), corr(price, time * 1E0), covar_samp(price, id), regr_slope(price, id), regr_intercept(price, id), geometric_mean(id) FROM orders GROUP BY 1 ORDER BY 1
SELECT customer_id, max_by(status, created_at), min_by(day, price), max_by(id, price, 2), min(price, 2), array_agg(qty ORDER BY id DESC), array_agg(DISTINCT status ORDER BY status), listagg(status, '; ') WITHIN GROUP (ORDER BY id), map_agg(id, paid), histogram(status), max(split(status, 'a')) FROM orders WHERE id <> 3 GROUP BY 1 ORDER BY 1
SELECT approx_percentile(price, 0.5), approx_percentile(id, 0.9), approx_percentile(price, ARRAY[0.25, 0.75]), arbitrary(status) FILTER (WHERE id = 3), count(DISTINCT (customer_id, status)) FROM orders
SELECT customer_id, sum(price) FILTER (WHERE paid) AS paid, count(*) FILTER (WHERE status = 'paid') FROM orders GROUP BY customer_id HAVING count(*) > 1 ORDER BY sum(price) DESC
SELECT date_trunc('month', created_at) AS month, round(100E0 * count_if(paid) / count(*), 1) FROM orders GROUP BY date_trunc('month', created_at) ORDER BY month
SELECT 'all', 1, upper(status) || '!', count(*) FROM orders GROUP BY 1, 2, upper(status)
SELECT 'many' FROM orders HAVING count(*) > 1
SELECT customer_id, paid, grouping(customer_id, paid), count(*), sum(price) FROM orders GROUP BY ROLLUP (customer_id, paid)
SELECT status, paid, count(*), rank() OVER (ORDER BY count(*) DESC) FROM orders GROUP BY CUBE (status, paid) HAVING grouping(paid) = 1 OR count(*) > 1
SELECT customer_id, status, max(qty), (SELECT name FROM customers c WHERE c.id = customer_id) FROM orders GROUP BY customer_id, GROUPING SETS ((status), ())
SELECT status, count(*) FROM orders WHERE id < 0 GROUP BY ROLLUP (status)
SELECT tags, count(*) FROM orders GROUP BY tags

-- Joins and subqueries
SELECT c.name, count(o.id), coalesce(sum(o.price), 0) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.paid GROUP BY c.name ORDER BY 2 DESC, 1
SELECT o.id, c.id FROM orders o FULL JOIN customers c ON o.customer_id = c.id
SELECT * FROM (SELECT customer_id, qty FROM orders) a FULL JOIN (SELECT id AS customer_id, name FROM customers) b USING (customer_id)
SELECT customer_id, e.id FROM orders RIGHT JOIN events e USING (customer_id, time)
SELECT count(*) FROM customers c, orders o RIGHT JOIN events e ON e.id = o.id + 3
SELECT c.id, o.id, e.id FROM customers c LEFT JOIN (orders o JOIN events e ON e.time = o.time) ON c.id = o.customer_id
SELECT id, (SELECT max(price) FROM orders o WHERE o.customer_id = c.id), (SELECT status FROM orders o WHERE o.id * 10 = c.id), EXISTS (SELECT 1 FROM events e WHERE e.customer_id = c.id) FROM customers c ORDER BY id
SELECT id, id NOT IN (SELECT customer_id FROM orders), id IN (SELECT price FROM orders), id > ALL (SELECT qty FROM orders WHERE id < 4), id < ANY (SELECT qty FROM orders WHERE id < 6), id = ALL (SELECT 10), id <> ANY (SELECT 10 WHERE false) FROM customers ORDER BY id
SELECT id FROM orders WHERE price > (SELECT avg(price) FROM orders) OR (customer_id, time) IN (SELECT customer_id, time FROM events)
WITH a AS (SELECT customer_id, sum(price) AS total FROM orders GROUP BY 1), orders (n) AS (SELECT count(*) FROM orders) SELECT a.customer_id, total / n FROM a, orders WHERE total = (SELECT max(total) FROM a)
WITH RECURSIVE n (i, f) AS (SELECT 1, BIGINT '1' UNION ALL SELECT i + 1, f * (i + 1) FROM n WHERE i < 3) SELECT * FROM n
SELECT customer_id FROM orders UNION SELECT id FROM customers EXCEPT SELECT 10 INTERSECT SELECT customer_id FROM events ORDER BY 1 DESC
SELECT customer_id FROM orders INTERSECT ALL SELECT customer_id FROM events
SELECT customer_id FROM orders EXCEPT ALL SELECT id FROM customers
(SELECT id, day FROM orders ORDER BY id LIMIT 2) UNION ALL (SELECT price, created_at FROM orders ORDER BY id DESC LIMIT 1) UNION ALL SELECT NULL, NULL

-- Windows
SELECT id, row_number() OVER (PARTITION BY customer_id ORDER BY price DESC), rank() OVER (ORDER BY qty), dense_rank() OVER (ORDER BY paid), ntile(3) OVER (ORDER BY id), percent_rank() OVER (ORDER BY price), cume_dist() OVER (ORDER BY qty DESC) FROM orders ORDER BY id
SELECT id, lag(day) OVER w, lead(price, 2, 0) OVER w, first_value(status) OVER w, last_value(status) IGNORE NULLS OVER w, lag(qty) IGNORE NULLS OVER w, lead(qty) IGNORE NULLS OVER w, nth_value(id, 2) OVER w, date_diff('day', lag(created_at) OVER w, created_at) FROM orders WINDOW w AS (ORDER BY id) ORDER BY id
SELECT id, sum(price) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND CURRENT ROW), avg(qty) OVER (PARTITION BY paid), price / sum(price) OVER (), count(*) OVER (ORDER BY qty RANGE BETWEEN 3 PRECEDING AND 1 FOLLOWING), count(*) OVER (ORDER BY day RANGE INTERVAL '30' DAY PRECEDING), count(*) OVER (ORDER BY paid GROUPS 1 PRECEDING) FROM orders ORDER BY id
SELECT id, array_agg(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING), stddev(price) OVER (ORDER BY id ROWS 2 PRECEDING), max_by(id, price) OVER (ORDER BY id), count_if(paid) OVER (ORDER BY id), approx_distinct(customer_id) OVER (ORDER BY id), array_agg(id) OVER (ORDER BY id ROWS BETWEEN 2 FOLLOWING AND 3 FOLLOWING) FROM orders ORDER BY id
SELECT customer_id, sum(sum(price)) OVER (ORDER BY customer_id), rank() OVER (ORDER BY count(*) DESC) FROM orders GROUP BY 1 ORDER BY 1
SELECT id, seen_at - lag(seen_at) OVER (PARTITION BY customer_id ORDER BY seen_at), max(seen_at) OVER (PARTITION BY kind) FROM events ORDER BY id
SELECT id FROM (SELECT *, row_number() OVER (PARTITION BY customer_id ORDER BY created_at DESC) AS n FROM orders) WHERE n = 1

-- JSON, arrays and maps
SELECT id, json_extract_scalar(doc, '$.a'), json_extract_scalar(doc, '$.items[0].sku'), json_extract(doc, '$.z'), json_extract(doc, '$.a'), json_size(doc, '$'), json_array_length(doc), json_array_contains(doc, 2), json_parse(doc), json_format(json_parse(doc)), CAST(json_extract(doc, '$.a') AS double), is_json_scalar(doc) FROM orders ORDER BY id
SELECT id, cardinality(tags), element_at(tags, 1), element_at(tags, -1), contains(tags, 'gift'), array_join(tags, ','), array_join(tags, ',', '?'), array_position(tags, 'gift'), array_distinct(tags), array_sort(tags), slice(tags, 2, 5), tags || 'z', reverse(tags), array_max(tags), arrays_overlap(tags, ARRAY['new']), tags = ARRAY['new'] FROM orders ORDER BY id
SELECT id, tags[1], upper(tags[1]) FROM orders WHERE cardinality(tags) > 0 ORDER BY tags[1], id
SELECT id, element_at(props, 'color'), cardinality(props), map_keys(props), map_values(props), element_at(props, 'size') = 'M', coalesce(element_at(props, 'color'), 'none'), transform_values(props, (k, v) -> upper(v)), map_filter(props, (k, v) -> k LIKE 'c%') FROM orders ORDER BY id
SELECT tag, count(*) FROM orders CROSS JOIN UNNEST(tags) AS t (tag) GROUP BY tag ORDER BY 2 DESC, 1
SELECT id, tag, n FROM orders LEFT JOIN UNNEST(tags) WITH ORDINALITY AS t (tag, n) ON true
SELECT id, k, v FROM orders, UNNEST(props) AS p (k, v)
SELECT id, part, n FROM orders CROSS JOIN UNNEST(split(status, ','), ARRAY[price, 0.1]) AS t (part, n)
SELECT id, sku, n FROM orders CROSS JOIN UNNEST(CAST(json_extract(doc, '$.items') AS array(row(sku varchar, n bigint)))) AS t (sku, n)
SELECT id, json_extract_scalar(item, '$.sku'), item FROM orders CROSS JOIN UNNEST(CAST(json_extract(doc, '$.items') AS array(json))) AS t (item)
SELECT id, transform(tags, t -> length(t) + id), filter(tags, t -> t <> 'gift'), any_match(tags, t -> t = 'new'), all_match(tags, t -> t > 'a'), none_match(tags, t -> t IS NULL), reduce(tags, 0, (s, t) -> s + length(t), s -> s * 2), zip_with(tags, ARRAY[1, 2], (t, n) -> t || CAST(n AS varchar)) FROM orders ORDER BY id
SELECT id, ARRAY[qty, price], ARRAY[day, NULL], ARRAY[created_at], map(ARRAY['q'], ARRAY[qty])['q'], CAST(ARRAY[status] AS json), CAST(map(ARRAY['b', 'a'], ARRAY[price, qty]) AS json), CAST(ROW(id, paid) AS row(a bigint, b boolean)).b, ROW(id, status), sequence(1, id, 3), repeat(paid, 2) FROM orders ORDER BY id
SELECT array_union(ARRAY[3, 1], ARRAY[2, 1]), array_intersect(ARRAY[3, 1, 2], ARRAY[2, 3]), array_except(ARRAY[3, 1, 3], ARRAY[1]), array_remove(ARRAY[1, NULL], 1), flatten(ARRAY[ARRAY[1], ARRAY[2, 3]]), map_from_entries(ARRAY[(1, 'x')]), map_entries(map(ARRAY[1], ARRAY['x'])), map_concat(map(ARRAY[1], ARRAY['x']), map(ARRAY[1, 2], ARRAY['y', 'z'])), ARRAY[], ARRAY[1, 2] < ARRAY[1, 3], JSON '{"b": 1, "a": [1.50]}'

-- Others
SELECT c.id, x.n, top FROM customers c CROSS JOIN LATERAL (SELECT count(*) AS n, max(price) AS top FROM orders WHERE customer_id = c.id) x
SELECT c.id, x.id, day FROM customers c LEFT JOIN LATERAL (SELECT id, day FROM orders WHERE customer_id = c.id ORDER BY price DESC LIMIT 2) x ON true
SELECT id, total, total * 2 FROM orders, LATERAL (SELECT qty * price AS total)
SELECT id, from_unixtime(time / 1000), from_unixtime(time, 9, 0), from_unixtime(time, -3, -30), to_unixtime(day), CAST(to_unixtime(created_at) AS bigint), date_trunc('day', from_unixtime(time)) = date(created_at) FROM orders ORDER BY id
SELECT id, TRY_CAST(json_extract(doc, '$.z') AS varchar), to_hex(xxhash64(to_utf8(status))) FROM orders
SELECT k, v FROM orders CROSS JOIN UNNEST(CAST(json_parse(doc) AS map(varchar, json))) AS t (k, v) WHERE id IN (1, 5)
SELECT id, array_sort(tags, (a, b) -> IF(a < b, 1, IF(a = b, 0, -1))), concat(tags, ARRAY['z']), array_remove(tags, 'gift') FROM orders WHERE id <> 3
SELECT multimap_agg(paid, id ORDER BY id), map_union(props ORDER BY id), map_union(props) FILTER (WHERE id = 2), sum(id) / count(*), count(1), count(NULL), min(paid), avg(id) FROM orders WHERE id IN (1, 2, 5, 8)
SELECT id, concat(upper(substr(name, 1, 1)), lower(substr(name, 2))), length(name) - length(replace(name, 'a', '')), regexp_extract(site, '^https?://([^/]+)', 1), regexp_like(name, '^\p{Lu}'), regexp_extract_all(name, '\b\S'), regexp_replace(name, '\B', '.') FROM customers
SELECT regexp_extract('price: 12', '(?<=: )\d+'), regexp_like('ab', 'a(?!c)'), regexp_replace('aab', '(a)\1', 'x'), regexp_replace('éab', 'b*', '-'), regexp_split('abc', ''), regexp_replace('a$b', '[$]|\$', '\$'), regexp_like('aaa', '^a*+a'), regexp_extract('a.b', '\Q.\E.'), regexp_replace('ab', '(?<x>a)(b)', '$2$1$10')
SELECT regexp_extract('a1', '(?<d>\d)', 1), regexp_replace('a1', '(?<d>\d)', '[${d}]'), regexp_like('a-b', '^[\w-]+$'), regexp_like('a/b', 'a\/b'), regexp_like('É', '(?i)é'), regexp_like('aé', 'a\b'), regexp_like('a' || chr(10), 'a$'), regexp_replace('a' || chr(10) || 'b', '(?m)$', '!'), regexp_like('é٣', '\w|\d'), regexp_like('日', '\p{Han}'), regexp_like('é', '\u00e9'), regexp_like('a' || chr(10), 'a.'), regexp_position('éb', 'b'), regexp_like('a]', '[\]a]{2}'), regexp_like('{', '\{')
SELECT regexp_like('a.b', '[\w-.]+')
SELECT regexp_like('a.b@c.de', '^[a-zA-Z0-9._%+-]+@[a-zA-Z0-9.-]+\.[a-zA-Z]{2,}$'), regexp_replace('(1) 2-3', '[^0-9]', ''), regexp_replace('[a]', '[\[\]]', ''), regexp_extract('a_b', '([^_]*)$', 1), regexp_replace('  a  b ', '^\s+|\s+$', '')
SELECT id, avg(price) OVER (ORDER BY id ROWS BETWEEN 6 PRECEDING AND CURRENT ROW), sum(price) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 PRECEDING), sum(qty) OVER (ORDER BY price DESC RANGE BETWEEN 20 PRECEDING AND CURRENT ROW), bool_or(paid) OVER (PARTITION BY customer_id), last_value(status) OVER (PARTITION BY customer_id ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) FROM orders
WITH first AS (SELECT customer_id, min(date_trunc('month', created_at)) AS cohort FROM orders GROUP BY 1) SELECT cohort, date_diff('month', cohort, date_trunc('month', o.created_at)) AS age, count(DISTINCT customer_id) FROM orders o JOIN first USING (customer_id) GROUP BY 1, 2 ORDER BY 1, 2
SELECT 1e2, .5, 5., 'a' || 'b' = 'ab', - -1, 2 * -3, NOT true OR true, 1 + 2 * 3 % 4
SELECT id, sum(new_session) OVER (PARTITION BY customer_id ORDER BY seen_at) FROM (SELECT *, CASE WHEN seen_at - lag(seen_at) OVER (PARTITION BY customer_id ORDER BY seen_at) < INTERVAL '1' DAY THEN 0 ELSE 1 END AS new_session FROM events)
SELECT id FROM customers c WHERE EXISTS (SELECT count(*) FROM orders WHERE customer_id = c.id) AND NOT EXISTS (SELECT 1 FROM orders WHERE customer_id = c.id GROUP BY status HAVING count(*) > 1)
SELECT customer_id AS id, max(id) FROM orders GROUP BY customer_id ORDER BY max(qty), id
SELECT id % 2 AS id, count(*) FROM orders GROUP BY id
SELECT id, qty = ALL (SELECT id FROM customers), qty <> ANY (SELECT id FROM customers) FROM orders
SELECT id, seen_at > TIMESTAMP '2026-11-01 05:45:00 UTC', seen_at <= TIMESTAMP '2026-09-21 00:00:00 UTC', seen_at BETWEEN DATE '2026-09-21' AND TIMESTAMP '2027-01-01 04:59:59.5', seen_at = TIMESTAMP '2026-09-21 09:00 Asia/Tokyo', seen_at > TIMESTAMP '2027-01-01 04:59:59 UTC', seen_at IS NULL, rank() OVER (ORDER BY seen_at DESC) FROM events ORDER BY seen_at DESC
SELECT DISTINCT seen_at FROM events ORDER BY seen_at
