-- One row per source and run whose edition rested on a load that has since been withdrawn.
CREATE VIEW spoilt_editions AS
SELECT DISTINCT editions.source, editions.run_id
FROM editions
JOIN loads ON loads.source = editions.source AND loads.status = 'withdrawn'
WHERE editions.run_id >= loads.run_id AND editions.created_at <= loads.withdrawn_at;

-- One row per edition, series and measure, with the first month forecast: the one after its last actual.
CREATE VIEW forecast_starts AS
WITH starts AS (
    SELECT source, run_id, series, measure, min(month) AS first_month
    FROM forecast_history
    GROUP BY ALL
)

SELECT starts.*, editions.kind, editions.origin
FROM starts
JOIN editions USING (source, run_id);

-- One row per source, kind of edition, series, measure, month and months ahead: the forecast to be judged.
CREATE VIEW standing_forecasts AS
-- Several editions can start from the same month: a hotel's daily exports, or a revision. The earliest
-- origin knew least, and its last edition is the one that stood.
WITH standing AS (
    FROM forecast_starts
    QUALIFY row_number() OVER (
        PARTITION BY source, kind, series, measure, first_month ORDER BY origin, run_id DESC
    ) = 1
)

SELECT
    forecast_history.*,
    standing.kind,
    standing.origin,
    -- Distance counts from a series' own last actual, so that a late series is judged fairly.
    (date_diff('month', standing.first_month, month) + 1)::INTEGER AS months_ahead
FROM forecast_history
JOIN standing USING (source, run_id, series, measure);
