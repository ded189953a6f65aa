-- How a series' measure relates to the others of that series. Null until the source's next edition.
ALTER TABLE series ADD COLUMN numerator VARCHAR;
ALTER TABLE series ADD COLUMN denominator VARCHAR;
ALTER TABLE series ADD COLUMN factor DOUBLE;
ALTER TABLE series ADD COLUMN follows VARCHAR;

ALTER TABLE periods ADD COLUMN base_period VARCHAR;
ALTER TABLE periods ADD COLUMN chance_of_recovery DOUBLE;

-- One row per edition, series and dimension that has one label for the whole series. Pruned to the latest edition.
CREATE TABLE series_dimensions (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    dimension VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    label VARCHAR NOT NULL
);

-- One row per edition, series, measure, month and component. Pruned to the editions that a bridge may start from.
CREATE TABLE components (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    month DATE NOT NULL,
    component VARCHAR NOT NULL,
    effect DOUBLE NOT NULL
);

-- One row per row of `bridge` and component that changed. Pruned to the latest edition.
CREATE TABLE bridge_components (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    period VARCHAR NOT NULL,
    component VARCHAR NOT NULL,
    change DOUBLE NOT NULL
);

-- One row per edition, stated assumption, series and measure.
CREATE TABLE assumptions (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    description VARCHAR NOT NULL,
    reason VARCHAR,
    status VARCHAR NOT NULL,
    effect DOUBLE NOT NULL
);

-- One row per edition and change of a scenario that moves nothing.
CREATE TABLE scenario_notes (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    scenario VARCHAR NOT NULL,
    note VARCHAR NOT NULL
);

-- One row per edition, and month of an override that the edition compared with applied and the file no longer has.
CREATE TABLE dropped_overrides (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    previous_run_id VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    month DATE NOT NULL,
    kind VARCHAR NOT NULL,
    value DOUBLE NOT NULL,
    author VARCHAR,
    reason VARCHAR,
    effect DOUBLE NOT NULL
);
