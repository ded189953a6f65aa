WITH months AS (
    SELECT source, series, measure, month, false AS is_forecast, value, value AS actual
    FROM actuals
    SEMI JOIN current_editions USING (source)
    WHERE value IS NOT NULL

    UNION ALL BY NAME

    SELECT
        source, series, measure, month, true AS is_forecast, forecast AS value,
        forecast, p10, p90, lower_95, upper_95, model_forecast
    FROM forecast_history
    SEMI JOIN current_editions USING (source, run_id)
    ANTI JOIN (FROM actuals WHERE value IS NOT NULL) AS known USING (source, series, measure, month)
)

SELECT months.*, parent, level, is_leaf, unit, CASE WHEN is_leaf THEN value END AS leaf_value, kind
FROM months
JOIN series USING (source, series, measure)
