WITH tops AS (
    SELECT source, series, measure
    FROM series
    WHERE parent IS NULL AND (source, series, measure) IN (SELECT (source, parent, measure) FROM series)
),

-- A file's headings are its publisher's own. Any that is not recognised describes the market.
roles AS (
    SELECT
        *,
        CASE
            WHEN regexp_matches(dimension, 'market|countr|origin|residen|nationalit', 'i') THEN 'market'
            WHEN regexp_matches(dimension, 'propert|^hotel$', 'i') THEN 'property'
            WHEN regexp_matches(dimension, 'segment|purpose|motiv|type|categor', 'i') THEN 'segment'
            WHEN regexp_matches(dimension, 'channel|mode|transport', 'i') THEN 'channel'
            WHEN regexp_matches(dimension, 'regi[oó]n|continent', 'i') THEN 'region'
            WHEN regexp_matches(dimension, 'state|provinc|zone|area|island|destination', 'i') THEN 'place'
        END AS role
    FROM series_dimensions
    SEMI JOIN current_editions USING (source, run_id)
),

labels AS (
    SELECT
        source,
        series,
        coalesce(
            string_agg(label, ' / ' ORDER BY position) FILTER (role = 'market'),
            string_agg(label, ' / ' ORDER BY position) FILTER (role IS NULL)
        ) AS market,
        coalesce(
            string_agg(label, ' / ' ORDER BY position) FILTER (role = 'region'),
            string_agg(label, ' / ' ORDER BY position) FILTER (role = 'place')
        ) AS region,
        string_agg(label, ' / ' ORDER BY position) FILTER (role = 'property') AS property,
        string_agg(label, ' / ' ORDER BY position) FILTER (role = 'segment') AS segment,
        string_agg(label, ' / ' ORDER BY position) FILTER (role = 'channel') AS channel
    FROM roles
    GROUP BY source, series
),

-- "million USD" becomes a million times "USD", so that sources in different multiples add up.
units AS (
    SELECT
        source, series, measure, series.kind, sources.kind = 'bookings' AS is_hotel, parent, is_leaf,
        regexp_extract(unit, '^(?:thousand|million|billion|\d[\d,.e+]*)(?: |$)') AS multiple,
        coalesce(
            MAP {'thousand': 1e3, 'million': 1e6, 'billion': 1e9}[trim(multiple)],
            try_cast(replace(multiple, ',', '') AS DOUBLE),
            1
        ) AS multiplier,
        nullif(substr(unit, length(multiple) + 1), '') AS base_unit,
        (source, parent, measure) IN (SELECT (source, series, measure) FROM tops) AS is_under_top
    FROM series
    JOIN sources USING (source)
    WHERE is_leaf OR (source, series, measure) IN (SELECT (source, series, measure) FROM tops)
),

fiscal_years AS (
    SELECT source, month(min(first_month))::INTEGER AS start FROM {periods} WHERE period_kind = 'year' GROUP BY source
),

-- All that is worked out from text, once for each leaf and for each top total. The latter has what is unallocated.
described AS MATERIALIZED (
    SELECT
        source, series, measure, is_leaf, multiplier,
        row_number() OVER () AS id,
        coalesce(kind = 'stock', false) AS is_stock,
        coalesce(start, 1) AS fiscal_start,
        CASE
            WHEN is_hotel THEN NULL
            WHEN NOT is_leaf THEN 'Unallocated'
            WHEN labels.series IS NULL THEN units.series
            ELSE labels.market
        END AS market,
        CASE WHEN is_leaf AND NOT is_hotel THEN coalesce(labels.region, if(is_under_top, NULL, parent)) END AS region,
        coalesce(labels.property, CASE WHEN is_hotel THEN coalesce(parent, units.series) END) AS property,
        labels.segment,
        labels.channel,
        base_unit AS unit,
        nullif(regexp_extract(base_unit, '^([A-Z][A-Z][A-Z]|dollars|pounds|yen|euros)\b'), '') AS currency
    FROM units
    LEFT JOIN labels USING (source, series)
    LEFT JOIN fiscal_years USING (source)
),

-- As in `outlook`, whose sorting of every row would double the cost of this table.
figures AS MATERIALIZED (
    SELECT id, is_leaf, month, false AS is_forecast, value
    FROM actuals
    SEMI JOIN current_editions USING (source)
    JOIN described USING (source, series, measure)
    WHERE value IS NOT NULL

    UNION ALL

    SELECT id, is_leaf, month, true, forecast
    FROM forecast_history
    SEMI JOIN current_editions USING (source, run_id)
    ANTI JOIN (FROM actuals WHERE value IS NOT NULL) AS known USING (source, series, measure, month)
    JOIN described USING (source, series, measure)
),

crossed AS (
    SELECT id, month, segment_channels.channel, value
    FROM segment_channels
    SEMI JOIN current_editions USING (source, run_id)
    JOIN described USING (source, series, measure)
),

leaf_sums AS (
    SELECT total.id, month, sum(value) AS leaf_sum
    FROM series_parts AS part
    JOIN described AS total ON (total.source, total.series, total.measure) = (part.source, part.total, part.measure)
    JOIN described AS leaf ON (leaf.source, leaf.series, leaf.measure) = (part.source, part.leaf, part.measure)
    JOIN figures ON figures.id = leaf.id
    GROUP BY ALL
),

cells AS (
    SELECT id, month, is_forecast, NULL AS channel, value FROM figures ANTI JOIN crossed USING (id) WHERE is_leaf

    UNION ALL

    SELECT id, month, is_forecast, channel, crossed.value FROM crossed JOIN figures USING (id, month)

    UNION ALL

    -- Where a market is suppressed or began late, the leaves alone would fall short of the published total.
    SELECT id, month, is_forecast, NULL, round(value - coalesce(leaf_sum, 0), 6) AS gap
    FROM figures
    LEFT JOIN leaf_sums USING (id, month)
    WHERE NOT is_leaf AND NOT is_forecast AND abs(gap) > 1e-6 * abs(value)
)

SELECT
    source, series, measure, month, is_forecast, market, region, property, segment,
    coalesce(cells.channel, described.channel) AS channel,
    unit,
    currency,
    (year(month) - (month(month) < fiscal_start)::INTEGER)::INTEGER AS fiscal_year,
    CASE WHEN NOT is_stock THEN cells.value * multiplier END AS value,
    CASE WHEN is_stock THEN cells.value * multiplier END AS stock
FROM cells
JOIN described USING (id)
