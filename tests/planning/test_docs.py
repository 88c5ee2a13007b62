"""The manual's examples run, and print what it says."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(
    r"```(sh|python)\n(.*?)```(?:\s*```text\n(.*?)```)?",
    (ROOT / "docs/planning.md").read_text(),
    re.S,
)


@pytest.mark.parametrize(("language", "code", "shown"), BLOCKS, ids=range(len(BLOCKS)))
def test_an_example(tardy, tmp_path, language, code, shown):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    if language == "python":
        assert "assert " in code
        exec(code, {})
        return
    for command in code.replace("\\\n", "").splitlines():
        _, _, table, *options = shlex.split(command)
        run = tardy(Path(table).read_bytes(), *options)
        assert run.status == 0, run.err
        assert [line for line in shown.splitlines() if line not in run.out] == []
