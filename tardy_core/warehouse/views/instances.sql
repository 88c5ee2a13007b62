-- One row an instance, however often it was drawn or taken in; `jobs` has its jobs.
SELECT * EXCLUDE (duplicate, release, duration, due, weight, moved) REPLACE (
    coalesce(moved, split) AS split  -- train, validation or test; a user's instance moves towards train as later ones arrive.
)
FROM stored.instances
LEFT JOIN (
    SELECT instance_id, min(split) AS moved /* train is beyond validation */
    FROM stored.split_moves
    GROUP BY ALL
) USING (instance_id)
WHERE NOT duplicate
