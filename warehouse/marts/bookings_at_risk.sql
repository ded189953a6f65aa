FROM bookings_at_risk SEMI JOIN current_editions USING (source, run_id)
