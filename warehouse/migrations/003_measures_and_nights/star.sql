-- One row per edition, segment of a property, channel, measure and month. Pruned to the latest edition.
CREATE TABLE segment_channels (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    series VARCHAR NOT NULL,  -- the segment's
    channel VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    month DATE NOT NULL,
    value DOUBLE NOT NULL
);
