"""The columns of SDMX-CSV, versions 1 and 2."""

STRUCTURE_COLUMNS = (
    "DATAFLOW",
    "LAST UPDATE",
    "STRUCTURE",
    "STRUCTURE_ID",
    "STRUCTURE_NAME",
    "ACTION",
    "SERIES_KEY",
    "OBS_KEY",
)


def dimension_columns(header: list[str]) -> list[int]:
    """The positions of the dimensions' codes, in the order of a data key; none if this is not SDMX-CSV."""
    ids = [title.partition(":")[0].strip().upper() for title in header]  # with labels, `GEO: Country`
    if not ids or ids[0] not in STRUCTURE_COLUMNS or not {"TIME_PERIOD", "OBS_VALUE"} <= set(ids):
        return []
    places = [place for place in range(ids.index("OBS_VALUE")) if ids[place] not in STRUCTURE_COLUMNS]
    # Where the structure has its name in a column of its own, so has every dimension.
    return [place for place in places[:: 2 if "STRUCTURE_NAME" in ids else 1] if ids[place] != "TIME_PERIOD"]
