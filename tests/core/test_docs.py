import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

from tardy_core.generators import FAMILIES
from tardy_core.methods import METHODS

ROOT = Path(__file__).parents[2]

PUBLIC = {
    "": "Batch Batch.of Batch.join Batch.take Instance Instance.replace check solve solve_many",
    ".flowshop": "check solve",
    ".flowshop.bayesian.model": "Model Model.save learn load",
    ".flowshop.generators": "uniform",
    ".generators": "Family Family.generate",
    ".backends.waiting": "least_waiting",
    ".planning": "Planning Reading Reading.load Upload explain insist make_plan plan_table "
    "read_jobs schedule schedule_table",
    ".planning.flowshop": "ShopReading plan_shop read_shops schedule_table",
    ".learning.examples": "Examples",
    ".learning.settings": "Architecture Hardware Training",
    ".learning.training": "train",
    ".nightly.champion": "champion_path",
    ".pipeline.generate": "generate ingest",
    ".pipeline.comparison": "compare",
    ".pipeline.own_data.importing": "import_data",
    ".pipeline.label": "label",
    ".pipeline.resample": "resample",
    ".pipeline.train": "train",
    ".pipeline.evaluate": "evaluate",
    ".pipeline.runs": "start_run",
    ".pipeline.settings": "Entrant Evaluation Generation Labelling Resampling",
    ".warehouse.database": "open_workspace",
}
"""What the manual has users call."""


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_examples_run(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


@pytest.mark.parametrize(("page", "names"), [("api.md", FAMILIES), ("methods.md", METHODS)])
def test_every_family_and_method_is_described(page, names):
    text = (ROOT / "docs" / page).read_text("utf-8")
    assert not [name for name in names if f"`{name}`" not in text]


@pytest.mark.parametrize(
    "name", [f"tardy_core{home}:{name}" for home, names in PUBLIC.items() for name in names.split()]
)
def test_help_describes_every_parameter(name):
    public = resolve_name(name)
    described = re.findall(r"^    \**(\w+): \S", inspect.getdoc(public), re.MULTILINE)
    assert [
        each for each in inspect.signature(public).parameters if each not in (*described, "self")
    ] == []
