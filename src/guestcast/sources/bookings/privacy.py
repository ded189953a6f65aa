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
# Two words with a gap, as a name has wherever it stands.
NAME = re.compile(r"[^\W\d_]{2}[.'’]?[ ,/]+[^\W\d_]|[^\W\d_]\. ?[A-Z][a-z]")
# A contact, or a remark of more words than any label has.
DETAILS = re.compile(rf"{CONTACT}|(?:[^\W\d_]+[\W\d_]+){{4}}[^\W\d_]")
CARD = r"[3-6]\d{14,15}|(?:\d{4}[ -]){3}\d{4}"
PLAIN_ID = r"(?:[A-Za-z_/-]*\d){1,14}[A-Za-z]*"  # which spares most ids any further test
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
MOST_STAYS_OF_A_GUEST = 20


def private_labels(texts: pd.Series, positions: np.ndarray, known: list[str] | None) -> np.ndarray:
    """Return which of a column's distinct labels may be a guest's details. `positions` gives each row's.

    `known` are the `namelike` labels of earlier files. With them to go by, even a short file is judged.
    """
    can_judge = known is not None or len(positions) >= ROWS_TO_JUDGE_BY
    rare = (np.bincount(positions, minlength=len(texts)) <= RARE) & can_judge & ~texts.isin(known or [])
    private = texts.str.contains(f"@|^(?:{CARD})$").to_numpy(copy=True)
    for at in np.flatnonzero(rare & ~private):
        private[at] = bool(DETAILS.search(texts[at]) or (NAME.search(texts[at]) and not TRADE(texts[at])))
    if private.sum() > max(ROWS_TO_JUDGE_BY, len(texts) / 2):  # a column of names, with its regular guests
        private |= [bool(NAME.search(text)) and not TRADE(text) for text in texts]
    return private


def namelike(labels: pd.Series) -> set[str]:
    """Return the labels that `private_labels` would doubt in a file where they are rare."""
    return {text for text in labels.dropna().unique() if DETAILS.search(text) or NAME.search(text)}


def among_guests_names(texts: pd.Series, positions: np.ndarray, records: Records) -> np.ndarray:
    """Return which of a column's less common labels are part of the guest's name in each of their rows."""
    places = [at for at, name in enumerate(records.header) if name_key(name) in usual_headings("guest_name")]
    found = (np.bincount(positions, minlength=len(texts)) <= MOST_STAYS_OF_A_GUEST) & bool(places)
    for row in np.flatnonzero(found[positions]):
        if found[at := positions[row]]:
            label, name = texts[at], " ".join(records.body.text(records.body.codes[row, places]))
            found[at] = set() < _words(label) <= _words(name) and not TRADE(label)
    return found


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]{3,}", folded(text)))


def without_private_ids(ids: pd.Series) -> pd.Series:
    """Return booking ids with a checksum in place of any that is a name, an address or a card's number."""
    if (plain := ids.str.fullmatch(PLAIN_ID)).all():
        return ids
    texts = ids[~plain]
    private = texts.str.fullmatch(rf"{PERSON}|\p{{Lu}}\p{{Ll}}+|.*@.*|\+[\d ().-]{{9,}}")
    odd = texts.str.contains(rf"^(?:{CARD})$|\pL\pL[ ,]+\pL")
    if odd.sum() <= len(ids) / 2:  # more are the form of the system's own ids
        private |= odd
    return ids.mask(private.reindex(ids.index, fill_value=False), texts[private].map(_checksum))


def _checksum(text: str) -> str:
    return f"#{crc32(text.encode()):08x}"
