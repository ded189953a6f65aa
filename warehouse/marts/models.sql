SELECT * EXCLUDE (weights, weights_sha256), weights IS NOT NULL AS has_weights
FROM models
ORDER BY source, run_id
