-- One row per standing forecast that has an actual and is not yet in `settled_scores`, with that table's columns.
WITH unsettled AS (
    SELECT source, series, measure, coalesce(any_value(until), min(first_month)) AS since
    FROM forecast_starts
    LEFT JOIN settled_series USING (source, series, measure)
    GROUP BY ALL
),

due AS MATERIALIZED (
    SELECT source, series, measure, month, value AS actual
    FROM actuals
    JOIN unsettled USING (source, series, measure)
    WHERE month >= since AND value IS NOT NULL
),

errors AS (
    SELECT
        forecasts.*,
        actual,
        forecast - actual AS error,
        abs(error) AS miss,
        abs(earlier.value - actual) AS naive_miss,
        abs(model_forecast - actual) AS model_miss,
        forecast <> model_forecast AS adjusted
    FROM standing_forecasts AS forecasts
    JOIN due USING (source, series, measure, month)
    LEFT JOIN actuals AS earlier
        ON earlier.source = forecasts.source
        AND earlier.series = forecasts.series
        AND earlier.measure = forecasts.measure
        AND earlier.month = (forecasts.month - to_years((forecasts.months_ahead + 11) // 12))::DATE
    WHERE forecast IS NOT NULL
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
    if((actual BETWEEN p10 AND p90) IS NULL, NULL, 1) AS sum_months_with_80,
    (actual BETWEEN p10 AND p90)::INTEGER AS sum_inside_80,
    if((actual BETWEEN lower_95 AND upper_95) IS NULL, NULL, 1) AS sum_months_with_95,
    (actual BETWEEN lower_95 AND upper_95)::INTEGER AS sum_inside_95,
    if(naive_miss IS NULL, NULL, 1) AS sum_months_compared,
    if(naive_miss IS NULL, NULL, miss) AS sum_compared_miss,
    naive_miss AS sum_naive_miss,
    if(adjusted, 1, 0) AS sum_months_adjusted,
    if(adjusted, miss, NULL) AS sum_adjusted_miss,
    if(adjusted, model_miss, NULL) AS sum_unadjusted_miss,
    if(adjusted, model_miss - miss, NULL) AS sum_adjustment_gain
FROM errors
