SELECT * EXCLUDE (layout_digest, content_digest, dimensions)
FROM loads
ORDER BY load_id
