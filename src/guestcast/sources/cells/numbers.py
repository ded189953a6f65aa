"""Text as numbers. The decimal mark is settled for a whole column or table, never for one cell."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from guestcast.errors import RefusedFileError
from guestcast.settings.reading import DecimalMark
from guestcast.sources.cells.ambiguity import MOST_SLIPS, AmbiguityError

NUMBER = (
    r"^(?P<before>[^\d.,]{0,8}?)(?P<digits>\d(?:[\d.,' ]*\d)?|[.,]\d+)(?P<exponent>[eE][-+]?\d{1,3})?"
    r"(?P<after>\D{0,16}|\s?[(\[]\d[)\]])$"
)
MISSING = (
    r"(?i)(?:[-.:…‐‑‒–—―−－ー・_/?]+|#?n[./]? ?[ad]\.?|nan|null|none|nil|<na>|\[[zx]\]|not available|s/d"
    r"|k\.a\.|tb[acd]|pending)?"
)
SUPPRESSED = (
    r"(?i)[(\[]?(?:[cxsuf]|n\.?p\.?|\*+|conf\w*\.?|suppressed|<\s?\d+)[)\]]?"
    r"|(?::|\.\.) ?[(\[]?[a-z@| ]{1,5}[)\]]?"
)
FLAG = r"(?i)[(\[]?(?:[a-jln-z]{1,3}|[km]|prov\.?|est\.?|rev\.?|provisional|revised|\d)?[)\]]?[*†‡#]*"
# A figure with one of these, as in 12k, is too rounded to use. It is rejected, and is no label either.
MULTIPLIER = r"(?i)[km]|bn|ths?|tsd"
CURRENCY = r"[A-Z]{3}|[A-Z]{0,2}\p{Sc}|(?:kr|Fr|R[pMs]?)\.?|lei|zł|Kč|Ft|円|元"
FULL_WIDTH = str.maketrans("０１２３４５６７８９，．％－−’", "0123456789,.%--'", "¹²³⁰⁴⁵⁶⁷⁸⁹⁽⁾")
KINDS = ["percent", "number", "missing", "suppressed", "unreadable"]
# From this many cells on, a column's habits count as evidence of its convention.
HABIT_CELLS = 24


def split_numbers(texts: pd.Series) -> pd.DataFrame:
    """Return each text's `digits` (empty if none), its `exponent`, and what stands `before` and `after`.

    Most texts are `plain`, such as 1234 or 12.5, and are spared all further matching.
    """
    parts = pd.DataFrame({"before": "", "digits": texts, "exponent": "", "after": ""})
    dressed = ~texts.str.fullmatch(r"[0-9]{1,18}(?:\.[0-9]+)?")
    some = texts[dressed]
    foreign = some.str.contains(r"[^ -~]")
    some[foreign] = some[foreign].str.translate(FULL_WIDTH)
    some = some.str.replace(r"^(\d[\d.,' ]*) \d[)/]$", r"\1", regex=True)  # a footnote, as in 1234 1)
    some = some.str.replace(r"(\d)[.,][-–]+", r"\1", regex=True)  # a round sum, as in 120.-
    some = some.str.replace(r"^(kr|Fr|R[ps])\.", r"\1", regex=True)
    found = pc.extract_regex(pa.array(some, pa.large_string()), NUMBER)
    for name in parts:
        parts.loc[dressed, name] = pd.array(pc.fill_null(pc.struct_field(found, name), ""), dtype="str")
    return parts.assign(before=parts.before.str.strip(), after=parts.after.str.strip(), plain=~dressed)


def _written_with(decimal: str) -> str:
    group = r"\." if decimal == "," else ","
    whole = rf"\d*|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return rf"(?:{whole})(?:[{decimal}]\d+)?"


def settle_decimal(
    parts: pd.DataFrame, delimiter: str | None, where: str, usual: DecimalMark | None = None
) -> DecimalMark | None:
    """Return the decimal mark that the cells agree on, or None if no cell has a mark.

    The `usual` mark, that of earlier files, stands where the cells are ambiguous or most of them keep to it.
    """
    digits = parts.digits[parts.exponent == ""]
    marked = digits[digits.str.contains("[.,]")]
    point, comma = (marked.str.fullmatch(_written_with(mark)) for mark in ".,")
    only_point, only_comma, either = marked[point & ~comma], marked[comma & ~point], marked[point & comma]
    other = "," if usual == "." else "."
    supporting, against = (only_point, only_comma) if usual == "." else (only_comma, only_point)
    if usual and len(supporting) > len(against):
        return usual
    if usual and len(either) and 0 < len(against) <= MOST_SLIPS:
        raise RefusedFileError(
            f'{against.iloc[0]} in {where} lacks the decimal mark of the files before it, "{usual}". Correct '
            f'that figure, or add decimal = "{other}" if the mark has changed.'
        )
    if len(only_point) and len(only_comma):
        raise AmbiguityError(
            f"{where} has both {only_point.iloc[0]} and {only_comma.iloc[0]}, so its decimal mark is "
            "unclear.",
            'Correct the odd cells, or add decimal = "." or decimal = "," to have them rejected.',
            "Write them alike.",
        )
    if len(only_point) or len(only_comma):
        return "." if len(only_point) else ","
    if either.empty:
        return None
    if grouping := _grouping_mark(either, digits, delimiter):
        return "." if grouping == "," else ","
    if usual:
        return usual
    example = either.iloc[0]
    raise AmbiguityError(
        f"{example} in {where} could be {example.replace(',', '.')} as a decimal or "
        f"{example.replace(',', '').replace('.', '')} with a thousands separator.",
        'Add decimal = "." or decimal = "," to name the decimal mark.',
        "Leave out the separator, or write the decimal with one more 0 at its end.",
    )


def _grouping_mark(either: pd.Series, digits: pd.Series, delimiter: str | None) -> str | None:
    marks = set(either.str[-4])
    if len(marks) > 1:
        return None
    if marks == {","} and delimiter == ",":  # where the comma is the decimal mark, CSV uses semicolons
        return ","
    # Fixed decimals would write 987 as 987.000, and trimmed ones would write 1.230 as 1.23.
    bare = digits.str.fullmatch(r"[1-9]\d{0,2}").any() and not digits.str.fullmatch(r"\d{5,}").any()
    return marks.pop() if len(either) >= HABIT_CELLS and bare and either.str.endswith("0").any() else None


def _magnitudes(parts: pd.DataFrame, decimal: DecimalMark | None) -> np.ndarray:
    mark, digits = decimal or ".", parts.digits
    scientific = parts.exponent != ""
    valid = digits.str.fullmatch(_written_with(mark)) & (digits != "")
    valid = valid.where(~scientific, digits.str.fullmatch(r"\d*[.,]?\d+"))
    plain = digits.where(scientific, digits.str.replace("[, ']" if mark == "." else "[. ']", "", regex=True))
    text = (plain.str.replace(",", ".") + parts.exponent).where(valid)
    values = pc.cast(pa.array(text, pa.large_string()), pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)


def _signed(parts: pd.DataFrame, decimal: DecimalMark | None) -> tuple[np.ndarray, pd.Series, pd.Series]:
    """The values, and what stands before and after them other than a sign."""
    bracketed = parts.before.str.startswith("(") & parts.after.str.endswith(")")
    bracketed &= ~parts.before.str.contains(r"\)")
    negative = bracketed | parts.before.str.contains("[-–▲△]")
    before = parts.before.str.replace("[-–▲△+() ]", "", regex=True)
    after = parts.after.where(~bracketed, parts.after.str.rstrip(")"))
    return np.where(negative, -1, 1) * _magnitudes(parts, decimal), before, after


def is_figure(texts: pd.Series, parts: pd.DataFrame) -> pd.Series:
    """Whether each text is a number as statistics print them, under any convention."""
    figure, texts, parts = parts.plain.copy(), texts[~parts.plain], parts[~parts.plain]
    signed = parts.before.str.fullmatch(r"[-–▲△+(*]?|[(\[]?[pre][)\]]?")
    flagged = parts.after.str.fullmatch(FLAG) | parts.after.isin(["%", "%)"])
    is_date = texts.str.fullmatch(r"\d{4}(?:\.\d\d\.| )\d\d?|\d\d? \d{4}")
    figure[parts.index] = (parts.digits != "") & signed & flagged & ~is_date
    return figure


def read_figures(texts: pd.Series, parts: pd.DataFrame, decimal: DecimalMark | None) -> pd.DataFrame:
    """Return the `value`, `flag` and `kind` (one of KINDS) of each text, as statistics print them."""
    return _plain_or(_dressed_figures, texts, parts, decimal).fillna({"kind": "number"})


def read_amounts(texts: pd.Series, parts: pd.DataFrame, decimal: DecimalMark | None) -> pd.DataFrame:
    """Return each count's or price's `value`, the `currency` beside it, and whether it is `unreadable`."""
    amounts = _plain_or(_dressed_amounts, texts, parts, decimal)
    return amounts.assign(unreadable=amounts.unreadable.eq(True))


def _plain_or(
    read_dressed: Callable[..., pd.DataFrame],
    texts: pd.Series,
    parts: pd.DataFrame,
    decimal: DecimalMark | None,
) -> pd.DataFrame:
    plain = parts.plain & ~texts.str.contains(".", regex=False) if decimal == "," else parts.plain
    dressed = _no_cells(read_dressed) if plain.all() else read_dressed(texts[~plain], parts[~plain], decimal)
    cells = dressed.reindex(texts.index)
    cells.loc[plain, "value"] = pc.cast(pa.array(texts[plain]), pa.float64()).to_numpy()
    return cells


@cache
def _no_cells(read_dressed: Callable[..., pd.DataFrame]) -> pd.DataFrame:
    """Its columns with no rows. Matching nothing takes as long as reading a small table."""
    nothing = pd.Series([], dtype="str")
    return read_dressed(nothing, split_numbers(nothing), None)


def _dressed_figures(texts: pd.Series, parts: pd.DataFrame, decimal: DecimalMark | None) -> pd.DataFrame:
    values, before, after = _signed(parts, decimal)
    number = is_figure(texts, parts) & ~np.isnan(values) & ~after.str.fullmatch(MULTIPLIER)
    others = texts.where(~number, "0")
    kind = np.select(
        [number & (after == "%"), number, others.str.fullmatch(MISSING), others.str.fullmatch(SUPPRESSED)],
        range(len(KINDS) - 1),
        KINDS.index("unreadable"),
    )
    flag = (before + after).where(number, texts).str.strip(":.()[] ")
    return pd.DataFrame(
        {
            "value": np.where(number, values, np.nan),
            "flag": flag.where(flag != ""),
            "kind": pd.Categorical.from_codes(kind, KINDS),
        }
    )


def _dressed_amounts(texts: pd.Series, parts: pd.DataFrame, decimal: DecimalMark | None) -> pd.DataFrame:
    values, before, after = _signed(parts, decimal)
    currency = before + after
    number = ~np.isnan(values) & (currency.str.fullmatch(CURRENCY) | (currency == ""))
    others = texts.where(~number, "")
    zero = others.str.fullmatch(f"(?:{CURRENCY}) ?-|- ?(?:{CURRENCY})")  # as accountants write it
    return pd.DataFrame(
        {
            "value": np.select([number, zero], [values, 0], np.nan),
            "currency": currency.where(number & (currency != "")),
            "unreadable": ~zero & ~others.str.fullmatch(MISSING),
        }
    )
