FROM series_parts
SEMI JOIN current_editions USING (source)
ORDER BY source, measure, total, leaf
