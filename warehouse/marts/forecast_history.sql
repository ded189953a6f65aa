SELECT forecast_history.*, origin, kind
FROM forecast_history
JOIN editions USING (source, run_id)
