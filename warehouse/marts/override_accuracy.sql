WITH scored AS (
    SELECT
        overrides.*,
        abs(forecast_before - actuals.value) AS error_without,
        abs(forecast_after - actuals.value) AS error_with
    FROM overrides
    JOIN editions USING (source, run_id)
    JOIN actuals USING (source, series, measure, month)
    WHERE overrides.status = 'applied' AND editions.kind = 'published' AND actuals.value IS NOT NULL
    -- An override is applied again in every edition, and is judged by the last before the actual came.
    -- Its line is no part of its identity: lines move as the file is edited.
    QUALIFY rank() OVER (
        PARTITION BY source, series, measure, month, overrides.kind, overrides.value, author, overrides.reason
        ORDER BY run_id DESC
    ) = 1
)

SELECT
    source,
    series,
    measure,
    kind,
    value,
    author,
    reason,
    min(month) AS first_month,
    max(month) AS last_month,
    count(DISTINCT month)::INTEGER AS months_scored,
    avg(error_without) AS mae_without,
    avg(error_with) AS mae_with,
    avg(error_with) < avg(error_without) AS helped
FROM scored
GROUP BY ALL
