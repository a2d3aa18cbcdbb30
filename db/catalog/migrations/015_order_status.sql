-- An incremental Shopify load without order_status now reads orders of every status.
-- Stored ones read only open orders, and go on doing so. Options are stored as people spelled them.
UPDATE sources SET config = json_set(config, '$.in.order_status', 'open')
WHERE type = 'shopify'
    AND replace(lower(trim(config ->> '$.in.target')), ' ', '_') IN ('orders', 'order_line_items')
    AND lower(trim(config ->> '$.in.incremental')) IN ('true', 'yes', 'on')
    AND trim(coalesce(config ->> '$.in.order_status', '')) = '';

UPDATE jobs SET spec = json_set(spec, '$.config.in.order_status', 'open')
WHERE CASE WHEN json_valid(spec) THEN
    spec ->> '$.config.in.type' = 'shopify'
    AND replace(lower(trim(spec ->> '$.config.in.target')), ' ', '_') IN ('orders', 'order_line_items')
    AND lower(trim(spec ->> '$.config.in.incremental')) IN ('true', 'yes', 'on')
    AND trim(coalesce(spec ->> '$.config.in.order_status', '')) = ''
END;
