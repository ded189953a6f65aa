FROM series
SEMI JOIN current_editions USING (source)
ORDER BY source, measure, series
