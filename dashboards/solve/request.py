"""What the Solve page asks for, and its limits."""

from base64 import b64decode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from tardy_core.errors import InputError
from tardy_core.planning import Reading, Upload
from tardy_core.planning.flowshop import ShopReading
from tardy_core.planning.reading import is_flat_time, pairs, roles

MAX_MEGABYTES = 10
"""The largest file that the page takes."""
TIME_LIMITS = (2, 10, 30)
"""The seconds of search that the page offers."""
JOBS, FLOW_SHOP = "Job table", "Flow shop"
EXAMPLES = {JOBS: "orders.csv", FLOW_SHOP: "line.csv"}

_OF_ANY_TABLE = ("unit", "decimal", "sheet", "encoding", "dates", "zone", "start", "calendar")
_OF_JOBS = ("machines", "changeovers")


@dataclass(frozen=True)
class Request:
    """A filled-in form: the file, its kind of `problem`, and the jobs ticked as `required`."""

    upload: Upload
    problem: str
    time_limit: float
    options: Mapping[str, str]
    """What is filled in, by the name of the command's option."""
    required: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.time_limit not in TIME_LIMITS:
            raise InputError(f"the time limit is {self.time_limit!r}; choose from {TIME_LIMITS}")

    @property
    def reading(self) -> Reading:
        """How to read the file as a table of jobs. The page opens no file on the server."""
        if not is_flat_time(given := self.options.get("changeovers", 0)):
            raise InputError(
                f'--changeovers is "{given}"; this page takes one time, such as 30min, and the '
                "command tardy solve takes a table"
            )
        return Reading(
            columns=roles(self._listed("column")),
            weights=pairs("--weights", self._listed("weights")),
            required=self.required,
            **self._given(*_OF_ANY_TABLE, *_OF_JOBS),
        )

    @property
    def shop_reading(self) -> ShopReading:
        """How to read the file as a flow shop."""
        if "changeovers" in self.options:
            raise InputError("a flow shop takes no --changeovers; leave the field empty")
        return ShopReading(
            weights=pairs("--weights", self._listed("weights")),
            columns=roles(self._listed("column")),
            machines=self._listed("machines"),
            **self._given(*_OF_ANY_TABLE, "rows"),
        )

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: self.options.get(name) for name in names}

    def _listed(self, name: str) -> list[str]:
        return [each.strip() for each in self.options.get(name, "").split(",") if each.strip()]


def upload_of(file: Mapping[str, Any]) -> Upload:
    """The page sends an example's problem, or a `name` with `contents` unless it is too large."""
    if "example" in file:
        name = EXAMPLES[file["example"]]
        return Upload(name, (files("dashboards.solve") / "examples" / name).read_bytes())
    data = b64decode(file.get("contents", "").partition(",")[2])
    if "contents" not in file or len(data) > MAX_MEGABYTES * 2**20:
        raise InputError(
            f"{file['name']} is past this page's limit of {MAX_MEGABYTES} MB; "
            "the commands tardy solve and tardy flowshop take larger files"
        )
    return Upload(file["name"], data)
