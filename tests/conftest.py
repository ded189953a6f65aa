from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Third parties' real files, which are read in place and never committed."""
    if not SHARED.is_dir():
        pytest.skip("the real data files are not beside this checkout")
    return SHARED
