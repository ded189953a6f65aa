SELECT * EXCLUDE (run_id) FROM components SEMI JOIN current_editions USING (source, run_id)
