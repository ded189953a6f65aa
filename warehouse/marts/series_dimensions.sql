FROM series_dimensions SEMI JOIN current_editions USING (source, run_id)
