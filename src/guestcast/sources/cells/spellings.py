"""Names typed in more than one way."""

import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

TYPOGRAPHY = str.maketrans("‘’ʼ“”–—‐‑", "'''\"\"----")


def spelling_key(name: str) -> str:
    """Return a key that is equal for names that differ only in case, width, typography or a full stop."""
    plain = name if name.isascii() else unicodedata.normalize("NFKC", name).translate(TYPOGRAPHY)
    return plain.casefold().rstrip(".") or name


def preferred_spellings(names: Iterable[str], preferred: Iterable[str]) -> dict[str, str]:
    """Return for each name the first of `preferred` that is spelt like it, or else the name itself."""
    spellings: dict[str, str] = {}
    for name in preferred:
        spellings.setdefault(spelling_key(name), name)
    return {name: spellings.get(spelling_key(name), name) for name in names}


def commonest_spellings(texts: pd.Series, positions: np.ndarray) -> pd.Series:
    """Return a column's distinct texts, each as it is most often spelt."""
    by_use = texts.take(np.argsort(-np.bincount(positions, minlength=len(texts)), kind="stable"))
    return texts.map(preferred_spellings(texts, by_use)).astype("str")
