-- One row for each way to run a job on time.
SELECT
    instance_id,
    job,  -- The job's position in its instance, from 0.
    window_id,  -- Its number in the instance. A job's own window has the job's; the alternatives follow.
    nullif(machine, -1) AS machine,  -- From 0; NULL is any.
    release,  -- The earliest start.
    duration,  -- How long the job holds the machine.
    due  -- The latest end that is on time.
FROM (
    SELECT
        instance_id, unnest(range(size)) AS job, unnest(range(size)) AS window_id,
        unnest(release) AS release, unnest(duration) AS duration, unnest(due) AS due,
        unnest(machine) AS machine
    FROM stored.instances
    WHERE NOT duplicate
    UNION ALL
    SELECT instance_id, w[1], window_id, w[2], w[3], w[4], w[5]
    FROM (
        SELECT
            instance_id, unnest(alternatives) AS w,
            unnest(range(size, size + len(alternatives))) AS window_id
        FROM stored.instances
        WHERE NOT duplicate
    )
)
