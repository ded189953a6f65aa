SELECT
    source, run_id, origin, as_of, horizon, editions.kind, official, released_at,
    coalesce(run_id = current_run_id, false) AS is_current,
    model, model_id, decision, reason, settings, notes, created_at
FROM editions
JOIN sources USING (source)
ORDER BY source, run_id
