"""What a source remembers of its last file, and how a new file's meaning differs from it.

A layout is JSON values. Its `meaning` maps a subject, such as "the unit of spending", to what the file says
of it. Where the cells are may change freely from file to file; the meaning may not.
"""

from collections.abc import Mapping, Sequence
from typing import Any

Remembered = Mapping[str, Any]


def changes_of_meaning(remembered: Remembered, layout: Remembered) -> list[str]:
    """Return a sentence for each subject on which a new reading's `layout` contradicts the remembered one.

    A subject that only one of them speaks of is no change, so a new measure or a new column is none.
    """
    before, now = remembered.get("meaning", {}), layout.get("meaning", {})
    return [
        f"{subject[:1].upper()}{subject[1:]} was {before[subject]}, and is {said} in this file."
        for subject, said in now.items()
        if before.get(subject, said) != said
    ]


def new_caption(earlier: Sequence[Remembered], layout: Remembered) -> str | None:
    """Return a title of a file that none of the `earlier` layouts has, if they have any.

    A publisher may reword a title, so this is a change of meaning only where the figures bear it out.
    """
    known = {caption for each in earlier for caption in each.get("captions", ())}
    return min(set(layout.get("captions", ())) - known, default=None) if known else None
