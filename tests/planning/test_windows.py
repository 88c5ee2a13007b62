"""The planners' commands need nothing that Windows lacks or refuses."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_commands_run_without_posix(tmp_path):
    (tmp_path / "jobs.csv").write_bytes("job,p,d\r\nŁódź,1h,2099-03-08\r\n".encode("utf-16"))
    (tmp_path / "line.csv").write_bytes((ROOT / "examples/line.csv").read_bytes())
    (tmp_path / "plan.xlsx").write_text("yesterday")
    commands = (
        "solve jobs.csv --zone Europe/Berlin --explain --output plan.xlsx --gantt plan.html",
        "solve plan.xlsx",
        "flowshop line.csv --output order.csv",
    )
    script = Path(__file__).with_name("as_on_windows.py")
    done = subprocess.run(
        [sys.executable, "-P", "-X", "warn_default_encoding", script, *commands],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert "Łódź" in done.stdout
    assert all((tmp_path / name).stat().st_size for name in ("plan.html", "order.csv"))


def test_the_solve_pages_examples_are_plain_copies_of_the_docs():
    for name in ("orders.csv", "line.csv"):
        packaged = ROOT / "dashboards/solve/examples" / name
        assert packaged.resolve() == packaged
        assert packaged.read_bytes() == (ROOT / "examples" / name).read_bytes()
