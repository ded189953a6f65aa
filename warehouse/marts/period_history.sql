SELECT periods.*, origin, official
FROM periods
JOIN editions USING (source, run_id)
