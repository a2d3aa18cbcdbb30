-- What came of each campaign's messages. Someone who opens or clicks twice counts twice,
-- except in people_who_clicked. A push has no click: opening it is that.
WITH steps AS (
  SELECT orchestration_id, profile_id,
    regexp_replace(event_type, '_(sent|delivered|open|click|bounced|unsubscribed|spam_complaint)$', '') AS channel,
    regexp_extract(event_type, '[^_]+$') AS step
  FROM {batch.events}
  WHERE orchestration_id IS NOT NULL
)
SELECT regexp_replace(orchestration_id, '^orchestration_', '') AS campaign, channel,
  count_if(step = 'sent') AS sent,
  count_if(step = 'delivered') AS delivered,
  count_if(step = 'open') AS opens,
  count_if(step = 'click') AS clicks,
  count(DISTINCT CASE WHEN step = 'click' THEN profile_id END) AS people_who_clicked,
  count_if(step = 'bounced') AS bounced,
  count_if(step = 'unsubscribed') AS unsubscribed,
  round(100e0 * count_if(step = 'open') / nullif(count_if(step = 'sent'), 0), 1) AS open_percent,
  round(100e0 * count_if(step = 'click') / nullif(count_if(step = 'sent'), 0), 1) AS click_percent
FROM steps
GROUP BY orchestration_id, channel
