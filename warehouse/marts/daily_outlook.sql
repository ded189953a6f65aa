FROM daily_outlook SEMI JOIN current_editions USING (source, run_id)
