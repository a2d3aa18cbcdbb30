-- What came of each campaign's messages. Someone who opens or clicks twice counts twice,
-- except in people_who_clicked. A push has no click: opening it is that.
WITH steps AS (
  SELECT orchestration_id,
    regexp_replace(event_type, '_(sent|delivered|open|click|bounced|unsubscribed|spam_complaint)$', '') AS channel,
    regexp_extract(event_type, '[^_]+$') AS step,
    count(*) AS events, count(DISTINCT profile_id) AS people
  FROM {batch.events}
  WHERE orchestration_id IS NOT NULL
  GROUP BY orchestration_id, event_type
), totals AS (
  SELECT regexp_replace(orchestration_id, '^orchestration_', '') AS campaign, channel,
    sum(if(step = 'sent', events, 0)) AS sent,
    sum(if(step = 'delivered', events, 0)) AS delivered,
    sum(if(step = 'open', events, 0)) AS opens,
    sum(if(step = 'click', events, 0)) AS clicks,
    sum(if(step = 'click', people, 0)) AS people_who_clicked,
    sum(if(step = 'bounced', events, 0)) AS bounced,
    sum(if(step = 'unsubscribed', events, 0)) AS unsubscribed
  FROM steps
  GROUP BY orchestration_id, channel
)
SELECT *,
  round(100e0 * opens / nullif(sent, 0), 1) AS open_percent,
  round(100e0 * clicks / nullif(sent, 0), 1) AS click_percent
FROM totals
