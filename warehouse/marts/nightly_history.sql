WITH forecasts AS (
    SELECT daily_outlook.* REPLACE (coalesce(daily_outlook.as_of, origin) AS as_of)
    FROM daily_outlook JOIN editions USING (source, run_id)
),

-- An edition that is made again from the same export replaces the first.
last_of_each_export AS (
    SELECT source, property, as_of, max(run_id) AS run_id FROM forecasts GROUP BY ALL
),

actuals AS (
    SELECT source, property, night, room_nights AS actual, revenue AS actual_revenue
    FROM nightly_actuals SEMI JOIN current_editions USING (source, run_id)
)

SELECT
    source,
    run_id,
    property,
    night,
    as_of,
    (night - as_of)::INTEGER AS days_ahead,
    on_the_books,
    revenue_on_the_books,
    forecast,
    p10,
    p90,
    revenue,
    chance_of_selling_out,
    available_rooms,
    actual,
    actual_revenue,
    forecast - actual AS error
FROM forecasts
SEMI JOIN last_of_each_export USING (source, property, as_of, run_id)
LEFT JOIN actuals USING (source, property, night)
