WITH scored AS (
    SELECT forecasts.*, actuals.value AS actual, earlier.value AS seasonal_naive
    FROM standing_forecasts AS forecasts
    JOIN actuals USING (source, series, measure, month)
    LEFT JOIN actuals AS earlier
        ON earlier.source = forecasts.source
        AND earlier.series = forecasts.series
        AND earlier.measure = forecasts.measure
        AND earlier.month = (forecasts.month - to_years((forecasts.months_ahead + 11) // 12))::DATE
    WHERE actuals.value IS NOT NULL AND forecasts.forecast IS NOT NULL
),

errors AS (
    SELECT
        *,
        forecast - actual AS error,
        abs(seasonal_naive - actual) AS naive_miss,
        abs(model_forecast - actual) AS model_miss,
        forecast <> model_forecast AS adjusted
    FROM scored
)

SELECT
    source,
    series,
    measure,
    model,
    months_ahead,
    kind,
    count(*) AS months_scored,
    max(month) AS last_month,
    avg(abs(error)) AS mae,
    sqrt(avg(error * error)) AS rmse,
    100 * avg(abs(error) / nullif(abs(actual), 0)) AS mape,
    avg(error) AS bias,
    100 * sum(error) / nullif(sum(actual), 0) AS bias_percent,
    avg((actual BETWEEN p10 AND p90)::INTEGER) AS coverage_80,
    avg((actual BETWEEN lower_95 AND upper_95)::INTEGER) AS coverage_95,
    avg(naive_miss) AS seasonal_naive_mae,
    sum(abs(error)) FILTER (naive_miss IS NOT NULL) / nullif(sum(naive_miss), 0) AS relative_mae,
    count(*) FILTER (adjusted) AS months_adjusted,
    avg(abs(error)) FILTER (adjusted) AS adjusted_mae,
    avg(model_miss) FILTER (adjusted) AS unadjusted_mae,
    avg(model_miss - abs(error)) FILTER (adjusted) AS adjustment_gain
FROM errors
GROUP BY source, series, measure, model, months_ahead, kind
ORDER BY source, series, measure, model, months_ahead, kind
