-- One row for each machine and pair of families, in the instances that have set-ups.
SELECT
    instance_id,
    machine,  -- From 0.
    from_family,  -- The job_family of a job.
    unnest(range(len(times))) AS to_family,  -- That of the next job on the machine.
    unnest(times) AS duration  -- How long the machine needs between the two.
FROM (
    SELECT instance_id, machine, unnest(range(len(square))) AS from_family, unnest(square) AS times
    FROM (
        SELECT instance_id, machine, setups[machine % len(setups) + 1] AS square
        FROM (
            SELECT instance_id, setups, unnest(range(machines)) AS machine
            FROM stored.instances
            WHERE NOT duplicate AND len(setups) > 0
        )
    )
)
