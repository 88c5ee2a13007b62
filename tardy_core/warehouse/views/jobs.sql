-- One row for each job of each instance.
SELECT
    instance_id,
    unnest(range(size)) AS job,  -- The job's position in its instance, from 0.
    unnest(release) AS release,  -- The earliest start.
    unnest(duration) AS duration,  -- How long the job holds the machine.
    unnest(due) AS due,  -- The latest end that is on time.
    unnest(weight) AS weight  -- What the job costs if it is tardy.
FROM stored.instances
WHERE NOT duplicate
