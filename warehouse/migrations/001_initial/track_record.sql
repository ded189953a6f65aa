-- One row per source, kind of edition, series, measure, month and months ahead whose actual is known.
CREATE VIEW track_record AS
WITH starts AS (
    -- Distance counts from a series' own last actual, so a late series is not flattered.
    SELECT source, run_id, series, measure, min(month) AS first_month
    FROM forecast_history
    GROUP BY ALL
),

-- Several editions can start from the same month: a hotel's daily exports, or a revision. The earliest
-- origin knew least, and its last edition is the one that stood.
standing AS (
    SELECT starts.*, editions.kind, editions.origin
    FROM starts
    JOIN editions USING (source, run_id)
    QUALIFY row_number() OVER (
        PARTITION BY source, kind, series, measure, first_month ORDER BY origin, run_id DESC
    ) = 1
),

scored AS (
    SELECT
        forecast_history.*,
        standing.kind,
        standing.origin,
        (date_diff('month', standing.first_month, month) + 1)::INTEGER AS months_ahead,
        actuals.value AS actual
    FROM forecast_history
    JOIN standing USING (source, run_id, series, measure)
    JOIN actuals USING (source, series, measure, month)
    WHERE actuals.value IS NOT NULL
)

SELECT scored.*, earlier.value AS seasonal_naive
FROM scored
LEFT JOIN actuals AS earlier
    ON earlier.source = scored.source
    AND earlier.series = scored.series
    AND earlier.measure = scored.measure
    AND earlier.month = (scored.month - to_years((scored.months_ahead + 11) // 12))::DATE;
