SELECT make_timestamp(epoch_us(now())) AS published_at, max(run_id) AS run_id
FROM runs
