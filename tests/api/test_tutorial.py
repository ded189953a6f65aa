import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


@pytest.mark.slow
def test_the_tutorial_runs_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL):
        if language == "python":
            exec(block, names)
        else:
            subprocess.run(["sh", "-ec", block], check=True)

    assert (tmp_path / "japan.png").read_bytes().startswith(b"\x89PNG")
    assert names["outlook"].series.parent.dropna().tolist() == ["Total", "Total"]
    assert names["editions"].origin.dt.strftime("%Y-%m").tolist() == ["2025-11", "2025-12"]
    assert names["editions"].forecast.tolist() == pytest.approx([780_000, 780_000], rel=0.03)
    assert not any(name.startswith("PREFECT_") for name in os.environ)
