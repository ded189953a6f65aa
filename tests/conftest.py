import gc
import os
from pathlib import Path

import pytest
from filelock import FileLock
from support.processes import guestcast, prefect_server

SHARED = Path(__file__).parents[2] / "shared"

# No test may reach the developer's own server, workspace or notification addresses.
for name in [name for name in os.environ if name.startswith(("PREFECT_", "GUESTCAST_"))]:
    del os.environ[name]
os.environ["DO_NOT_TRACK"] = "1"
gc.set_threshold(100_000)  # as the command does, or the collector keeps looking through TensorFlow's objects


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The files that take minutes go first, so that no process is left with one at the end."""
    items.sort(key=lambda item: item.path.parent.name != "workflow")
    for item in items:
        if "shared" in item.fixturenames:  # third parties' files are large
            item.add_marker("slow")


def pytest_sessionfinish():
    gc.freeze()  # as the command does, which spares several looks through every object at exit


@pytest.fixture(scope="session")
def shared():
    """Third parties' real files, which are read in place and never committed."""
    if not SHARED.is_dir():
        pytest.skip("the real data files are not beside this checkout")
    return SHARED


@pytest.fixture(scope="session")
def demo_workspace(tmp_path_factory):
    """A finished `guestcast demo`, made once for all test processes. Copy it before writing to it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demo"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            done = guestcast("demo", folder)
            assert done.returncode == 0, done.stdout + done.stderr
    return folder


@pytest.fixture(scope="module")  # since an idle server's services keep polling
def server(tmp_path_factory):
    """The environment that points a command at a real Prefect server."""
    # In one home for the whole process, as making its database takes twice as long as starting it.
    with prefect_server(tmp_path_factory.getbasetemp() / "prefect") as environment:
        yield environment
