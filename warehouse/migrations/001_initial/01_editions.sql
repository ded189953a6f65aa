-- One row per trained model.
CREATE TABLE models (
    model_id VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    action VARCHAR NOT NULL,
    reason VARCHAR NOT NULL,
    parent_id VARCHAR,
    origin DATE NOT NULL,
    retrained_origin DATE NOT NULL,
    data_digest VARCHAR NOT NULL,
    settings VARCHAR NOT NULL,
    seed BIGINT NOT NULL,
    training_loss DOUBLE,
    validation_loss DOUBLE,
    trained_at TIMESTAMP NOT NULL,
    weights BLOB,  -- null once pruned
    weights_sha256 VARCHAR NOT NULL
);

-- One row per source and run that made a forecast.
CREATE TABLE editions (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    official BOOLEAN NOT NULL DEFAULT false,
    released_at TIMESTAMP,
    origin DATE NOT NULL,
    as_of DATE NOT NULL,
    horizon INTEGER NOT NULL,
    model VARCHAR NOT NULL,
    model_id VARCHAR NOT NULL,
    decision VARCHAR NOT NULL,
    reason VARCHAR NOT NULL,
    settings VARCHAR NOT NULL,
    inputs_digest VARCHAR NOT NULL,
    notes VARCHAR,
    created_at TIMESTAMP NOT NULL
);

-- One row per configured source: its latest good edition.
CREATE VIEW current_editions AS
SELECT editions.*
FROM editions
JOIN sources ON sources.source = editions.source AND sources.current_run_id = editions.run_id
WHERE sources.configured;

-- One row per edition, series, measure and month. Never rewritten.
CREATE TABLE forecast_history (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    month DATE NOT NULL,
    forecast DOUBLE,
    p10 DOUBLE,
    p20 DOUBLE,
    p30 DOUBLE,
    p40 DOUBLE,
    p50 DOUBLE,
    p60 DOUBLE,
    p70 DOUBLE,
    p80 DOUBLE,
    p90 DOUBLE,
    lower_95 DOUBLE,
    upper_95 DOUBLE,
    model VARCHAR NOT NULL,
    model_forecast DOUBLE
);

-- One row per source, series, measure and month, as the current edition saw it: with aliases joined, and
-- with computed totals and ratios.
CREATE TABLE actuals (
    source VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    month DATE NOT NULL,
    value DOUBLE,
    flag VARCHAR
);

-- One row per edition, series, measure and recent month: what a later bridge compares its actuals with.
CREATE TABLE edition_actuals AS SELECT NULL::VARCHAR AS run_id, * FROM actuals;

-- One row per source, series and measure of the current edition.
CREATE TABLE series (
    source VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    parent VARCHAR,
    level INTEGER,
    is_leaf BOOLEAN NOT NULL,
    unit VARCHAR,
    last_month DATE,
    state VARCHAR NOT NULL
);

-- One row per total of the current edition and leaf under it.
CREATE TABLE series_parts (
    source VARCHAR NOT NULL,
    total VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    leaf VARCHAR NOT NULL
);

-- One row that describes the published copy, or none while that copy lags the warehouse.
CREATE TABLE published_copy (signature VARCHAR NOT NULL);
