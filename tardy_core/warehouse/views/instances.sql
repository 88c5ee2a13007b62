-- One row an instance, however often it was drawn or taken in; `jobs` has its jobs.
SELECT * EXCLUDE (duplicate, release, duration, due, weight)
FROM stored.instances
WHERE NOT duplicate
