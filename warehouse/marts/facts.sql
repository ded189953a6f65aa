WITH figures AS (
    FROM {outlook} WHERE kind IS DISTINCT FROM 'ratio'
),

crossed AS (
    FROM segment_channels SEMI JOIN current_editions USING (source, run_id)
),

tops AS (
    SELECT source, series, measure
    FROM series AS total
    WHERE parent IS NULL AND (source, series, measure) IN (SELECT (source, parent, measure) FROM series)
),

-- Where a market is suppressed or began late, the leaves alone would fall short of the published total.
unallocated AS (
    SELECT
        total.source, total.series, total.measure, total.month, false AS is_forecast, true AS is_unallocated,
        round(any_value(total.value) - coalesce(sum(leaf.value), 0), 6) AS value
    FROM (FROM figures SEMI JOIN tops USING (source, series, measure) WHERE NOT is_forecast) AS total
    JOIN series_parts AS part
        ON (part.source, part.total, part.measure) = (total.source, total.series, total.measure)
    LEFT JOIN figures AS leaf
        ON (leaf.source, leaf.series, leaf.measure, leaf.month) = (part.source, part.leaf, part.measure, total.month)
    GROUP BY ALL
    HAVING abs(any_value(total.value) - coalesce(sum(leaf.value), 0)) > 1e-6 * abs(any_value(total.value))
),

cells AS (
    SELECT source, series, measure, month, is_forecast, false AS is_unallocated, value
    FROM figures
    ANTI JOIN crossed USING (source, series, measure)
    WHERE is_leaf

    UNION ALL BY NAME

    SELECT source, series, measure, month, is_forecast, false AS is_unallocated, crossed.value, channel
    FROM crossed
    JOIN figures USING (source, series, measure, month)

    UNION ALL BY NAME

    FROM unallocated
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
        source, series, measure, series.kind, sources.kind = 'bookings' AS is_hotel, parent,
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
),

fiscal_years AS (
    SELECT source, month(min(first_month)) AS first_month
    FROM {periods}
    WHERE period_kind = 'year'
    GROUP BY source
)

SELECT
    source,
    cells.series,
    measure,
    month,
    is_forecast,
    CASE
        WHEN is_hotel THEN NULL
        WHEN is_unallocated THEN 'Unallocated'
        WHEN labels.series IS NULL THEN cells.series
        ELSE labels.market
    END AS market,
    CASE
        WHEN NOT is_hotel AND NOT is_unallocated THEN coalesce(labels.region, if(is_under_top, NULL, parent))
    END AS region,
    coalesce(labels.property, CASE WHEN is_hotel THEN coalesce(parent, cells.series) END) AS property,
    labels.segment,
    coalesce(cells.channel, labels.channel) AS channel,
    base_unit AS unit,
    nullif(regexp_extract(base_unit, '^([A-Z][A-Z][A-Z]|dollars|pounds|yen|euros)\b'), '') AS currency,
    year(month - to_months(coalesce(first_month, 1)::INTEGER - 1))::INTEGER AS fiscal_year,
    CASE WHEN units.kind IS DISTINCT FROM 'stock' THEN value * multiplier END AS value,
    CASE WHEN units.kind = 'stock' THEN value * multiplier END AS stock
FROM cells
JOIN units USING (source, series, measure)
LEFT JOIN labels USING (source, series)
LEFT JOIN fiscal_years USING (source)
ORDER BY source, measure, cells.series, channel, month
