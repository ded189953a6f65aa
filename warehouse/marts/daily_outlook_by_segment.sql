FROM daily_outlook_by_segment SEMI JOIN current_editions USING (source, run_id)
