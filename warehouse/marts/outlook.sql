FROM {parts/outlook_rows}
ORDER BY source, series, measure, month
