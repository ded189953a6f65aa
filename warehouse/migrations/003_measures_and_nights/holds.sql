-- The last run that read the file, or that it stopped again.
ALTER TABLE loads ADD COLUMN last_run_id VARCHAR;
-- Why the audit held it. This stays when a person accepts it.
ALTER TABLE loads ADD COLUMN hold_reason VARCHAR;
-- The settings and the other loads that it was held against. It is audited again when they change.
ALTER TABLE loads ADD COLUMN audit_digest VARCHAR;
-- Of a reading under new settings: the accepted load of the same bytes.
ALTER TABLE loads ADD COLUMN rereads INTEGER;
-- JSON: what the reader found, which the next file is read with. Earlier formats recorded none.
ALTER TABLE loads ADD COLUMN layout VARCHAR;
-- A fingerprint of all that it says beside its rows: dimensions, measures and scope.
ALTER TABLE loads ADD COLUMN description_digest VARCHAR;
-- Of an export: whether it is the whole of the books, a part or the changes, and whether it is by night.
ALTER TABLE loads ADD COLUMN scope VARCHAR DEFAULT 'whole';
ALTER TABLE loads ADD COLUMN by_night BOOLEAN DEFAULT false;

UPDATE loads SET last_run_id = run_id;

-- Earlier formats took a future year in the name of a file of statistics for its release date.
UPDATE loads SET dated = false, known_at = loaded_at::DATE
WHERE dimensions IS NOT NULL AND known_at > loaded_at::DATE + 1;

-- One row per load that counts, numbered from the oldest vintage to the newest.
-- Undated files of one run have only their last month to order them by.
CREATE OR REPLACE VIEW vintages AS
SELECT *, row_number() OVER (ORDER BY known_at, first_run_id, window_end, file, load_id) AS vintage
FROM loads
WHERE status = 'accepted';

-- `rows` for the rules on a file's rows, and `audit` for those on what it would change.
ALTER TABLE checks ADD COLUMN suite VARCHAR DEFAULT 'rows';
