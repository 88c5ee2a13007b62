"""Small nights, and job tables to feed them."""

import os
import sys

import pytest

from tardy_cli.main import main
from tardy_core.generators import FAMILIES

TINY = {
    "generation": {"counts": {5: 90, 8: 90}, "family": "thesis"},
    "labelling": {"cross_checks": 0},
    "training": {
        "architecture": {"kind": "transformer", "width": 32, "layers": 2},
        "steps": 30,
        "batch_size": 64,
        "learning_rate": 2e-3,
        "validations": 3,
    },
    "hardware": {"accelerator": "cpu"},
    "keep_nights": 1,
}
"""Changes that make a night of the smoke profile take seconds. A Transformer shows what it
learns from instances so small, where `guided` has nothing to learn."""


def drop_books(folder, count, seed=0):
    """Order books named in the reverse of the order in which they were written."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, book in enumerate(FAMILIES["shop"].generate(12, count, seed).batch):
        jobs = zip(book.release, book.duration, book.due, book.weight, strict=True)
        lines = ["release,duration,due,weight", *(",".join(map(str, job)) for job in jobs)]
        path = folder / f"book-{seed}-{count - number:02}.csv"
        path.write_text("\n".join(lines))
        os.utime(path, (1_000 * (seed + 1) + number,) * 2)


def command(capsys, *arguments):
    """The exit status and the output of `tardy`, run in this process."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:  # noqa: PT012
        patch.setattr(sys, "argv", ["tardy", *map(str, arguments)])
        main()
    return int(ended.value.code), "".join(capsys.readouterr())
