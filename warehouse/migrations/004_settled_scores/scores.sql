-- One row per series and measure whose forecasts of the months before `until` are summed in `settled_scores`.
CREATE TABLE settled_series (
    source VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    until DATE NOT NULL,
    digest HUGEINT NOT NULL  -- of the actuals and the editions that the sums rest on
);

-- One row per row of `accuracy`: the sums and counts behind it, over the settled months.
CREATE TABLE settled_scores (
    source VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    months_ahead INTEGER NOT NULL,
    kind VARCHAR NOT NULL,
    last_month DATE NOT NULL,
    sum_months BIGINT NOT NULL,
    sum_actual DOUBLE,
    sum_error DOUBLE,
    sum_miss DOUBLE,
    sum_squared_error DOUBLE,
    sum_months_nonzero BIGINT,
    sum_relative_miss DOUBLE,
    sum_months_with_80 BIGINT,
    sum_inside_80 BIGINT,
    sum_months_with_95 BIGINT,
    sum_inside_95 BIGINT,
    sum_months_compared BIGINT,
    sum_compared_miss DOUBLE,
    sum_naive_miss DOUBLE,
    sum_months_adjusted BIGINT,
    sum_adjusted_miss DOUBLE,
    sum_unadjusted_miss DOUBLE,
    sum_adjustment_gain DOUBLE
);
