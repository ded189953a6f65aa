-- One row per edition, series, measure and whole quarter or year.
CREATE TABLE periods (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    period_kind VARCHAR NOT NULL,
    period VARCHAR NOT NULL,
    first_month DATE NOT NULL,
    last_month DATE NOT NULL,
    months_forecast INTEGER NOT NULL,
    actual_so_far DOUBLE,
    forecast DOUBLE NOT NULL,
    p10 DOUBLE,
    p50 DOUBLE,
    p90 DOUBLE,
    lower_95 DOUBLE,
    upper_95 DOUBLE,
    last_year DOUBLE,
    growth DOUBLE,
    base_year DOUBLE,
    growth_on_base_year DOUBLE,
    target DOUBLE,
    chance_of_target DOUBLE
);

-- One row per edition, scenario, series, measure and month.
CREATE TABLE scenarios (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    scenario VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    month DATE NOT NULL,
    forecast DOUBLE,
    p10 DOUBLE,
    p50 DOUBLE,
    p90 DOUBLE,
    lower_95 DOUBLE,
    upper_95 DOUBLE,
    baseline DOUBLE,
    difference DOUBLE
);

-- One row per edition, series, measure and year that both it and the edition it is compared with cover whole.
CREATE TABLE bridge (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    previous_run_id VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    period VARCHAR NOT NULL,
    first_month DATE NOT NULL,
    previous_forecast DOUBLE NOT NULL,
    new_actuals DOUBLE NOT NULL,
    revisions DOUBLE NOT NULL,
    model_change DOUBLE NOT NULL,
    overrides DOUBLE NOT NULL,
    forecast DOUBLE NOT NULL,
    difference DOUBLE NOT NULL
);

-- One row per edition, line of the overrides file and month that the line names.
CREATE TABLE overrides (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    line INTEGER NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    month DATE NOT NULL,
    kind VARCHAR NOT NULL,
    value DOUBLE NOT NULL,
    author VARCHAR,
    reason VARCHAR,
    expires_on DATE,
    status VARCHAR NOT NULL,
    forecast_before DOUBLE,
    forecast_after DOUBLE
);
