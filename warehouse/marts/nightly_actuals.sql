SELECT
    *,
    room_nights / nullif(available_rooms, 0) AS occupancy,
    revenue / nullif(room_nights, 0) AS adr
FROM nightly_actuals SEMI JOIN current_editions USING (source, run_id)
