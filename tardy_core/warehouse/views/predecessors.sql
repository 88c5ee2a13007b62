-- One row for each job and each job that must end before it starts.
SELECT
    instance_id,
    pair[1] AS job,  -- The job's position in its instance, from 0.
    pair[2] AS predecessor  -- That of the job that it waits for.
FROM (SELECT instance_id, unnest(predecessors) AS pair FROM stored.instances WHERE NOT duplicate)
