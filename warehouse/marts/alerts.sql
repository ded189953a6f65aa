SELECT
    alert_id,
    row_number() OVER (
        ORDER BY status = 'resolved', severity <> 'critical', size DESC NULLS FIRST, opened_at DESC, alert_id
    ) AS rank,
    rule,
    severity,
    status,
    source,
    series,
    measure,
    month,
    first_month,
    last_month,
    expected,
    observed,
    size,
    unit,
    share,
    concat_ws(' ', message, action) AS message,
    action,
    kind,
    opened_run_id,
    run_id,
    opened_at,
    resolved_at
FROM alerts
ORDER BY rank
