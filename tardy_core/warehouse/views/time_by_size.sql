-- How long each method takes, by run and size.
SELECT * EXCLUDE (
    proven, mean_gap, median_gap, mad_gap, stddev_gap, mean_relative_gap, mean_excess, share_optimal
)
FROM stored.scores
