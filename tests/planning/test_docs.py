"""The manual's examples run, and print what it says."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = ("planning", "replanning", "steps", "columns", "formats", "flowshop")
BLOCKS = re.findall(
    r"```(sh|python)\n(.*?)```(?:\s*```text\n(.*?)```)?",
    "".join((ROOT / f"docs/{page}.md").read_text() for page in PAGES),
    re.S,
)


@pytest.mark.parametrize(("language", "code", "shown"), BLOCKS, ids=range(len(BLOCKS)))
def test_an_example(tardy, tmp_path, language, code, shown):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    if language == "python":
        assert "assert " in code
        exec(code, {})
        return
    printed = ""
    for line in code.replace("\\\n", "").splitlines():
        program, command, *arguments = shlex.split(line)
        if program != "tardy" or command not in ("solve", "flowshop"):
            continue  # Benchmarks and experiments have tests of their own.
        table, *options = arguments
        run = tardy(Path(table).read_bytes(), *options, command=command)
        assert run.status == 0, run.err
        printed += run.out
    assert [line for line in shown.splitlines() if printed and line not in printed] == []
