SELECT * EXCLUDE (first_run_id, layout_digest, dated, content_digest, dimensions)
FROM loads
ORDER BY load_id
