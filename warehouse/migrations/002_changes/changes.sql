-- A file that is read again under new settings keeps the place that its first reading had.
ALTER TABLE loads ADD COLUMN first_run_id VARCHAR;
UPDATE loads SET first_run_id = run_id;

-- One row per load that counts, numbered from the oldest vintage to the newest.
-- Undated files of one run have only their last month to order them by.
CREATE OR REPLACE VIEW vintages AS
SELECT *, row_number() OVER (ORDER BY known_at, first_run_id, window_end, file, load_id) AS vintage
FROM loads
WHERE status = 'accepted';

-- An export keeps the monthly totals of its own properties. Those of the others were copies.
DELETE FROM observations
WHERE load_id IN (SELECT load_id FROM booking_windows)
    AND (load_id, series) NOT IN (SELECT (load_id, property) FROM booking_windows);

-- One row per load and observation that differs from the vintage before it. Most files repeat the whole
-- history, so reading these in place of `observations` keeps a run's time level over the years.
CREATE TABLE changes AS
SELECT observations.*
FROM observations
JOIN vintages USING (load_id)
QUALIFY (value, flag) IS DISTINCT FROM
    lag((value, flag)) OVER (PARTITION BY source, series, measure, month ORDER BY vintage);

-- One row per source: the loads, in order, that `changes` and the merged bookings are derived from.
DROP TABLE merges;
CREATE TABLE merges AS
SELECT source, list(load_id ORDER BY vintage) AS load_ids FROM vintages GROUP BY source;
