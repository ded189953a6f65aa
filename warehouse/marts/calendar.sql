WITH span AS (
    SELECT min(month) AS first_month, max(month) AS last_month
    FROM (
        SELECT month FROM actuals
        UNION ALL
        SELECT month FROM forecast_history SEMI JOIN current_editions USING (source, run_id)
    )
),

-- One row a month can hold one fiscal year, so sources that set different ones leave it empty.
fiscal AS (
    SELECT CASE WHEN count(DISTINCT start) <= 1 THEN coalesce(min(start), 1)::INTEGER END AS start
    FROM (SELECT month(first_month) AS start FROM {periods} WHERE period_kind = 'year')
    WHERE start <> 1
),

months AS (
    SELECT
        unnest(
            generate_series(date_trunc('year', first_month), make_date(year(last_month), 12, 1), INTERVAL 1 MONTH)
        )::DATE AS month
    FROM span
)

SELECT
    month,
    year(month)::INTEGER AS year,
    quarter(month)::INTEGER AS quarter,
    month(month)::INTEGER AS month_of_year,
    monthname(month) AS month_name,
    day(last_day(month))::INTEGER AS days,
    year(month - to_months(start - 1))::INTEGER AS fiscal_year,
    quarter(month - to_months(start - 1))::INTEGER AS fiscal_quarter,
    month(month - to_months(start - 1))::INTEGER AS fiscal_month,
    fiscal_year || if(start = 1, '', printf('/%02d', (fiscal_year + 1) % 100)) AS fiscal_year_name
FROM months, fiscal
ORDER BY month
