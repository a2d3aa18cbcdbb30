-- What Sluice takes beyond Trino. Each comment is the types and the rows, or the start of a refusal.

-- Text that is compared with a time
SELECT id FROM orders WHERE time > '2026-09-01' AND time <= '2026-09-21 14:13:20' -- long: 4;5;7
SELECT id FROM orders WHERE created_at >= '2026-09-21T00:00:00Z' AND created_at < '2026-09-22T09:00:00+09:00' -- long: 5;7
SELECT id FROM orders WHERE day IN ('2026-09-21', '2026-1-31') OR day BETWEEN '2026-12-31 00:00:00' AND '2027-01-02' -- long: 1;5;6
SELECT id FROM events WHERE seen_at >= '2026-09-20' AND seen_at < '2026-09-21' -- long: 5
SELECT id FROM events WHERE time >= '2026-09-20' AND time < '2026-09-21' -- long: 5;6
SELECT CASE date(seen_at) WHEN '2026-09-20' THEN 'then' END, max(time) > '2026-01-01' FROM events WHERE id = 5 GROUP BY 1 -- string,boolean: then,1
SELECT id FROM orders WHERE time > 'yesterday' -- line 1:36: 'yesterday' is compared with a time

-- Names and operators
SELECT id FROM orders WHERE status ILIKE 'PAID' OR status ILIKE '%É%' -- long: 1;2;6;7
SELECT substr(created_at, 1, 7) AS month, count(*) AS n FROM orders GROUP BY month, coalesce(customer_id, status) HAVING n > 1 OR month = '2026-01' -- string,long: 2026-01,1
SELECT id FROM orders WHERE paid IS NOT TRUE AND status GLOB '[rp]*' AND id == id -- long: 3;7
SELECT ifnull(qty, 0), iif(paid, 1, 2), instr(status, 'a'), (SELECT group_concat(id, ' ' ORDER BY id DESC) FROM customers) FROM orders WHERE id = 1 -- long,long,long,string: 3,1,2,40 30 20 10

-- SQLite's dates
SELECT date(day, '+1 month'), date(created_at, 'start of month', '-1 day'), datetime(time, 'unixepoch'), time(created_at), unixepoch(created_at), date(time, 'unixepoch', 'weekday 1') FROM orders WHERE id = 1 -- date,date,timestamp,string,long,date: 2026-03-03,2025-12-31,2026-01-31 23:59:59,23:59:59,1769903999,2026-02-02
SELECT julianday(created_at) - julianday(day), strftime('%Y/%m %w %W %s', created_at), date(amount, '+1 day') FROM orders WHERE id = 8 -- double,string,date: 0.9999999884,1969/12 3 52 -1,2026-03-05
SELECT date(seen_at), date(seen_at, '+1 day'), substr(seen_at, 1, 16), unixepoch(seen_at), CAST(seen_at AS text), datetime(seen_at) FROM events WHERE id = 5 -- date,date,string,long,string,timestamp: 2026-09-20,2026-09-21,2026-09-20 20:00,1789948800,2026-09-20 20:00:00-04:00,2026-09-20 20:00:00
SELECT date('now'), datetime('now', '-90 minutes'), date('2026-03-04 05:06:07') -- date,timestamp,date: 2026-09-21,2026-09-20 22:30:00,2026-03-04
SELECT strftime('%Y', time) FROM orders -- line 1:8: a number is not a time
SELECT date(day, 'next week') FROM orders -- line 1:8: "next week" is not a modifier

-- JSON
SELECT doc ->> '$.a', doc -> 'items' -> 0 ->> 'sku', doc ->> '$.items[0].n' * 2 FROM orders WHERE id = 1 -- long,string,long: 1,x,4
SELECT sum(doc ->> 'a'), count_if(doc ->> '$.a' > 2), count_if(doc ->> '$.b' = 'é') FROM orders -- double,long,long: 9.5,2,1
SELECT sum(doc ->> 'b') FROM orders -- line 1:8: cannot cast 'é' to number
SELECT e.key, e.value FROM orders, json_each(tags) e WHERE orders.id = 1 -- long,string: 0,new;1,gift
SELECT key, value ->> 'n' FROM orders, json_each(doc, '$.items') -- long,long: 0,2
SELECT key, count(*) FROM orders, json_each(props) GROUP BY 1 ORDER BY 2 DESC, 1 -- string,long: color,4;size,2;Color,1
SELECT doc['items'][1]['n'] + 1, doc['a'] = 1, cardinality(doc), tags[2] || '!' FROM orders WHERE id = 1 -- long,boolean,long,string: 3,1,2,gift!
SELECT sum(n), max(n * 1.5) FROM orders CROSS JOIN UNNEST(doc) AS t (n) WHERE id = 3 -- long,double: 6,4.5
SELECT id FROM orders WHERE tags LIKE '%gift%' AND json_extract(props, '$.color') = 'red' -- long: 1

-- Treasure Data's
SELECT customer_id, TD_FIRST(kind, time), TD_LAST(kind, time) FROM events WHERE kind IS NOT NULL GROUP BY 1 -- long,string,string: 10,view,view;20,buy,view;30,view,view
SELECT count(DISTINCT session), min(length(session)) FROM (SELECT TD_SESSIONIZE_WINDOW(time, 86400) OVER (PARTITION BY customer_id ORDER BY time) AS session FROM events) -- long,long: 5,36
SELECT TD_TIME_FORMAT(created_at, 'yyyy-MM-dd HH:mm XXX', 'JST'), TD_TIME_STRING(time, 'M!'), TD_TIME_PARSE(amount, 'JST'), TD_TIME_RANGE(day, '1969-12-31', '1970-01-01'), TD_DATE_TRUNC('day', time, 'PST'), TD_MD5(status) = TD_MD5(' a,b,,c ') FROM orders WHERE id = 8 -- string,string,long,boolean,long,boolean: 1970-01-01 08:59 +09:00,1969-12,1772550000,1,-57600,1

-- Hive's
/* hive */ SELECT 7 / 2, qty / 0, qty % 0, nvl(price, 0), "a\tb" = 'a' || chr(9) || 'b', CAST('x' AS int), CAST(2.9 AS int), CAST('2.9' AS int), CAST(price AS string), substr(status, 0, 2) FROM orders WHERE id = 1 -- double,double,long,double,boolean,long,long,long,string,string: 3.5,null,null,19.99,1,null,2,2,19.99,pa
/* hive */ SELECT `id`, tag FROM orders LATERAL VIEW OUTER explode(tags) t AS tag WHERE id < 3 -- long,string: 1,gift;1,new;2,null
/* hive */ SELECT i, part, split('a1b', '\\d')[0], size(tags), tags[5] FROM orders LATERAL VIEW posexplode(split(status, 'a')) t AS i, part WHERE id = 1 -- long,string,string,long,: 0,p,a,2,null;1,id,a,2,null
/* hive */ SELECT from_unixtime(time), unix_timestamp('2026-01-01 00:00:00'), datediff(created_at, '2026-01-01'), date_add(day, 1), to_date('2026-03-04 05:06:07'), date_format(day, 'yyyyMM'), get_json_object(doc, '$.items[0]'), regexp_extract(status, 'p(.)'), concat('n', id, price), status RLIKE '^p' FROM orders WHERE id = 1 -- string,long,long,date,date,string,string,string,string,boolean: 2026-01-31 23:59:59,1767225600,30,2026-02-01,2026-03-04,202601,{"sku":"x","n":2},a,n119.99,1
/* hive */ SELECT sort_array(collect_set(customer_id)), size(collect_list(qty)), stddev(id) FROM orders -- json,long,double: [10,20,30,99],7,2.291287847
/* hive */ SELECT qty FROM orders ORDER BY qty LIMIT 2 -- long: null;-7
/* hive */ SELECT CAST(status AS boolean) FROM orders -- line 1:19: Hive's cast of varchar to boolean is not supported

-- Values of every kind from JSON
SELECT n, item, item = 'a' FROM UNNEST(JSON '[1, 2.5, "a", true, null, [1], {"b": false}]') WITH ORDINALITY AS t (item, n) -- long,string,boolean: 1,1,0;2,2.5,0;3,a,1;4,true,0;5,null,null;6,[1],0;7,{"b":false},0
SELECT item, item = 'a' FROM orders, UNNEST(IF(id = 1, JSON '[1, "a", true, null, {"b": false}]')) AS t (item) -- string,boolean: 1,0;a,1;null,null;true,0;{"b":false},0
SELECT item FROM orders, UNNEST(doc) AS t (item) -- line 1:26: the JSON {"a":1,

-- What Trino has and Sluice refuses
SELECT nullif(random(2), 0) -- line 1:8: a random value is not supported here
SELECT price / qty, (price - price) / qty FROM orders -- line 1:21: the result is not a number
