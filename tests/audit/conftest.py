import shutil

import pytest
from support.inboxes import Inbox


@pytest.fixture
def inbox(loaded, tmp_path):
    """A copy of the workspace that the test's module has `loaded`."""
    inbox = Inbox(tmp_path)
    shutil.copytree(loaded, tmp_path, dirs_exist_ok=True)
    return inbox
