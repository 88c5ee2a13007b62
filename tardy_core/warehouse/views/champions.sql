-- The model that auto, and each learned method, uses in this workspace.
SELECT
    method,
    arg_max(model_id, number) AS model_id,  -- The champion.
    arg_max(action, number) = 'pinned' AS pinned,  -- Whether it stays, whatever a night finds.
    max(happened_at) FILTER (action IN ('promoted', 'rolled back')) AS since  -- When it became the champion.
FROM stored.promotions
WHERE model_id IN (SELECT model_id FROM stored.models)
GROUP BY method
