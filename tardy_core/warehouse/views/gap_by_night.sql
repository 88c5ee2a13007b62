-- For each night and source, the mean gaps on instances that no entrant had seen.
SELECT
    run_id,
    verdict.method,
    dense_rank() OVER (PARTITION BY verdict.method ORDER BY decided_at) AS night,  -- 1 for the method's first night.
    decided_at,
    source,
    trial.instances,
    trial.champion_gap,
    trial.challenger_gap,
    trial.greedy_gap,
    CASE WHEN promoted THEN trial.challenger_gap ELSE trial.champion_gap END AS gap,  -- The mean gap of the champion that the night ended with.
    promoted,
    outcome
FROM stored.comparisons AS trial
JOIN stored.verdicts AS verdict USING (run_id)
WHERE size IS NULL AND coalesce(trial.method = verdict.method, true)
