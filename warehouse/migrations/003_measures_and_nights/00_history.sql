-- One row that describes the published files as they were last written. While they still match it, the next
-- publication keeps their history and adds to it.
CREATE TABLE published_files (signature VARCHAR NOT NULL);

-- One row per edition, series and measure, with the first month forecast: the one after its last actual.
-- As a view it read all forecast history in every run.
CREATE TABLE stored_starts AS FROM forecast_starts;
DROP VIEW forecast_starts;
ALTER TABLE stored_starts RENAME TO forecast_starts;
