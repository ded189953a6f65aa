"""What a run's page in the dashboard says, as Markdown in which users' text stays text."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from guestcast.report import figures
from guestcast.report.contents import Chapter
from guestcast.report.headline import key_figures
from guestcast.wording import DECISIONS, SEVERITY_NOUNS

Rows = Sequence[Mapping[str, Any]]

ALERTS_LISTED = 30
FILES_LISTED = 20
# Whatever could begin emphasis, code, a link, a tag, an entity or a new cell. Inside a word, _ does nothing.
MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
# No escape keeps an address from becoming a link, but setting it as code does.
ADDRESS = re.compile(r"((?<![\w.+:/%?=#@-])[\w.+:/%?=#-]*?(?:://|www\.|@)[\w.+:/%?=#@-]*)", re.IGNORECASE)


def text(value: object) -> str:
    pieces = ADDRESS.split("" if pd.isna(value) else " ".join(str(value).split()))
    return "".join(
        f"`{piece}`" if place % 2 else MARKUP.sub(r"\\\g<0>", piece) for place, piece in enumerate(pieces)
    )


def table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [headings, [":--"] * len(headings), *([text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def outcome(failures: Sequence[tuple[str | None, str]], news: Sequence[tuple[str | None, str]]) -> str:
    lines = [f"- **{text(source or 'The run')} failed:** {text(sentence)}" for source, sentence in failures]
    lines += [f"- **{text(source)}:** {text(said)}" if source else f"- {text(said)}" for source, said in news]
    return "\n".join(lines)


def outcome_count(failures: int, editions: int) -> str:
    return _counts({"failure": failures, "new edition": editions}) or "Nothing new"


def outlook(chapter: Chapter, image: str) -> str:
    title = f"{chapter.lead.source}: {chapter.lead.series}"
    if not chapter.is_hotel:
        title += f", {figures.measure_name(chapter.lead.measure).lower()}"
    rows = [(key.label, key.value, key.change, key.detail) for key in key_figures(chapter)]
    return (
        f"## {text(title)}\n\n![History and forecast]({image})\n\n{table(['', 'Figure', 'Change', ''], rows)}"
    )


def key_figure(chapter: Chapter) -> str:
    """A hotel's month under way, or a destination's first year."""
    key = key_figures(chapter)[: 1 if chapter.is_hotel else 3][-1]
    # An artifact's key cannot show a name in another script.
    name = "" if chapter.lead.source.isascii() else f"{chapter.lead.source}: "
    return text(f"{name}{key.label}: {key.value}")


def alert_count(rows: pd.DataFrame) -> str:
    counts = Counter(rows["severity"])
    return (
        _counts({noun: counts[severity] for severity, noun in SEVERITY_NOUNS.items()}) or "No alert is open"
    )


def check_count(files: pd.DataFrame) -> str:
    if refused := (files["status"] == "refused").sum():
        return f"{_counts({'file': int(refused)})} refused"
    checks, failed = files[["checks", "failed_checks"]].sum()
    return f"{checks - failed:,} of {checks:,} checks passed"


def decision_count(chapters: Sequence[Chapter]) -> str:
    counts = Counter(DECISIONS[chapter.source.decision] for chapter in chapters)
    return ", ".join(f"{_counts({'model': count})} {done}" for done, count in counts.items())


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
    listed = [(file.source, file.file, figures.file_outcome(file)) for file in _troubled_first(files)]
    more = _more(len(files) - FILES_LISTED, "the table `loads`")
    return f"## Validation\n\n{table(['Source', 'File', 'Result'], listed)}{more}"


def checks(files: pd.DataFrame, rows: Rows) -> str:
    sections = []
    for file in _troubled_first(files):
        own = [_check(row) for row in rows if row["load_id"] == file.load_id]
        sections += [
            f"### {text(file.source)}: {text(file.file)}",
            f"**{figures.file_outcome(file).capitalize()}.** {text(file.message)}",
            table(["Result", "Of", "Found"], own) if own else "",
        ]
    return "\n\n".join(sections) + _more(len(files) - FILES_LISTED, "the table `checks`")


def models(sources: pd.DataFrame) -> str:
    listed = [
        (
            row.source,
            row.state,
            *((row.run_id, figures.model_decision(row)) if pd.notna(row.run_id) else ("", "")),
        )
        for row in sources.itertuples()
    ]
    return f"## Sources and models\n\n{table(['Source', 'State', 'Edition', 'Its model'], listed)}"


def _troubled_first(files: pd.DataFrame) -> Iterable[Any]:
    ranked = files.assign(sound=files["status"] != "refused")
    return (
        ranked.sort_values(["sound", "failed_checks"], ascending=[True, False])
        .head(FILES_LISTED)
        .itertuples()
    )


def _check(row: Mapping[str, Any]) -> tuple[str, str, str]:
    subject = (row["column_name"] or "the file").replace("_", " ")
    return "passed" if row["passed"] else "FAILED", subject, row["detail"] or row["expectation"]


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count)


def _more(count: int, where: str) -> str:
    return f"\n\nSee {where} for {count:,} more." if count > 0 else ""
