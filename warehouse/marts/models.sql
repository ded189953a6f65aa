SELECT
    * EXCLUDE (weights, weights_sha256),
    weights IS NOT NULL AS has_weights,
    model_id IN (SELECT model_id FROM pins) AS pinned
FROM models
ORDER BY source, run_id
