-- One row an instance, however often it was drawn or taken in; `jobs` has its jobs.
SELECT * EXCLUDE (
    duplicate, release, duration, due, weight, moved,
    required, alternatives, machine, job_family, setups, downtime, initial_state,
    predecessors, pauses
) REPLACE (
    coalesce(machines, 1) AS machines,
    coalesce(features, []) AS features,  -- The further fields of Instance that it uses, such as setups; none if it is plain.
    coalesce(moved, split) AS split  -- train, validation or test; a user's instance moves towards train as later ones arrive.
)
FROM stored.instances
LEFT JOIN (
    SELECT instance_id, min(split) AS moved /* train is beyond validation */
    FROM stored.split_moves
    GROUP BY ALL
) USING (instance_id)
WHERE NOT duplicate
