"""What a run's page in the dashboard says, as Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from guestcast.report import figures
from guestcast.report.contents import Chapter
from guestcast.report.headline import key_figures

Rows = Sequence[Mapping[str, Any]]

ALERTS_LISTED = 30
CHECKS_LISTED = 200
FILES_LISTED = 20
# Whatever could begin emphasis, code, a link, a tag, an entity or a new cell. Inside a word, _ does nothing.
MARKUP = re.compile(r"[\\`*\[\]<>|&~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)


def text(value: object) -> str:
    return "" if pd.isna(value) else MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))


def table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [headings, [":--"] * len(headings), *([text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def outcome(failures: Sequence[tuple[str | None, str]], news: Sequence[tuple[str | None, str]]) -> str:
    lines = [f"- **{text(source or 'The run')} failed:** {text(sentence)}" for source, sentence in failures]
    lines += [f"- **{text(source or 'The run')}:** {text(sentence)}" for source, sentence in news]
    return "\n".join(lines)


def outlook(chapter: Chapter) -> str:
    keys = key_figures(chapter)
    rows = [(key.label, key.value, key.change, key.detail) for key in keys]
    return f"## {subject(chapter)}\n\n{table(['', 'Figure', 'Change', ''], rows)}"


def subject(chapter: Chapter) -> str:
    lead = chapter.lead
    return text(f"{lead.source}: {lead.series}, {figures.measure_name(lead.measure).lower()}")


def alerts(rows: pd.DataFrame) -> str:
    if rows.empty:
        return "## Alerts\n\nNo alert is open."
    listed = [
        (
            row.severity if row.status == "open" else f"{row.severity}, {row.status}",
            row.source,
            row.message,
            row.alert_id,
        )
        for row in rows.head(ALERTS_LISTED).itertuples()
    ]
    more = _more(len(rows) - ALERTS_LISTED, "`guestcast alerts`")
    return f"## Alerts\n\n{table(['Severity', 'Source', 'What happened', 'Alert'], listed)}{more}"


def validation(files: pd.DataFrame) -> str:
    if files.empty:
        return "## Validation\n\nNo file was new."
    troubled_first = files.sort_values("status", key=lambda status: status != "refused", kind="stable")
    listed = [
        (file.source, file.file, figures.file_outcome(file))
        for file in troubled_first.head(FILES_LISTED).itertuples()
    ]
    more = _more(len(files) - FILES_LISTED, "the table `loads`")
    return f"## Validation\n\n{table(['Source', 'File', 'Result'], listed)}{more}"


def checks(rows: Rows) -> str:
    listed = [
        (
            "passed" if row["passed"] else f"FAILED: {row['failing_rows']:,} rows".removesuffix(": 0 rows"),
            *(row[column] for column in ("file", "expectation", "column_name", "detail")),
        )
        for row in rows[:CHECKS_LISTED]
    ]
    more = _more(len(rows) - CHECKS_LISTED, "the table `checks`")
    return table(["Result", "File", "Expectation", "Column", "Found"], listed) + more


def models(sources: pd.DataFrame) -> str:
    listed = [
        (
            row.source,
            row.state,
            *((row.run_id, figures.model_decision(row)) if pd.notna(row.run_id) else ("", "")),
        )
        for row in sources.itertuples()
    ]
    return f"## Sources and models\n\n{table(['Source', 'State', 'Edition', 'Model decision'], listed)}"


def _more(count: int, where: str) -> str:
    return f"\n\nSee {where} for {count:,} more." if count > 0 else ""
