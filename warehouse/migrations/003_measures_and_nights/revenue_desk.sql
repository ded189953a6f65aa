-- One row per edition, property and night that is over. Pruned to the latest editions.
CREATE TABLE nightly_actuals (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    property VARCHAR NOT NULL,
    night DATE NOT NULL,
    available_rooms DOUBLE,
    room_nights DOUBLE NOT NULL,
    revenue DOUBLE,
    arrivals DOUBLE
);

-- One row per edition, series, measure and budgeted month or year. Pruned to the latest editions.
CREATE TABLE budgets (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    property VARCHAR NOT NULL,
    level VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    period_kind VARCHAR NOT NULL,
    period VARCHAR NOT NULL,
    first_month DATE NOT NULL,
    last_month DATE NOT NULL,
    months_forecast INTEGER NOT NULL,
    budget DOUBLE NOT NULL,
    forecast DOUBLE,
    variance DOUBLE,
    variance_share DOUBLE,
    chance_of_budget DOUBLE
);

-- Null for a line that names months.
ALTER TABLE overrides ADD COLUMN first_night DATE;
ALTER TABLE overrides ADD COLUMN last_night DATE;
