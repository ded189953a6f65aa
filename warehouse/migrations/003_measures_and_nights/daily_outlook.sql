-- The table now lists each of 365 nights. The books of a night that no export shows are unknown, and reports by
-- night have no arrivals.
ALTER TABLE daily_outlook ALTER COLUMN on_the_books DROP NOT NULL;
ALTER TABLE daily_outlook ALTER COLUMN expected_cancellations DROP NOT NULL;
ALTER TABLE daily_outlook ALTER COLUMN still_to_come DROP NOT NULL;
ALTER TABLE daily_outlook ALTER COLUMN arrivals DROP NOT NULL;

-- Null until the source's next edition.
ALTER TABLE daily_outlook ADD COLUMN as_of DATE;
ALTER TABLE daily_outlook ADD COLUMN revenue_on_the_books DOUBLE;
ALTER TABLE daily_outlook ADD COLUMN adr_on_the_books DOUBLE;
ALTER TABLE daily_outlook ADD COLUMN pickup_1_day DOUBLE;
ALTER TABLE daily_outlook ADD COLUMN pickup_7_days DOUBLE;
ALTER TABLE daily_outlook ADD COLUMN pickup_28_days DOUBLE;
ALTER TABLE daily_outlook ADD COLUMN last_year_night DATE;
ALTER TABLE daily_outlook ADD COLUMN last_year_revenue DOUBLE;
ALTER TABLE daily_outlook ADD COLUMN adr DOUBLE;
ALTER TABLE daily_outlook ADD COLUMN chance_of_selling_out DOUBLE;

-- One row per edition, segment of a property and night of the next 365.
CREATE TABLE daily_outlook_by_segment (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    property VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    segment VARCHAR NOT NULL,
    night DATE NOT NULL,
    on_the_books DOUBLE,
    revenue_on_the_books DOUBLE,
    adr_on_the_books DOUBLE,
    pickup_1_day DOUBLE,
    pickup_7_days DOUBLE,
    pickup_28_days DOUBLE,
    same_time_last_year DOUBLE,
    last_year_final DOUBLE,
    last_year_revenue DOUBLE,
    expected_cancellations DOUBLE,
    still_to_come DOUBLE,
    forecast DOUBLE NOT NULL,
    revenue DOUBLE,
    adr DOUBLE
);
