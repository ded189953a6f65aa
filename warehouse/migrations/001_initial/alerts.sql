-- One row per alert. A condition that lasts keeps its row, with its numbers brought up to date.
CREATE TABLE alerts (
    alert_id VARCHAR NOT NULL,
    source VARCHAR,  -- null for a failure of the run itself
    kind VARCHAR NOT NULL,
    topic VARCHAR NOT NULL,  -- with series and measure, what makes two findings the same condition
    rule VARCHAR NOT NULL,
    severity VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    series VARCHAR,
    measure VARCHAR,
    month DATE,
    first_month DATE,
    last_month DATE,
    expected DOUBLE,
    observed DOUBLE,
    size DOUBLE,
    unit VARCHAR,
    share DOUBLE,
    message VARCHAR NOT NULL,
    action VARCHAR,
    opened_run_id VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    opened_at TIMESTAMP NOT NULL,
    resolved_at TIMESTAMP
);

-- One row per condition that a user has asked not to hear of, now or when it comes back.
CREATE TABLE mutes (
    source VARCHAR,
    topic VARCHAR NOT NULL,
    series VARCHAR,
    measure VARCHAR,
    until DATE
);

-- One row per alert, severity and channel that was to be told. A channel is the name of an environment
-- variable, because the address in it is a secret.
CREATE TABLE deliveries (
    alert_id VARCHAR NOT NULL,
    severity VARCHAR NOT NULL,
    channel VARCHAR NOT NULL,
    delivered_at TIMESTAMP  -- null where the attempt failed
);

-- One row per edition for which a retrain was judged on held-out months and turned down.
CREATE TABLE failed_retrains (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL
);

-- One row per source whose model a user has pinned.
CREATE TABLE pins (
    source VARCHAR NOT NULL,
    model_id VARCHAR NOT NULL
);
