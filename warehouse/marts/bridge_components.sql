FROM bridge_components SEMI JOIN current_editions USING (source, run_id)
