-- What the monthly model found in the history. Each is pruned to the latest edition.

-- One row per edition, series, measure and shock.
CREATE TABLE shocks (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    first_month DATE NOT NULL,
    last_month DATE NOT NULL,
    ongoing BOOLEAN NOT NULL,
    declared BOOLEAN NOT NULL,
    lowest_share DOUBLE NOT NULL
);

-- One row per edition, series, measure and month that the model did not take at face value.
CREATE TABLE outliers (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    month DATE NOT NULL,
    kind VARCHAR NOT NULL,
    value DOUBLE NOT NULL,
    factor DOUBLE
);

-- One row per edition, series, measure and driver.
CREATE TABLE driver_effects (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    driver VARCHAR NOT NULL,
    lag INTEGER NOT NULL,
    elasticity DOUBLE NOT NULL,
    per VARCHAR NOT NULL,
    basis VARCHAR NOT NULL
);
