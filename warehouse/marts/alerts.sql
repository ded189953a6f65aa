WITH told AS (
    -- A replayed alert is history, and must never pass for one that needs attention today.
    SELECT * REPLACE (
        if(kind = 'replayed', 'resolved', status) AS status,
        concat_ws(' ', if(kind = 'replayed', 'In a replay:', NULL), message, action) AS message
    )
    FROM alerts
)

SELECT
    alert_id,
    row_number() OVER (
        ORDER BY status = 'resolved', severity <> 'critical', size IS NOT NULL,
            -- Visitors and money cannot be compared, but their shares of their sources can.
            severity = 'info', share DESC NULLS LAST, size DESC, opened_at DESC, alert_id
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
    message,
    action,
    kind,
    opened_run_id,
    run_id,
    opened_at,
    resolved_at
FROM told
ORDER BY rank
