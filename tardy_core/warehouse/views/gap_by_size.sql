-- How far each method's schedules are from the optimum, by run and size.
SELECT * EXCLUDE (mean_seconds, median_seconds, max_seconds)
FROM stored.scores
