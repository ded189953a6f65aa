"""Keeping guests' details out of the stored fields, wherever a clerk or a slipped row has put them."""

from zlib import crc32

import numpy as np
import pandas as pd

from guestcast.vocabulary import Words

# An e-mail address, or the digits of a telephone or a card.
CONTACT = r"\S@\S+\.|(?:\d[ ().-]{0,2}){9}"
# Two to four words, as in `Zelda Quixote` and `QUIXOTE, Z.`.
PERSON = r"\pL[\pL.'’-]+(?:(?:, ?| )\pL[\pL.'’-]*){1,3}"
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


def private_labels(texts: pd.Series, positions: np.ndarray) -> np.ndarray:
    """Return which of a column's distinct labels may be a guest's details. `positions` gives each row's."""
    rare = (np.bincount(positions, minlength=len(texts)) <= RARE) & (len(positions) >= ROWS_TO_JUDGE_BY)
    is_certain = texts.str.contains("@") | texts.str.fullmatch(CARD)
    private = (texts.str.contains(CONTACT) & (rare | is_certain)).to_numpy(copy=True)
    named = np.flatnonzero(rare & texts.str.fullmatch(PERSON).to_numpy())
    private[named] = [not TRADE(text) for text in texts.take(named)]
    return private


def without_private_ids(ids: pd.Series) -> pd.Series:
    """Return booking ids with a checksum in place of any that is a name, an address or a card's number."""
    private = ids.str.fullmatch(rf"{PERSON}|\p{{Lu}}\p{{Ll}}+|.*@.*|\+[\d ().-]{{9,}}|{CARD}")
    if private.any() and (cards := ids.str.fullmatch(CARD)).mean() > 0.5:  # the system's ids are that long
        private &= ~cards
    if not private.any():
        return ids
    return ids.mask(private, ids[private].map(lambda text: f"#{crc32(text.encode()):08x}"))
