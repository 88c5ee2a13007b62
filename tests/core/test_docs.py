import re
from pathlib import Path

import pytest

from tardy_core.generators import FAMILIES
from tardy_core.methods import METHODS

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_examples_run(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


@pytest.mark.parametrize(("page", "names"), [("api.md", FAMILIES), ("methods.md", METHODS)])
def test_every_family_and_method_is_described(page, names):
    text = (ROOT / "docs" / page).read_text("utf-8")
    assert not [name for name in names if f"`{name}`" not in text]
