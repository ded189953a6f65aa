FROM actuals
SEMI JOIN current_editions USING (source)
