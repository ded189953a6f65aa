FROM driver_effects SEMI JOIN current_editions USING (source, run_id)
