FROM budgets SEMI JOIN current_editions USING (source, run_id)
