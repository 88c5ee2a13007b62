-- One row for each job of each instance, with its own window; `windows` has them all.
SELECT * REPLACE (coalesce(required, false) AS required, coalesce(job_family, 0) AS job_family)
FROM (
    SELECT
        instance_id,
        unnest(range(size)) AS job,  -- The job's position in its instance, from 0.
        unnest(release) AS release,  -- The earliest start.
        unnest(duration) AS duration,  -- How long the job holds the machine.
        unnest(due) AS due,  -- The latest end that is on time.
        unnest(weight) AS weight,  -- What the job costs if it is tardy.
        unnest(required) AS required,  -- Whether it must be on time.
        unnest(job_family) AS job_family  -- Its family in `setups`.
    FROM stored.instances
    WHERE NOT duplicate
)
