-- One row for each machine whose state at the start is given.
SELECT
    instance_id,
    state[1] AS machine,  -- From 0.
    nullif(state[2], -1) AS job_family,  -- What it is set up for; NULL if its first job needs no set-up.
    state[3] AS free_from  -- When it is free.
FROM (SELECT instance_id, unnest(initial_state) AS state FROM stored.instances WHERE NOT duplicate)
