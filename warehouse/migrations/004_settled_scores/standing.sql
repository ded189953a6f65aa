-- The rows of `forecast_starts` whose forecasts are judged. Several editions can start from the same month: a
-- hotel's daily exports, or a revision. The earliest origin knew least, and its last edition is the one that stood.
CREATE VIEW standing_starts AS
FROM forecast_starts
QUALIFY row_number() OVER (
    PARTITION BY source, kind, series, measure, first_month ORDER BY origin, run_id DESC
) = 1;

-- One row per source, kind of edition, series, measure, month and months ahead: the forecast to be judged.
CREATE OR REPLACE VIEW standing_forecasts AS
SELECT
    forecast_history.*,
    kind,
    origin,
    -- Distance counts from a series' own last actual, so that a late series is judged fairly.
    (date_diff('month', first_month, month) + 1)::INTEGER AS months_ahead
FROM forecast_history
JOIN standing_starts USING (source, run_id, series, measure);
