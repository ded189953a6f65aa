"""Provisional, revised and final figures, which are releases of one series and never series of their own."""

import re

import numpy as np

from guestcast.sources.arrivals import words
from guestcast.sources.arrivals.fields import MOST_LABELS, Field
from guestcast.vocabulary import Words, folded

PROVISIONAL, UNSTATED, REVISED, FINAL = range(4)  # of two figures for a month, the later stage stands
STAGES = {
    PROVISIONAL: (
        r"provisional(?:es)?|prov\.?|prelim(?:inary|inar|\.)?|(?:\w+ )?estimated?|flash|provisoires?"
        r"|provisori(?:sch|os?)|provvisori[oa]?|vorlaufige?|voorlopig|速報値?|暫定値?|推計値?"
    ),
    REVISED: r"revised|revisad[oa]s?|revidiert",
    FINAL: r"final|definiti(?:ve|fs?|v[oa]s?|v|ef)|endgultige?|actuals?|確定値?",
}
MARKED = {
    stage: re.compile(rf"^\W*(?:{text})(?: (?:figures|data))?(?:\W+|_|$)|[\s_,(\[-]+(?:{text})[)\]]?$")
    for stage, text in STAGES.items()
}
ANY_STATUS = Words(words="|".join([*STAGES.values(), "normal|confidential|suppressed|break"]))
FLAGGED = {
    PROVISIONAL: Words(whole=f"[pe]|{STAGES[PROVISIONAL]}"),
    REVISED: Words(whole=f"r|{STAGES[REVISED]}"),
    FINAL: Words(whole=STAGES[FINAL]),
}


def split_stages(fields: list[Field], count: int) -> tuple[list[Field], np.ndarray]:
    """Return the fields without their words for a stage, and the stage of each of `count` combinations."""
    stages, left = np.full(count, UNSTATED, np.int8), []
    for field in fields:
        if words.is_series_column(field.title) or len(field.labels) > MOST_LABELS:
            left.append(field)
            continue
        own, rests = zip(*map(_split, field.labels), strict=True)
        # `Final Approach Inn` is a name: a stage stands alone, or beside words that another label has too.
        counts = dict(zip(*np.unique(rests, return_counts=True), strict=True))
        is_stage = np.array([not rest or counts[rest] > 1 for rest in rests]) & (np.array(own) != UNSTATED)
        stages = np.where(is_stage[field.at], np.array(own, np.int8)[field.at], stages)
        labels = np.where(is_stage, np.array(rests, object), np.array(field.labels, object))
        left.append(field.renamed(labels))
    return left, stages


def stage_of_flag(flag: str) -> int:
    """Return the stage of release that a figure's flag states."""
    return next((stage for stage, test in FLAGGED.items() if test(flag)), UNSTATED)


def _split(label: str) -> tuple[int, str]:
    plain = folded(label)
    for stage, pattern in MARKED.items():
        if match := pattern.search(plain):
            text = label if len(plain) == len(label) else plain
            return stage, (text[: match.start()] + text[match.end() :]).strip()
    return UNSTATED, label
