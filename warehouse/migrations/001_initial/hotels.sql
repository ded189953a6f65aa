-- One row per edition, series, measure and month: the books against last year's, the budget and the forecast.
CREATE TABLE pace (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    property VARCHAR NOT NULL,
    level VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    month DATE NOT NULL,
    as_of DATE NOT NULL,
    on_the_books DOUBLE,
    same_time_last_year DOUBLE,
    last_year_final DOUBLE,
    pickup DOUBLE,
    previous_as_of DATE,
    expected_cancellations DOUBLE,
    still_to_come DOUBLE,
    forecast DOUBLE NOT NULL,
    budget DOUBLE
);

-- One row per edition, property and night of the next 90.
CREATE TABLE daily_outlook (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    property VARCHAR NOT NULL,
    night DATE NOT NULL,
    available_rooms DOUBLE NOT NULL,
    on_the_books DOUBLE NOT NULL,
    same_time_last_year DOUBLE,
    last_year_final DOUBLE,
    expected_cancellations DOUBLE NOT NULL,
    still_to_come DOUBLE NOT NULL,
    forecast DOUBLE NOT NULL,
    p10 DOUBLE NOT NULL,
    p90 DOUBLE NOT NULL,
    occupancy DOUBLE,
    arrivals DOUBLE NOT NULL,
    revenue DOUBLE
);

-- One row per edition, property and open booking among the 100 with the most at stake.
CREATE TABLE bookings_at_risk (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    property VARCHAR NOT NULL,
    rank INTEGER NOT NULL,
    booking_id VARCHAR,
    booked_on DATE,
    arrival DATE NOT NULL,
    departure DATE NOT NULL,
    rooms DOUBLE,
    segment VARCHAR,
    channel VARCHAR,
    chance_of_cancelling DOUBLE NOT NULL,
    chance_of_no_show DOUBLE NOT NULL,
    room_nights_at_risk DOUBLE NOT NULL,
    revenue_at_risk DOUBLE
);

-- One row per edition, property and attribute of a booking.
CREATE TABLE cancellation_attributes (
    source VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    property VARCHAR NOT NULL,
    rank INTEGER NOT NULL,
    attribute VARCHAR NOT NULL,
    correlation DOUBLE NOT NULL,
    known_afterwards BOOLEAN NOT NULL
);
