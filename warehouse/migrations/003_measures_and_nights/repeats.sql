-- One row per accepted load and month, and for an export per property. Most files repeat the months of the
-- file before, so a month's rows in `observations` or `bookings` are stored once, under the first load that
-- had them. A load with no row here has all its rows under its own load_id.
CREATE TABLE load_months (
    load_id INTEGER NOT NULL,
    property VARCHAR NOT NULL,  -- empty for statistics
    month DATE NOT NULL,
    digest HUGEINT NOT NULL,
    stored_under INTEGER NOT NULL
);
