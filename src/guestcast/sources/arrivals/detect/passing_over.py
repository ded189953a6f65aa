"""Whole sheets and tables that hold no monthly counts, going by their names and titles."""

from guestcast.measures import BREAKDOWN, standard_name
from guestcast.settings.source import Source
from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.detect import measure_labels as labels
from guestcast.sources.arrivals.detect.rates import look_like_rates
from guestcast.sources.arrivals.detect.skipping import NOT_COUNTS, may_say, says
from guestcast.sources.arrivals.detect.units import MONEY, unit_in, without_unit
from guestcast.sources.arrivals.layout import (
    COMPARISONS,
    HIDDEN,
    NO_MONTHS,
    RATES,
    TWELVE_MONTHS,
    YEAR_TO_DATE,
)
from guestcast.sources.arrivals.read.records import Figures
from guestcast.sources.arrivals.read.refusals import first_month_if_cumulative
from guestcast.sources.arrivals.read.remarks import FORECAST
from guestcast.sources.cells.grid import Grid
from guestcast.vocabulary import Words

JOINING = Words(words=r"(?:and|for|to)(?! \d)")
NEAREST_TITLES = 4


def why_not_read(grid: Grid, grids: list[Grid]) -> str | None:
    """Return why one of several sheets is passed over by its name alone, or None."""
    if grid.hidden or words.FRONT_MATTER(grid.sheet):
        return HIDDEN if grid.hidden else NO_MONTHS
    is_plan = words.PLAN(grid.sheet) and labels.says_only(grid.sheet, words.PLAN)
    if is_plan and any(words.ACTUAL(other.sheet) for other in grids):
        return COMPARISONS
    siblings = {labels.identifier(other.sheet) for other in grids}
    reasons = (one for one in NOT_COUNTS if may_say(grid.sheet, one) and says(grid.sheet, one, siblings))
    return None if labels.ratio_in_title(grid.sheet) else next(reasons, None)


def _is_subject(said: Words, titles: list[str]) -> bool:
    """Whether a title calls its table this and nothing else, as `Arrivals forecast by market` does.

    `Actual and forecast` and `Arrivals for the forecast` head real figures, and `* forecast` is a legend.
    """
    subjects = (BREAKDOWN.sub("", without_unit(title)) for title in titles if title[:1].isalnum())
    return any(
        labels.says_only(subject, said | words.ANY_MEASURE) and not JOINING(subject)
        for subject in filter(said, subjects)
    )


def _ruled_out_by_title(figures: Figures, titles: list[str], source: Source) -> str | None:
    """Why a title alone rules out a table. Where labels or flags set some figures apart, it means those."""
    open_reasons = {
        COMPARISONS: not source.known_in_advance and _is_subject(words.EXPECTED, titles),
        TWELVE_MONTHS: source.cumulative is None and _is_subject(words.ROLLING_TOTAL, titles),
    }
    said = (one for one, is_said in open_reasons.items() if is_said and one not in figures.selection.reasons)
    reason = next(said, None)
    return None if reason and figures.records.flag.isin([FORECAST, "f", "F"]).any() else reason


def why_passed_over(figures: Figures, others: list[Figures], source: Source) -> str | None:
    """Return why to skip a whole table, or None. Figures must bear out any title that is not explicit."""
    selection, records = figures.selection, figures.records
    if not others and (source.sheet or source.measure):
        return None
    titles, sheet = selection.table.titles[:NEAREST_TITLES], selection.sheet.grid.sheet
    if reason := _ruled_out_by_title(figures, [*titles, sheet], source):
        return reason
    said = [
        reason
        for reason in NOT_COUNTS
        if reason not in selection.reasons
        if any(NOT_COUNTS[reason](text) and (reason == RATES or says(text, reason, ())) for text in titles)
    ]
    measures = labels.measure_field(figures.fields)
    named = measures.labels if measures else []
    may_have_fractions = (
        any(unit_in(text).multiplier for text in (*titles, sheet, *named))
        or (RATES not in said and any(standard_name(text) in MONEY for text in (*titles, sheet, *named)))
        or (not others and any(map(labels.ratio_in_title, [*titles, sheet])))
        or any(labels.read_label(label).is_ratio for label in named)
    )
    among_counts = records.combination.max() > 0 and any(
        (one.records.value.dropna() % 1 == 0).all() for one in others
    )
    is_suspect = RATES in said or among_counts or (others and may_say(sheet, RATES))
    if is_suspect and not may_have_fractions and look_like_rates(selection).all():
        return RATES
    if YEAR_TO_DATE in said and others and source.cumulative is None:
        series, months, values = (records[name].to_numpy() for name in ("combination", "month", "value"))
        if first_month_if_cumulative(series, months, values, titled_so=True) is not None:
            return YEAR_TO_DATE
    if others and not any(map(words.MONTH, titles)):
        return next((reason for reason in said if reason not in (RATES, YEAR_TO_DATE)), None)
    return None
