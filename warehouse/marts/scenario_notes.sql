FROM scenario_notes SEMI JOIN current_editions USING (source, run_id)
