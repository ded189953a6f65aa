-- One row per standing forecast that has an actual, with the columns of `settled_scores`. The query that includes
-- this names the `spans` to score: for each source, series and measure, the months from `since` to before `until`.
WITH due AS MATERIALIZED (
    SELECT source, series, measure, month, value AS actual
    FROM actuals
    JOIN spans USING (source, series, measure)
    WHERE month >= since AND month < until AND value IS NOT NULL
),

-- Apart, so that all other history is dropped before any more is joined to it.
scored AS MATERIALIZED (
    SELECT
        source, run_id, series, measure, model, month, actual,
        forecast - actual AS error,
        abs(model_forecast - actual) AS model_miss,
        forecast <> model_forecast AS adjusted,
        (actual BETWEEN p10 AND p90)::INTEGER AS inside_80,
        (actual BETWEEN lower_95 AND upper_95)::INTEGER AS inside_95
    FROM forecast_history
    JOIN due USING (source, series, measure, month)
    WHERE forecast IS NOT NULL
),

standing AS (
    SELECT
        scored.*,
        kind,
        (date_diff('month', first_month, month) + 1)::INTEGER AS months_ahead,
        (month - to_years((months_ahead + 11) // 12))::DATE AS naive_month
    FROM scored
    JOIN standing_starts USING (source, run_id, series, measure)
),

errors AS (
    SELECT standing.*, abs(error) AS miss, abs(naive - actual) AS naive_miss
    FROM standing
    LEFT JOIN (SELECT source, series, measure, month AS naive_month, value AS naive FROM actuals)
        USING (source, series, measure, naive_month)
)

SELECT
    source, series, measure, model, months_ahead, kind,
    month AS last_month,
    1 AS sum_months,
    actual AS sum_actual,
    error AS sum_error,
    miss AS sum_miss,
    error * error AS sum_squared_error,
    if(actual <> 0, 1, NULL) AS sum_months_nonzero,
    miss / nullif(abs(actual), 0) AS sum_relative_miss,
    if(inside_80 IS NULL, NULL, 1) AS sum_months_with_80,
    inside_80 AS sum_inside_80,
    if(inside_95 IS NULL, NULL, 1) AS sum_months_with_95,
    inside_95 AS sum_inside_95,
    if(naive_miss IS NULL, NULL, 1) AS sum_months_compared,
    if(naive_miss IS NULL, NULL, miss) AS sum_compared_miss,
    naive_miss AS sum_naive_miss,
    if(adjusted, 1, 0) AS sum_months_adjusted,
    if(adjusted, miss, NULL) AS sum_adjusted_miss,
    if(adjusted, model_miss, NULL) AS sum_unadjusted_miss,
    if(adjusted, model_miss - miss, NULL) AS sum_adjustment_gain
FROM errors
