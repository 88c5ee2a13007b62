-- One row for each period that no job or set-up on a machine may overlap.
SELECT
    instance_id,
    period[1] AS machine,  -- From 0.
    period[2] AS down_from,  -- When the machine stops.
    period[3] AS down_until  -- When it can work again.
FROM (SELECT instance_id, unnest(downtime) AS period FROM stored.instances WHERE NOT duplicate)
