SELECT forecast_history.*, origin
FROM forecast_history
JOIN current_editions USING (source, run_id)
ORDER BY source, series, measure, month
