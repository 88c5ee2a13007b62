-- For each model, the data sets that it learnt from, with its settings, seed and code.
SELECT
    model_id,
    parent,
    dataset,
    labelling,
    source,
    used AS instances,  -- How many of the set's instances it was trained on.
    sets.settings AS dataset_settings,  -- The counts, family and seed that generate the set, as JSON.
    kept,  -- Whether the workspace still holds the set.
    model.settings,
    seed,
    code_version
FROM stored.models AS model
LEFT JOIN (
    SELECT sample, labelling, split_part(labelling, '.', 2) AS dataset, count(*) AS used
    FROM stored.samples
    WHERE split = 'train'
    GROUP BY ALL
) USING (sample)
LEFT JOIN (
    SELECT dataset, source, settings, bool_or(here) AS kept
    FROM (
        SELECT *, true AS here FROM stored.datasets
        UNION ALL
        SELECT *, false FROM stored.dropped_datasets
    )
    GROUP BY ALL
) AS sets USING (dataset)
