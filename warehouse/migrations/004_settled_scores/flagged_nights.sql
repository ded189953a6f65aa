-- One row per edition, property and night that is full or weak, or was and has not cleared. The next edition's
-- alerts pass over these nights. Pruned to the latest editions.
CREATE TABLE flagged_nights (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    property VARCHAR NOT NULL,
    night DATE NOT NULL,
    is_full BOOLEAN NOT NULL,
    is_weak BOOLEAN NOT NULL
);
