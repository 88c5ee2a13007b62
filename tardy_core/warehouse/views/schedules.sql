-- One row for each job of each label, cross-check and evaluation; `windows` has its duration.
SELECT
    instance_id,
    role,  -- label, cross-check or evaluation.
    part,  -- The labelling, or the evaluation.
    name,  -- The labeller, or the entrant.
    job,  -- The job's position in its instance, from 0.
    coalesce(machine, 0) AS machine,  -- Where it runs, from 0.
    coalesce(window_id, job) AS window_id,  -- The window that it runs in.
    start,  -- When it starts.
    tardy  -- Whether it ends after that window's due date.
FROM (
    SELECT
        instance_id, role, part, name, unnest(range(size)) AS job, unnest(machine) AS machine,
        unnest(window_id) AS window_id, unnest(start) AS start, unnest(tardy) AS tardy
    FROM (
        SELECT instance_id, role, labelling AS part, labeller AS name, size, machine, window_id, start, tardy
        FROM stored.labels
        UNION ALL
        SELECT instance_id, 'evaluation', evaluation, name, size, machine, window_id, start, tardy
        FROM stored.evaluations
    )
)
