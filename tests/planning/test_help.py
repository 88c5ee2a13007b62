import subprocess
import sys

import tardy_core

EVERY_HELP = """
import sys
from typer.main import get_command
from tardy_cli.main import app

for words in [[], *([name] for name in get_command(app).commands)]:
    app([*words, "--help"], standalone_mode=False)
heavy = {"numba", "polars", "pyarrow", "duckdb", "prefect", "torch", "dash", "scipy", "pandas"}
sys.exit(", ".join(heavy & set(sys.modules)) or 0)
"""


def test_help_waits_for_no_heavy_import():
    run = subprocess.run([sys.executable, "-c", EVERY_HELP], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert "--rows" in run.stdout


def test_every_public_name_can_be_had():
    assert all(getattr(tardy_core, name) for name in tardy_core.__all__)
    assert not hasattr(tardy_core, "missing")
