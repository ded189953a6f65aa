FROM bridge SEMI JOIN current_editions USING (source, run_id)
