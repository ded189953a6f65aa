SELECT source, run_id, file, checks.*
FROM checks
JOIN loads USING (load_id)
ORDER BY load_id, expectation, column_name
