SELECT
    source, series, measure, month,
    lag(value) OVER (PARTITION BY source, series, measure, month ORDER BY vintage) AS old_value,
    value AS new_value,
    known_at, loaded_at AS revised_at, load_id, run_id
FROM changes
JOIN vintages USING (load_id)
-- Most figures were never revised, and need no sorting.
WHERE value IS NOT NULL AND hash(series, measure, month) IN (
    SELECT hash(series, measure, month) FROM changes GROUP BY 1 HAVING count(*) > 1
)
-- Sums of the same revenue in another order differ in their last digits.
QUALIFY abs(new_value - old_value) > 1e-9 * abs(old_value)
ORDER BY source, series, measure, month, vintage
