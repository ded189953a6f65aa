-- One row per export and booking that it lists in a rejected row, and so has not dropped.
CREATE TABLE rejected_ids (load_id INTEGER NOT NULL, checksum BIGINT NOT NULL);
