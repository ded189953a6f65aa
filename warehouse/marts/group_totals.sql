WITH hotels AS (
    SELECT
        source,
        series,
        month,
        bool_or(is_forecast) AS is_forecast,
        any_value(nullif(unit, 'money')) FILTER (measure = 'revenue') AS currency,
        any_value(value) FILTER (measure = 'arrivals') AS arrivals,
        any_value(value) FILTER (measure = 'room_nights') AS room_nights,
        any_value(value) FILTER (measure = 'available_room_nights') AS available_room_nights,
        any_value(value) FILTER (measure = 'revenue') AS revenue
    FROM {parts/outlook_rows} AS outlook
    SEMI JOIN (SELECT source FROM sources WHERE kind = 'bookings') AS of_hotels USING (source)
    WHERE level = 0
    GROUP BY source, series, month
),

-- A sum that lacks a property, or mixes currencies, would pass for the group's.
sums AS (
    SELECT
        source,
        month,
        bool_or(is_forecast) AS is_forecast,
        count(*) AS properties,
        CASE WHEN count(DISTINCT currency) = 1 THEN min(currency) END AS currency,
        CASE WHEN count(arrivals) = count(*) THEN sum(arrivals) END AS arrivals,
        CASE WHEN count(room_nights) = count(*) THEN sum(room_nights) END AS room_nights,
        CASE
            WHEN count(available_room_nights) = count(*) THEN sum(available_room_nights)
        END AS available_room_nights,
        CASE WHEN count(revenue) = count(*) AND count(DISTINCT currency) <= 1 THEN sum(revenue) END AS revenue
    FROM hotels
    GROUP BY source, month
)

SELECT
    *,
    room_nights / nullif(available_room_nights, 0) AS occupancy,
    revenue / nullif(room_nights, 0) AS adr,
    revenue / nullif(available_room_nights, 0) AS revpar
FROM sums
ORDER BY source, month
