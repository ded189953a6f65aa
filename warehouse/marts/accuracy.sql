WITH spans AS (
    SELECT source, series, measure, coalesce(any_value(until), min(first_month)) AS since, 'infinity'::DATE AS until
    FROM forecast_starts
    LEFT JOIN settled_series USING (source, series, measure)
    GROUP BY source, series, measure
),

sums AS (
    SELECT source, series, measure, model, months_ahead, kind, max(last_month) AS last_month, sum(COLUMNS('^sum_'))
    FROM (FROM settled_scores UNION ALL BY NAME FROM {parts/scores})
    GROUP BY source, series, measure, model, months_ahead, kind
)

SELECT
    source,
    series,
    measure,
    model,
    months_ahead,
    kind,
    sum_months::BIGINT AS months_scored,
    last_month,
    sum_miss / sum_months AS mae,
    sqrt(sum_squared_error / sum_months) AS rmse,
    100 * (sum_relative_miss / sum_months_nonzero) AS mape,
    sum_error / sum_months AS bias,
    100 * sum_error / nullif(sum_actual, 0) AS bias_percent,
    sum_inside_80 / sum_months_with_80 AS coverage_80,
    sum_inside_95 / sum_months_with_95 AS coverage_95,
    sum_naive_miss / sum_months_compared AS seasonal_naive_mae,
    sum_compared_miss / nullif(sum_naive_miss, 0) AS relative_mae,
    sum_months_adjusted::BIGINT AS months_adjusted,
    sum_adjusted_miss / nullif(sum_months_adjusted, 0) AS adjusted_mae,
    sum_unadjusted_miss / nullif(sum_months_adjusted, 0) AS unadjusted_mae,
    sum_adjustment_gain / nullif(sum_months_adjusted, 0) AS adjustment_gain
FROM sums
ORDER BY source, series, measure, model, months_ahead, kind
