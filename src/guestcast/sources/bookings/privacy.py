"""Keeping guests' details out of the stored fields, wherever a clerk or a slipped row has put them."""

import re
from zlib import crc32

import numpy as np
import pandas as pd

from guestcast.sources.bookings.words import usual_headings
from guestcast.sources.cells.headers import Records, name_key
from guestcast.vocabulary import Words, folded

# An e-mail address, or the digits of a telephone or a card.
CONTACT = r"\S@\S+\.|(?:\d[ ().-]{0,2}){9}"
# Two to four words, as in `Zelda Quixote` and `QUIXOTE, Z.`.
PERSON = r"\pL[\pL.'’-]+(?:(?:, ?| )\pL[\pL.'’-]*){1,3}"
# Two words with a gap, as a name has wherever it stands in a remark; and more words than any label has.
WORDS = r"\pL\pL[.'’]?[ ,/]+\pL|\pL\. ?\p{Lu}\pL"
REMARK = r"(?:\pL+\PL+){4}\pL"
CARD = r"[3-6]\d{14,15}|(?:\d{4}[ -]){3}\d{4}"
# Words that mark a label of a few words as no person's name.
TRADE = Words(
    words=(
        r"hotels?|inn|lodge|resort|hostel|house|villa|casa|haus|apart\w*|suites?|studio|rooms?|beds?|view"
        r"|single|double|twin|triple|family|standard|superior|deluxe|board|breakfast|inclusive|deposit"
        r"|refund\w*|direct\w*|online|offline|web\w*|booking\w*|walk|phone|mail|desk|travel\w*|tours?|agen\w+"
        r"|groups?|corporate|business|leisure|transient|contract\w*|wholesale\w*|channel|ota|ta|gds|com|rate"
        r"|manager|engine|guests?|other|no|non|united|republic|new|south"
    )
)
# In a file of this many rows, a label that so few have may be somebody's name.
ROWS_TO_JUDGE_BY, RARE = 20, 2
MOST_LABELS_COMPARED = 10_000


def private_labels(texts: pd.Series, positions: np.ndarray, known: list[str] | None) -> np.ndarray:
    """Return which of a column's distinct labels may be a guest's details. `positions` gives each row's.

    `known` are the `namelike` labels of earlier files. With them to go by, even a short file is judged.
    """
    can_judge = known is not None or len(positions) >= ROWS_TO_JUDGE_BY
    rare = (np.bincount(positions, minlength=len(texts)) <= RARE) & can_judge & ~texts.isin(known or [])
    is_certain = texts.str.contains("@") | texts.str.fullmatch(CARD)
    private = (is_certain | (rare & texts.str.contains(f"{CONTACT}|{REMARK}"))).to_numpy(copy=True)
    named = np.flatnonzero(rare & texts.str.contains(WORDS) & ~private)
    private[named] = [not TRADE(text) for text in texts.take(named)]
    return private


def namelike(labels: pd.Series) -> set[str]:
    """Return the labels that `private_labels` would doubt in a file where they are rare."""
    texts = pd.Series(labels.unique(), dtype="str")
    return set(texts[texts.str.contains(f"{CONTACT}|{REMARK}|{WORDS}")])


def among_guests_names(texts: pd.Series, positions: np.ndarray, records: Records) -> np.ndarray:
    """Return which of a column's rare labels are part of the name of their own row's guest."""
    places = [
        at for at, title in enumerate(records.header) if name_key(title) in usual_headings("guest_name")
    ]
    rare = np.bincount(positions, minlength=len(texts)) <= RARE
    found = np.zeros(len(texts), bool)
    for row in np.flatnonzero(rare[positions]) if places and rare.sum() <= MOST_LABELS_COMPARED else ():
        label, name = texts[positions[row]], " ".join(records.body.text(records.body.codes[row, places]))
        words = set(re.findall(r"\w+", folded(label)))
        found[positions[row]] |= (
            bool(words) and words <= set(re.findall(r"\w+", folded(name))) and not TRADE(label)
        )
    return found


def without_private_ids(ids: pd.Series) -> pd.Series:
    """Return booking ids with a checksum in place of any that is a name, an address or a card's number."""
    private = ids.str.fullmatch(rf"{PERSON}|\p{{Lu}}\p{{Ll}}+|.*@.*|\+[\d ().-]{{9,}}")
    odd = ids.str.contains(f"^(?:{CARD})$|{WORDS}")
    if odd.mean() <= 0.5:  # more are the form of the system's own ids
        private |= odd
    if not private.any():
        return ids
    return ids.mask(private, ids[private].map(lambda text: f"#{crc32(text.encode()):08x}"))
