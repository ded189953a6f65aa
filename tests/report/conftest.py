import shutil

import pytest
from support.reports import awkward_workspace

from guestcast.pipeline.report import write_report
from guestcast.workspace import Workspace


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    return awkward_workspace(tmp_path_factory.mktemp("awkward"))


@pytest.fixture(scope="session")
def awkward_files(awkward):
    return write_report(Workspace.at(awkward))


@pytest.fixture
def workspace(awkward, tmp_path):
    """A copy to change, with no report yet."""
    return Workspace.at(shutil.copytree(awkward, tmp_path / "copy", ignore=shutil.ignore_patterns("reports")))
