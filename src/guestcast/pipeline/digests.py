"""Fingerprints, by which a run knows that nothing is new."""

import hashlib
import json

import pandas as pd


def digest(*parts: object) -> str:
    """Return a short fingerprint of frames and JSON values, which is the same in every process."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, pd.DataFrame):
            total.update(pd.util.hash_pandas_object(part, index=False).to_numpy().tobytes())
        else:
            total.update(json.dumps(part, sort_keys=True, default=str).encode())
    return total.hexdigest()[:16]
