"""Each series' labels, such as its market and its purpose, for BI tools to filter and group by."""

import pandas as pd

from guestcast.hierarchy.structure import Hierarchy


def dimension_table(hierarchy: Hierarchy, dimensions: pd.DataFrame | None) -> pd.DataFrame:
    """Return the rows of `series_dimensions`.

    A published series has the file's labels. A computed total has those that all its published leaves share,
    and a remainder those that its total shares with all the other leaves.
    """
    if dimensions is None:
        return pd.DataFrame()
    columns = [column for column in dimensions if column != "series"]
    stated = dimensions.drop_duplicates("series").melt("series", columns, "dimension", "label")
    stated = stated.assign(label=stated["label"].fillna("").astype("str"))
    computed = hierarchy.series[~hierarchy.published & ~hierarchy.series["series"].isin(stated["series"])]
    holders = computed.assign(total=computed["parent"].where(computed["is_leaf"], computed["series"]))
    leaves = (
        holders[["series", "total", "measure"]].merge(hierarchy.parts)[["series", "leaf"]].drop_duplicates()
    )
    own = holders.loc[holders["is_leaf"], ["series", "total"]].rename(columns={"total": "leaf"})
    labels = pd.concat([leaves, own]).merge(stated.rename(columns={"series": "leaf"}))
    labels = labels[["series", "dimension", "label"]].drop_duplicates()
    rows = pd.concat([stated, labels.drop_duplicates(["series", "dimension"], keep=False)], ignore_index=True)
    rows = rows[(rows["label"] != "") & rows["series"].isin(hierarchy.series["series"].unique())]
    return rows.assign(position=pd.Index(columns).get_indexer(rows["dimension"]) + 1)
