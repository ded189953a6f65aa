SELECT
    load_id, source, run_id, file, sha256, status, loaded_at, known_at, withdrawn_at, window_start, window_end,
    accepted_rows, rejected_rows,
    nullif(concat_ws(' ', if(status = 'accepted', NULL, hold_reason), message), '') AS message,
    last_run_id
FROM loads
ORDER BY load_id
