-- One row per command that wrote to the warehouse. Times are UTC throughout.
CREATE TABLE runs (
    run_id VARCHAR NOT NULL,
    command VARCHAR NOT NULL,
    as_of DATE NOT NULL,
    status VARCHAR NOT NULL,
    started_at TIMESTAMP NOT NULL,
    finished_at TIMESTAMP,
    message VARCHAR,
    flow_run_id VARCHAR
);

-- One row per source that has ever been configured.
CREATE TABLE sources (
    source VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    configured BOOLEAN NOT NULL,
    current_run_id VARCHAR,  -- its latest good edition
    failure VARCHAR,         -- why the last run could not finish it
    checked_at TIMESTAMP,
    request_digest VARCHAR,  -- the address and layout that the validators belong to
    validators VARCHAR       -- JSON, for conditional requests
);

-- One row per file read.
CREATE TABLE loads (
    load_id INTEGER NOT NULL,
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    file VARCHAR NOT NULL,
    sha256 VARCHAR NOT NULL,
    layout_digest VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    loaded_at TIMESTAMP NOT NULL,
    dated BOOLEAN NOT NULL,
    known_at DATE,
    withdrawn_at TIMESTAMP,
    window_start DATE,
    window_end DATE,
    accepted_rows BIGINT,
    rejected_rows BIGINT,
    message VARCHAR,
    content_digest VARCHAR,
    dimensions VARCHAR  -- JSON records: what the file says of each series
);

-- One row per load that counts, numbered from the oldest vintage to the newest.
-- Undated files of one run have only their last month to order them by.
CREATE VIEW vintages AS
SELECT *, row_number() OVER (ORDER BY known_at, run_id, window_end, file, load_id) AS vintage
FROM loads
WHERE status = 'accepted';

-- One row per load, series, measure and month. A load keeps all its values, not only those that changed,
-- so that any load can be withdrawn or arrive out of order.
CREATE TABLE observations (
    load_id INTEGER NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    month DATE NOT NULL,
    value DOUBLE,
    flag VARCHAR
);

-- One row per load and booking.
CREATE TABLE bookings (
    load_id INTEGER NOT NULL,
    property VARCHAR NOT NULL,
    arrival DATE NOT NULL,
    departure DATE NOT NULL,
    status VARCHAR NOT NULL,
    rooms DOUBLE NOT NULL,
    booking_id VARCHAR,
    booked_on DATE,
    cancelled_on DATE,
    revenue DOUBLE,
    currency VARCHAR,
    guests DOUBLE,
    segment VARCHAR,
    channel VARCHAR,
    deposit VARCHAR,
    customer_type VARCHAR,
    room_type VARCHAR,
    meal VARCHAR,
    repeat_guest DOUBLE,
    previous_cancellations DOUBLE,
    country VARCHAR,
    assigned_room_type VARCHAR,
    booking_changes DOUBLE,
    parking_spaces DOUBLE,
    special_requests DOUBLE
);

-- One row per load, property and span of arrival dates that the export covers.
CREATE TABLE booking_windows (
    load_id INTEGER NOT NULL,
    property VARCHAR NOT NULL,
    first_arrival DATE NOT NULL,
    last_arrival DATE NOT NULL,
    exported_on DATE NOT NULL
);

-- A source's exports merged, under the last of them, so that a new export costs one merge and not all.
CREATE TABLE merges (source VARCHAR NOT NULL, load_ids INTEGER[] NOT NULL);
CREATE TABLE merged_bookings AS FROM bookings;
CREATE TABLE merged_windows AS FROM booking_windows;

-- One row per row that was left out of a load.
CREATE TABLE rejected_rows (
    load_id INTEGER NOT NULL,
    line BIGINT,
    reason VARCHAR NOT NULL,
    content VARCHAR
);

-- One row per load and expectation.
CREATE TABLE checks (
    load_id INTEGER NOT NULL,
    expectation VARCHAR NOT NULL,
    column_name VARCHAR,
    passed BOOLEAN NOT NULL,
    failing_rows BIGINT NOT NULL,
    detail VARCHAR
);
