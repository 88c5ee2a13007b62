-- One row a run, from its events.
SELECT
    run_id,
    any_value(flow) AS flow,
    replace(arg_max(event, happened_at), 'started', 'unfinished') AS status,  -- finished, failed, unfinished (under way, or killed), or removed (but others need some of its parts).
    min(happened_at) AS started_at,  -- When the first attempt began.
    CASE WHEN status != 'unfinished' THEN max(happened_at) END AS ended_at,  -- When it finished or failed.
    count(*) FILTER (event = 'started') AS attempts,  -- 1, and one more each time that it was resumed.
    arg_max_null(message, happened_at) AS message,
    any_value(settings) AS settings,
    arg_max(code_version, happened_at) AS code_version
FROM stored.run_events
GROUP BY run_id
