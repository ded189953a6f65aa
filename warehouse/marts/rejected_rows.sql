SELECT source, run_id, file, load_id, line, reason, content
FROM rejected_rows
JOIN loads USING (load_id)
ORDER BY load_id, line
