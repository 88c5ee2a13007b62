-- One row for each rest of a machine, where jobs have predecessors and working hours differ.
SELECT
    instance_id,
    pause[1] AS machine,  -- From 0.
    pause[2] AS paused_at,  -- When it rests, in its own working time.
    pause[3] AS duration  -- For how long.
FROM (SELECT instance_id, unnest(pauses) AS pause FROM stored.instances WHERE NOT duplicate)
