FROM cancellation_attributes SEMI JOIN current_editions USING (source, run_id)
