"""What a run's page in the dashboard says, as Markdown in which users' text stays text."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from textwrap import shorten
from typing import Any

import pandas as pd

from guestcast.notation import Notation
from guestcast.report import labels
from guestcast.report.contents import Chapter
from guestcast.report.headline import key_figures, main_figure
from guestcast.wording import DECISIONS, SEVERITY_NOUNS

Rows = Sequence[Mapping[str, Any]]
Entries = Sequence[tuple[str | None, str]]  # a source, or None for the whole run, and what is said of it

ALERTS_LISTED = 30
FILES_LISTED = 20
CARD_LETTERS = 140
# Whatever could begin emphasis, code, a link, a tag, an entity or a new cell. Inside a word, _ does nothing.
MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
# No escape keeps an address from becoming a link, but setting it as code does.
ADDRESS = re.compile(r"((?<![\w.+:/%?=#@-])[\w.+:/%?=#-]*?(?:://|www\.|@)[\w.+:/%?=#@-]*)", re.IGNORECASE)


def text(value: object) -> str:
    """A value as one line of Markdown that shows exactly that value."""
    pieces = ADDRESS.split("" if pd.isna(value) else " ".join(str(value).split()))
    return "".join(
        f"`{piece}`" if place % 2 else MARKUP.sub(r"\\\g<0>", piece) for place, piece in enumerate(pieces)
    )


def table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [headings, [":--"] * len(headings), *([text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def outcome(failures: Entries, critical: Entries, news: Entries) -> str:
    """The list that opens the summary: failures, then critical alerts, then the rest."""
    lines = [f"- **{text(source or 'The run')} failed:** {text(sentence)}" for source, sentence in failures]
    lines += [f"- **Critical alert, {text(source or 'the run')}:** {text(said)}" for source, said in critical]
    lines += [f"- **{text(source)}:** {text(said)}" if source else f"- {text(said)}" for source, said in news]
    return "\n".join(lines)


def outcome_card(failures: Entries, critical: Entries, editions: int) -> str:
    """The summary's card: what there is, the worst first, and the first sentence of the worst."""
    counts = _counts({"failure": len(failures), "critical alert": len(critical), "new edition": editions})
    for source, message in [*failures, *critical]:
        sentence = shorten(message.partition(". ")[0], CARD_LETTERS, placeholder=" …")
        return f"**{counts}.** {text(source or 'The run')}: {text(sentence)}"
    return counts or "Nothing new"


def outlook(chapter: Chapter, image: str) -> str:
    """A source's chart and key figures. `image` is the chart's address."""
    title = f"{chapter.headline.source}: {chapter.headline.series}"
    rows = [(key.label, key.value, key.change, key.detail) for key in key_figures(chapter)]
    return (
        f"## {text(title)}\n\n![History and forecast]({image})\n\n{table(['', 'Figure', 'Change', ''], rows)}"
    )


def outlook_card(chapter: Chapter) -> str:
    """The main figure, with the series that it is of."""
    key, headline = main_figure(chapter), chapter.headline
    # An artifact's key cannot show a name in another script.
    source = "" if headline.source.isascii() else f"{headline.source}, "
    return text(f"{source}{headline.series}. {key.label}: {key.value}")


def alerts_card(rows: pd.DataFrame) -> str:
    counts = Counter(rows["severity"])
    return (
        _counts({noun: counts[severity] for severity, noun in SEVERITY_NOUNS.items()}) or "No alert is open"
    )


def validation_card(files: pd.DataFrame) -> str:
    if stopped := Counter(files["status"][files["status"].isin(labels.STOPPED)]):
        return ", ".join(f"{_counts({'file': count})} {status}" for status, count in stopped.items())
    checks, failed = files[["checks", "failed_checks"]].sum()
    return f"{checks - failed:,} of {checks:,} checks passed"


def models_card(chapters: Sequence[Chapter]) -> str:
    counts = Counter(DECISIONS[chapter.source.decision] for chapter in chapters)
    return ", ".join(f"{_counts({'model': count})} {done}" for done, count in counts.items())


def alerts(rows: pd.DataFrame) -> str:
    """The section on alerts, from rows of that table."""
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
    """The summary's section on the files that the run read or was stopped by."""
    if files.empty:
        return "## Validation\n\nNo file was new."
    listed = [
        (file.source, file.file, labels.file_outcome(file, Notation())) for file in _troubled_first(files)
    ]
    more = _more(len(files) - FILES_LISTED, "the table `loads`")
    return f"## Validation\n\n{table(['Source', 'File', 'Result'], listed)}{more}"


def checks(files: pd.DataFrame, rows: Rows) -> str:
    """The page of each file's checks. `rows` are those of the table `checks`."""
    sections = []
    for file in _troubled_first(files):
        own = [_check(row) for row in rows if row["load_id"] == file.load_id]
        sections += [
            f"### {text(file.source)}: {text(file.file)}",
            f"**{labels.file_outcome(file, Notation()).capitalize()}.** {text(file.message)}",
            table(["Result", "Of", "Found"], own) if own else "",
        ]
    return "\n\n".join(sections) + _more(len(files) - FILES_LISTED, "the table `checks`")


def models(sources: pd.DataFrame) -> str:
    """The section on each source's state and model."""
    listed = [
        (
            row.source,
            row.state,
            *((row.run_id, labels.model_decision(row)) if pd.notna(row.run_id) else ("", "")),
        )
        for row in sources.itertuples()
    ]
    return f"## Sources and models\n\n{table(['Source', 'State', 'Edition', 'Its model'], listed)}"


def _troubled_first(files: pd.DataFrame) -> Iterable[Any]:
    ranked = files.assign(went_in=~files["status"].isin(labels.STOPPED))
    return (
        ranked.sort_values(["went_in", "failed_checks"], ascending=[True, False])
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
