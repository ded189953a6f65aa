"""Named arrays to and from the bytes of `Model.weights`, with no pickle."""

import io
import zipfile
import zlib
from collections.abc import Mapping

import numpy as np

from guestcast.errors import GuestcastError

Weights = dict[str, np.ndarray]


class DamagedModelError(GuestcastError):
    """Stored weights that cannot be read, or that belong to another design."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"The stored model cannot be used: {cause}. Retrain it.")


def pack(arrays: Mapping[str, np.ndarray]) -> bytes:
    """Return the arrays as compressed bytes. The same arrays always give the same bytes."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(weights: bytes, like: Mapping[str, np.ndarray] | None = None) -> Weights:
    """Return the arrays that `pack` stored, checked against `like`. Raises DamagedModelError."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(weights)) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive}
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, OSError, RuntimeError) as error:
        raise DamagedModelError("its weights are unreadable") from error
    check_shapes(arrays, like or {})
    return arrays


def check_shapes(arrays: Mapping[str, np.ndarray], like: Mapping[str, np.ndarray]) -> None:
    """Raise DamagedModelError unless each array in `like` is in `arrays`, finite and of the same shape."""
    for name, expected in like.items():
        found = arrays.get(name)
        if found is None or found.shape != expected.shape or found.dtype.kind != expected.dtype.kind:
            raise DamagedModelError("its weights belong to another version")
        if not np.isfinite(found).all():
            raise DamagedModelError("its weights are not finite")
