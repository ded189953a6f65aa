"""A starter dashboard in Superset's import format: a tab per source, with the charts of superset.toml."""

import json
import tomllib
import uuid
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

TITLE = "guestcast"
ROW_WIDTH = 12
SELECTORS = ("series", "measure")
NO_CACHE = -1  # Superset's `cache_timeout` for figures that are read afresh each time
COLOURS = {"Actual": "#444444", "Forecast": "#1F77B4", "Low (10%)": "#AEC7E8", "High (90%)": "#AEC7E8"}

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Chart:
    """One entry of superset.toml, which describes the fields."""

    title: str
    table: str
    width: int
    params: dict[str, Any]
    height: int = 42
    only: str | None = None
    follows: list[str] = field(default_factory=list)
    where: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, str] = field(default_factory=dict)


def write_bundle(target: Path, uri: str, columns: Sequence[Record], sources: Sequence[Record]) -> None:
    """Write the ZIP file that `superset import-dashboards` takes.

    Args:
        target: The file to write.
        uri: The SQLAlchemy address of the published tables.
        columns: Each published column's table_name, column_name, data_type and comment.
        sources: Each source's name and kind, and the series and measure to show first.
    """
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as bundle:
        for name, contents in _Bundle(uri, columns, sources).files():
            # JSON is YAML too.
            text = json.dumps({"version": "1.0.0", **contents}, indent=2, ensure_ascii=False)
            bundle.writestr(f"{TITLE}/{name}.yaml", text)


class _Bundle:
    def __init__(self, uri: str, columns: Sequence[Record], sources: Sequence[Record]) -> None:
        self.uri, self.columns, self.sources = uri, columns, sources
        entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["charts"]
        pairs = [
            (source["source"], Chart(**entry))
            for source in sources
            for entry in entries
            if entry.get("only", source["kind"]) == source["kind"]
        ]
        self.charts = dict(enumerate(pairs, 1))  # by a number, which Superset replaces with its own

    def files(self) -> Iterator[tuple[str, Record]]:
        yield "metadata", {"type": "Dashboard"}
        yield f"databases/{TITLE}", self._database()
        for table in sorted({chart.table for _, chart in self.charts.values()} | {"series"}):
            yield f"datasets/{TITLE}/{table}", self._dataset(table)
        for number, (source, chart) in self.charts.items():
            yield f"charts/{number}", self._chart(source, chart)
        yield f"dashboards/{TITLE}", self._dashboard()

    def _id(self, *names: str) -> str:
        """The same for the same workspace, so that a second import makes no copies.

        Superset never overwrites a chart, so a chart's id covers its whole definition.
        """
        return str(uuid.uuid5(uuid.NAMESPACE_URL, json.dumps([self.uri, *names])))

    def _database(self) -> Record:
        return {
            "uuid": self._id(),
            "database_name": f"{TITLE} {self._id()[:4]}",  # names must differ between workspaces
            "sqlalchemy_uri": self.uri,
            "cache_timeout": NO_CACHE,
            "expose_in_sqllab": False,  # DuckDB's SQL can read any file on Superset's machine
            "allow_csv_upload": False,
            "extra": {},
        }

    def _dataset(self, table: str) -> Record:
        columns = [
            {
                "column_name": column["column_name"],
                "type": column["data_type"],
                "description": column["comment"],
                "is_dttm": column["data_type"] in ("DATE", "TIMESTAMP"),
                "groupby": True,
                "filterable": True,
            }
            for column in self.columns
            if column["table_name"] == table
        ]
        return {
            "uuid": self._id(table),
            "database_uuid": self._id(),
            "table_name": table,
            "cache_timeout": NO_CACHE,
            "columns": columns,
            "metrics": [],
        }

    def _chart(self, source: str, chart: Chart) -> Record:
        metrics = [
            {"expressionType": "SQL", "label": label, "sqlExpression": sql, "hasCustomLabel": True}
            for label, sql in chart.metrics.items()
        ]
        filters = _filters({"source": source} | chart.where)
        return {
            "uuid": self._id(source, repr(chart)),
            "dataset_uuid": self._id(chart.table),
            "slice_name": f"{chart.title} ({source})",
            "viz_type": chart.params["viz_type"],
            "params": chart.params | {"metrics": metrics, "adhoc_filters": filters, "row_limit": 50_000},
        }

    def _dashboard(self) -> Record:
        layout = _Layout()
        selectors = []
        for place, source in enumerate(self.sources):
            tab = layout.add(layout.tabs, "TAB", str(place), text=source["source"])
            own = {number: chart for number, (name, chart) in self.charts.items() if name == source["source"]}
            used = 0
            for number, chart in own.items():
                if used % ROW_WIDTH == 0:
                    row = layout.add(tab, "ROW", str(number), background="BACKGROUND_TRANSPARENT")
                used += chart.width
                about = {"chartId": number, "uuid": self._id(source["source"], repr(chart))}
                size = {"width": chart.width, "height": chart.height}
                layout.add(row, "CHART", str(number), sliceNameOverride=chart.title, **about, **size)
            selectors += [self._selector(source, column, tab, own) for column in SELECTORS]
        return {
            "uuid": self._id("dashboard"),
            "dashboard_title": TITLE,
            "published": True,
            "position": {"DASHBOARD_VERSION_KEY": "v2", **layout.nodes},
            "metadata": {
                "native_filter_configuration": selectors,
                "filter_bar_orientation": "HORIZONTAL",
                "label_colors": COLOURS,
                "cross_filters_enabled": False,
            },
        }

    def _selector(self, source: Record, column: str, tab: str, charts: Mapping[int, Chart]) -> Record:
        """A filter that always has one value chosen, since a chart of several would mean nothing."""
        chosen = [source[column]]
        return {
            "id": f"NATIVE_FILTER-{tab}-{column}",
            "type": "NATIVE_FILTER",
            "name": column.capitalize(),
            "filterType": "filter_select",
            "targets": [{"datasetUuid": self._id("series"), "column": {"name": column}}],
            "adhoc_filters": _filters({"source": source["source"]}),
            "controlValues": {"enableEmptyFilter": True, "multiSelect": False, "searchAllOptions": True},
            "defaultDataMask": {
                "extraFormData": {"filters": [{"col": column, "op": "IN", "val": chosen}]},
                "filterState": {"value": chosen},
            },
            "cascadeParentIds": [],
            "scope": {
                "rootPath": [tab],
                "excluded": [number for number, chart in charts.items() if column not in chart.follows],
            },
        }


class _Layout:
    """Superset's tree of tabs, rows and charts."""

    def __init__(self) -> None:
        self.nodes: dict[str, Any] = {
            "ROOT_ID": {"id": "ROOT_ID", "type": "ROOT", "children": [], "parents": []}
        }
        self.tabs = self.add("ROOT_ID", "TABS", "sources")

    def add(self, parent: str, kind: str, name: str, **meta: object) -> str:
        node, parents = f"{kind}-{name}", [*self.nodes[parent]["parents"], parent]
        self.nodes[node] = {"id": node, "type": kind, "children": [], "parents": parents, "meta": meta}
        self.nodes[parent]["children"].append(node)
        return node


def _filters(equal: Mapping[str, str]) -> list[Record]:
    return [
        {
            "expressionType": "SIMPLE",
            "clause": "WHERE",
            "subject": column,
            "operator": "==",
            "comparator": value,
        }
        for column, value in equal.items()
    ]
