FROM dropped_overrides SEMI JOIN current_editions USING (source, run_id)
