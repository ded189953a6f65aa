import shutil

import pytest
from playwright.sync_api import sync_playwright
from support.reports import awkward_workspace, board_workspace

from guestcast.pipeline.report import write_report
from guestcast.workspace import Workspace


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    return awkward_workspace(tmp_path_factory.mktemp("awkward"))


@pytest.fixture(scope="session")
def awkward_files(awkward):
    return write_report(Workspace.at(awkward))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def board(tmp_path_factory):
    return Workspace.at(board_workspace(tmp_path_factory.mktemp("board")))


@pytest.fixture(scope="session")
def board_files(board):
    return write_report(board)


@pytest.fixture
def workspace(awkward, tmp_path):
    """A copy to change, with no report yet."""
    return Workspace.at(shutil.copytree(awkward, tmp_path / "copy", ignore=shutil.ignore_patterns("reports")))
