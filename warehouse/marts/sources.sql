WITH sizes AS (
    SELECT source, count(DISTINCT series) AS series_count FROM series GROUP BY source
),

files AS (
    SELECT source, max(known_at) AS known_at FROM vintages GROUP BY source
),

stale AS (
    SELECT DISTINCT source, true AS is_stale FROM alerts WHERE rule = 'stale_source' AND status <> 'resolved'
)

SELECT
    source,
    sources.kind,
    CASE
        WHEN failure IS NOT NULL THEN 'failed'
        WHEN run_id IS NULL THEN 'waiting'
        WHEN is_stale THEN 'stale'
        ELSE 'current'
    END AS state,
    failure, checked_at, known_at, series_count, run_id, origin, model, decision, reason, official
FROM sources
LEFT JOIN current_editions USING (source)
LEFT JOIN sizes USING (source)
LEFT JOIN files USING (source)
LEFT JOIN stale USING (source)
WHERE configured
ORDER BY source
